package compare

import (
	"context"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
)

const shrinkTries = 150

// shrinker asks both releases about the same object, and so needs them to run at the same time.
type shrinker struct {
	*Suspects
	earlier, present *Release
}

// Shrink adds, for each difference, the smallest part of its plainest object that still shows it. It
// then tries whether the objects that are now treated otherwise can still be labelled and deleted.
func (s *Suspects) Shrink(ctx context.Context, earlier, present *Release) error {
	k := shrinker{s, earlier, present}
	var shrunk []*suspect
	for _, shown := range slices.Clone(s.signs) {
		if slices.ContainsFunc(shrunk, func(other *suspect) bool { return slices.Contains(other.signs, shown) }) {
			continue
		}
		smallest, err := k.shrinkFirst(ctx, shown)
		if err != nil {
			return err
		}
		if smallest == nil {
			continue
		}
		shrunk = append(shrunk, smallest)
		s.add(smallest)
		if err := k.tryUpkeep(ctx, smallest); err != nil {
			return err
		}
	}
	s.Coverage.IsCutShort = s.Coverage.IsCutShort || earlier.isLost() || present.isLost()
	return nil
}

// shrinkFirst returns nil if no suspect shows the sign again.
func (k shrinker) shrinkFirst(ctx context.Context, shown sign) (smallest *suspect, err error) {
	for _, from := range k.bySign[shown] {
		// Through the API server, each update would cost seconds.
		if from.Base != nil && (!from.present.Direct || !from.earlier.Direct || from.present.Unvalidated) {
			return nil, nil
		}
		shows := func(object map[string]any) (bool, error) {
			tried, err := k.tryLike(ctx, from, object)
			if err != nil || tried == nil || !slices.Contains(tried.signs, shown) {
				return false, err
			}
			smallest = tried
			return true, nil
		}
		start := from.Object.Object
		if from.Base != nil {
			start = from.Base.Object.Object
		}
		if holds, err := shows(start); err != nil {
			return nil, err
		} else if holds {
			_, err = generate.Shrink(from.specimen.Kind.Schema, start, from.around, shrinkTries, shows)
			return smallest, err
		}
	}
	return nil, nil
}

// tryLike sends a suspect again with another object. For an update that object is the base, and gets the same change.
// It returns nil if the earlier release would not store that base.
func (k shrinker) tryLike(ctx context.Context, like *suspect, object map[string]any) (_ *suspect, err error) {
	viaServer := like.present.Unvalidated || like.earlier.Unvalidated
	creation := &probe{Case: like.With(object), specimen: like.specimen, around: like.around}
	creation.Base, creation.Deletes, creation.Subresource = nil, false, ""
	if like.Base == nil {
		return k.try(ctx, creation, viaServer)
	}
	creation.earlier, err = k.earlier.try(ctx, creation.Case, viaServer)
	base := storedBase(creation)
	if err != nil || base == nil {
		return nil, err
	}
	changed, err := changedLike(like.Case, object)
	if err != nil {
		return nil, err
	}
	update := &probe{Case: like.With(changed), specimen: like.specimen, parent: creation, around: like.around, isUpkeep: like.isUpkeep}
	update.Base = base
	return k.try(ctx, update, viaServer)
}

func (k shrinker) try(ctx context.Context, sent *probe, viaServer bool) (_ *suspect, err error) {
	sent.earlier, err = k.earlier.try(ctx, sent.Case, viaServer)
	if err != nil {
		return nil, err
	}
	present, err := k.present.try(ctx, sent.Case, viaServer)
	sent.hasOtherVerdict = sent.earlier.getsIn() != present.getsIn()
	return k.suspect(sent, present), err
}

// changedLike makes the change of an update to another object.
func changedLike(update *cases.Case, object map[string]any) (changed map[string]any, err error) {
	// All three came from JSON.
	from, _ := json.Marshal(update.Base.Object.Object)
	to, _ := json.Marshal(update.Object.Object)
	other, _ := json.Marshal(object)
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	text, err := jsonpatch.MergePatch(other, patch)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &changed)
	return changed, err
}

func (k shrinker) tryUpkeep(ctx context.Context, creation *suspect) error {
	base := storedBase(creation.probe)
	if creation.Base != nil || base == nil || creation.signs[0].change == report.NewlyAccepted {
		return nil
	}
	for _, upkeep := range upkeepOf(creation.probe, base) {
		tried, err := k.try(ctx, upkeep, false)
		if err != nil {
			return err
		}
		k.add(tried)
	}
	return nil
}
