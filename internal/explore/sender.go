package explore

import (
	"context"

	"github.com/hookproof/hookproof/internal/model/cases"
)

// maxTimeouts ends the variations, since each takes the entry's whole timeoutSeconds.
const maxTimeouts = 2

// Sender tells an object that breaks a handler from those that were only under way beside it.
type Sender struct {
	Cluster cases.Admitter
	// GaveUp is set once a handler has gone down, or has hung too often. Further trials would show only that.
	GaveUp   bool
	timeouts int
}

// Send fills in the trials' outcomes. A call counts as failed only if it fails again by itself,
// just after the control, a valid object, was answered. A trial that it gives up on gets no verdict.
func (s *Sender) Send(ctx context.Context, control *cases.Case, trials []*Trial) error {
	if err := Send(ctx, s.Cluster, trials); err != nil {
		return err
	}
	for _, trial := range trials {
		if trial.Verdict != cases.CallFailed {
			continue
		}
		if s.GaveUp {
			trial.Outcome = cases.Outcome{}
			continue
		}
		if err := s.confirm(ctx, control, trial); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) confirm(ctx context.Context, control *cases.Case, trial *Trial) error {
	before, err := SendPatiently(ctx, s.Cluster, control)
	if err != nil {
		return err
	}
	// It never came back, so the first failure is the best guess.
	if before.Verdict == cases.CallFailed {
		trial.Halted, s.GaveUp = true, true
		return nil
	}
	if err := Send(ctx, s.Cluster, []*Trial{trial}); err != nil || trial.Verdict != cases.CallFailed {
		return err
	}
	after := &Trial{Case: control}
	if err := Send(ctx, s.Cluster, []*Trial{after}); err != nil {
		return err
	}
	if trial.TimedOut() {
		s.timeouts++
	}
	trial.Halted = after.Verdict == cases.CallFailed
	s.GaveUp = trial.Halted || s.timeouts == maxTimeouts
	if trial.Halted {
		_, err = SendPatiently(ctx, s.Cluster, control)
	}
	return err
}
