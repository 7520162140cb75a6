package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// ErrNoVariations is the error of a gentle explorer that is asked for variations.
var ErrNoVariations = errors.New("a varied object can crash a handler, so on somebody else's cluster it needs --disrupt")

// Harm is the error of a gentle explorer whose object may have crashed or blocked a handler. It sends nothing more.
type Harm struct{ *Trial }

func (h Harm) Error() string {
	return fmt.Sprintf("a plain %s met %s. It may have crashed the handler, so nothing more was generated; --disrupt looks into it", h.Case.Object.GetKind(), h.Outcome)
}

func (e *Explorer) isGentle() bool { return e.IsGentle != nil && e.IsGentle() }

// gently sends the user's cases, and one plain object for each entry that none of those reaches. It repairs nothing.
func (s *search) gently(ctx context.Context, targets []Target) (specimens []*Specimen, err error) {
	var reached webhooks.Entries
	var unsampled []Target
	for _, target := range targets {
		samples := s.ownSamplesOf(target)
		if len(samples) == 0 {
			unsampled = append(unsampled, target)
			continue
		}
		specimen, err := s.sendOnce(ctx, target, samples)
		if err != nil {
			return nil, err
		}
		specimen.FromCases = len(specimen.Valid) > 0
		specimens, reached = append(specimens, specimen), append(reached, target.CreationCalls()...)
	}
	for _, target := range unsampled {
		isNew := func(entry webhooks.Entry) bool { return !reached.HasName(entry.Name) }
		if !slices.ContainsFunc(target.CreationCalls(), isNew) {
			continue
		}
		specimen, err := s.sendOnce(ctx, target, []*Trial{target.smallest()})
		if err != nil {
			return nil, err
		}
		specimens, reached = append(specimens, specimen), append(reached, target.CreationCalls()...)
	}
	return specimens, nil
}

// CreationCalls are the entries of any type, and the policies, that a creation reaches.
func (t Target) CreationCalls() webhooks.Entries {
	return t.Calls(admissionv1.Create, webhooks.Validating, webhooks.Mutating, webhooks.Conversion)
}

// sendOnce sends one object at a time, and stops at the first that may have done harm.
func (s *search) sendOnce(ctx context.Context, target Target, trials []*Trial) (*Specimen, error) {
	specimen := &Specimen{Target: target, Nearest: trials[0]}
	for _, trial := range trials {
		if err := Send(ctx, s.cluster, []*Trial{trial}); err != nil {
			return nil, err
		}
		if trial.HungUp() || trial.TimedOut() {
			return nil, Harm{trial}
		}
		// A call that never reached a handler can be repeated. A Service may take a moment to lead to new pods.
		if trial.Verdict == cases.CallFailed {
			if err := s.send(ctx, trial); err != nil {
				return nil, err
			}
		}
		if trial.Accepted() {
			trial.compare()
			specimen.Valid = append(specimen.Valid, trial)
		}
	}
	return specimen, nil
}
