package compare

import (
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// These bound the updates of one kind. Through the API server each has to store its base first.
const (
	maxUpdates     = 1500
	maxSlowUpdates = 120
)

// storedBase returns a creation as the earlier release has stored it, or nil if it has not or may not.
func storedBase(creation *probe) *cases.Case {
	if creation == nil || creation.earlier.stored == nil || !creation.specimen.MayStore(creation.Case) {
		return nil
	}
	base := creation.With(creation.Object.Object)
	base.StoredAs = creation.earlier.object()
	return base
}

// updater makes updates. Those of one creation share their base.
type updater struct {
	updates []*probe
	bases   map[*probe]*cases.Case
	made    map[*explore.Kind]int
	// undone has the edits that an update takes back already.
	undone map[string]bool
}

// updatesOf makes each edit that led to a creation as an update too. An edit that a user would mean is also taken back,
// since many rules say that a field cannot be added, changed or removed. Each such object is labelled and deleted as well.
func updatesOf(creations, users []*probe) []*probe {
	u := &updater{bases: map[*probe]*cases.Case{}, made: map[*explore.Kind]int{}, undone: map[string]bool{}}
	for _, update := range users {
		if base := u.baseOf(update.parent); base != nil {
			update.Base = base
			u.updates = append(u.updates, update)
		}
	}
	for _, creation := range creations {
		if !creation.isFeature {
			continue
		}
		u.change(creation.parent, creation)
		key := creation.specimen.Kind.String() + creation.around.Field()
		if !creation.earlier.accepted() || u.undone[key] {
			continue
		}
		u.undone[key] = true
		u.change(creation, creation.parent)
		if base := u.baseOf(creation); base != nil {
			u.add(upkeepOf(creation, base)...)
		}
	}
	for _, creation := range creations {
		if !creation.isFeature {
			u.change(creation.parent, creation)
		}
	}
	return u.updates
}

func (u *updater) baseOf(creation *probe) *cases.Case {
	if u.bases[creation] == nil {
		u.bases[creation] = storedBase(creation)
	}
	return u.bases[creation]
}

func (u *updater) change(from, to *probe) {
	if from == nil || to == nil || from.Object.GetName() != to.Object.GetName() || u.isFull(from) {
		return
	}
	around := to.around
	if from.parent == to {
		around = from.around
	}
	if base := u.baseOf(from); base != nil {
		u.add(&probe{Case: base.Update(to.Object.Object), specimen: from.specimen, parent: from, around: around})
	}
}

func (u *updater) add(updates ...*probe) {
	for _, update := range updates {
		if !u.isFull(update.parent) {
			u.made[update.specimen.Kind]++
			u.updates = append(u.updates, update)
		}
	}
}

func (u *updater) isFull(base *probe) bool {
	limit := maxSlowUpdates
	if base.earlier.Direct {
		limit = maxUpdates
	}
	return u.made[base.specimen.Kind] >= limit
}

// upkeepOf returns a label for a stored object, and its deletion.
func upkeepOf(creation *probe, base *cases.Case) []*probe {
	label := base.Update(generate.Path{"metadata", "labels", objects.TouchedLabel}.With(base.Object.Object, "true"))
	deletion := base.Update(base.Object.Object)
	deletion.Deletes = true
	return []*probe{
		{Case: label, specimen: creation.specimen, parent: creation, around: creation.around, isUpkeep: true},
		{Case: deletion, specimen: creation.specimen, parent: creation, around: creation.around, isUpkeep: true},
	}
}
