package explore

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// Some fields exclude each other, so it takes a few objects to hold them all.
	maxFullest    = 3
	fullestBudget = 90
)

// Fullest packs the accepted additions into a few objects that are accepted too.
func (s *Specimen) Fullest(ctx context.Context, cluster cases.Admitter) (fullest []*cases.Case, err error) {
	left := slices.DeleteFunc(slices.Clone(s.Variations), func(trial *Trial) bool {
		return !trial.Accepted() || !trial.Ordinary() || trial.Edit.Change == generate.Chooses || trial.IsExtra
	})
	for len(left) > 0 && len(fullest) < maxFullest {
		p := &packer{target: s.Target, cluster: cluster, packed: left[0].Case, tries: fullestBudget / maxFullest}
		if err := p.add(ctx, left[1:]); err != nil {
			return nil, err
		}
		fullest, left = append(fullest, p.packed), p.left
	}
	return fullest, nil
}

type packer struct {
	target  Target
	cluster cases.Admitter
	packed  *cases.Case
	tries   int
	left    []*Trial
}

// add tries all at once, and failing that each half.
func (p *packer) add(ctx context.Context, additions []*Trial) error {
	if len(additions) == 0 || p.tries == 0 {
		p.left = append(p.left, additions...)
		return nil
	}
	p.tries--
	object := p.packed.Object.Object
	for _, addition := range additions {
		object = generate.Merge(object, addition.Case.Object.Object)
	}
	merged := &Trial{Case: p.target.Place(object)}
	switch err := Send(ctx, p.cluster, []*Trial{merged}); {
	case err != nil:
		return err
	case merged.Accepted():
		p.packed = merged.Case
		return nil
	case len(additions) == 1:
		p.left = append(p.left, additions...)
		return nil
	}
	if err := p.add(ctx, additions[:len(additions)/2]); err != nil {
		return err
	}
	return p.add(ctx, additions[len(additions)/2:])
}
