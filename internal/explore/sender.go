package explore

import (
	"cmp"
	"context"

	"github.com/hookproof/hookproof/internal/model/cases"
)

// maxTimeouts ends the variations, since each takes the entry's whole timeoutSeconds.
const maxTimeouts = 2

// Sender tells an object that breaks a handler from those that were only under way beside it.
type Sender struct {
	Cluster cases.Admitter
	// Searcher, if set, is tried first. Cluster confirms each of its answers that could become a finding.
	Searcher cases.Admitter
	// GaveUp is set once a handler has gone down, or has hung too often. Further trials would show only that.
	GaveUp bool
	// excuse, if set, is called when a handler has failed on an object that the API server would not have sent it in that form.
	excuse   func()
	timeouts int
	// confirmed has the causes that the API server has shown too.
	confirmed map[cause]bool
}

// Send fills in the trials' outcomes, and has the API server confirm those that could become a finding. A call
// counts as failed only if it fails again by itself, just after the control, a valid object, was answered.
// A trial that it gives up on gets no verdict.
func (s *Sender) Send(ctx context.Context, control *cases.Case, trials []*Trial) error {
	if err := s.Search(ctx, control, trials); err != nil {
		return err
	}
	return s.confirmCauses(ctx, control, trials)
}

// Search is Send for a caller that confirms its own findings. Only failed calls go through the API server again.
func (s *Sender) Search(ctx context.Context, control *cases.Case, trials []*Trial) error {
	if err := Send(ctx, cmp.Or(s.Searcher, s.Cluster), trials); err != nil {
		return err
	}
	return s.confirmFailures(ctx, control, trials)
}

// confirmFailures takes each failed call by itself, since one may have failed only because another ended the process.
func (s *Sender) confirmFailures(ctx context.Context, control *cases.Case, trials []*Trial) error {
	for _, trial := range trials {
		if trial.Verdict != cases.CallFailed {
			continue
		}
		if s.GaveUp {
			trial.Outcome = cases.Outcome{}
			continue
		}
		wasUnvalidated := trial.Unvalidated
		if err := s.confirm(ctx, control, trial); err != nil {
			return err
		}
		if wasUnvalidated && trial.Verdict != cases.CallFailed && s.excuse != nil {
			s.excuse()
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
	if err := Confirm(ctx, s.Cluster, trial); err != nil || trial.Verdict != cases.CallFailed {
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
