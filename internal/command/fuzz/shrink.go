package fuzz

import (
	"context"
	"errors"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// shrinkTries bounds the requests that make an object small before it is kept.
const shrinkTries = 24

// errHarm ends a shrinking that has taken a handler down, or kept it waiting.
var errHarm = errors.New("a smaller object did harm")

// shrink returns the smallest trial that has the same verdict, reaches the code and gets the answers.
func (s *search) shrink(ctx context.Context, p *pool, trial *explore.Trial, code cover.Set, answers []string) (*explore.Trial, error) {
	// Each reading is a round trip, and covers all since the last.
	reachesCode := func() bool { return len(code) == 0 || len(both(s.tracer.read(ctx), code)) == len(code) }
	reachesCode()
	smallest := trial
	_, err := generate.Shrink(p.Kind.Schema, trial.Case.Object.Object, trial.Edit.Path, shrinkTries, func(object map[string]any) (bool, error) {
		candidate, err := s.trySmaller(ctx, p, trial, object, func() { reachesCode() })
		if err != nil || candidate == nil || !reachesCode() {
			return false, err
		}
		got := answersOf(candidate, s.tracer.counters == nil)
		lacksAnswer := slices.ContainsFunc(answers, func(answer string) bool { return !slices.Contains(got, answer) })
		if lacksAnswer || candidate.Verdict != trial.Verdict || candidate.Undecodable() != trial.Undecodable() {
			return false, nil
		}
		smallest = candidate
		return true, nil
	})
	if errors.Is(err, errHarm) {
		return smallest, nil
	}
	return smallest, err
}

// trySmaller sends a trial with another object. The base of an update
// loses the same fields, and if it is not accepted then, the result is nil.
func (s *search) trySmaller(ctx context.Context, p *pool, trial *explore.Trial, object map[string]any, afterBase func()) (*explore.Trial, error) {
	send := func(one *explore.Trial) error {
		if err := s.send(ctx, p, []*explore.Trial{one}); err != nil || isRepeatable(one) {
			return err
		}
		s.referee.Suspect(p.Specimen, one, true)
		return errHarm
	}
	candidate := &explore.Trial{Case: p.Place(object), Parent: trial.Parent, Edit: trial.Edit}
	if trial.Case.Base != nil {
		base := &explore.Trial{Case: p.Place(withoutLost(trial.Case.Base.Object.Object, trial.Case.Object.Object, object)), Edit: trial.Edit}
		err := send(base)
		afterBase()
		if err != nil || !base.Accepted() {
			return nil, err
		}
		candidate.Case = base.Case.Update(candidate.Case.Object.Object)
		candidate.Case.Deletes = trial.Case.Deletes
	}
	return candidate, send(candidate)
}

// withoutLost takes out of a base the fields that its update has lost in shrinking.
func withoutLost(base, whole, shrunk map[string]any) map[string]any {
	generate.Path{}.Walk(whole, func(path generate.Path, _ any) bool {
		_, isKept := path.Get(shrunk)
		if !isKept {
			base = path.Without(base)
		}
		return isKept
	})
	return base
}
