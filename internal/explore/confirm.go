package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// causes lists the ways in which an answer could become a finding. Trials with the same cause would become the same one.
func (t *Trial) causes() []string {
	switch {
	case t.Broke():
		return []string{t.Cause() + " at " + t.Edit.Path.Field()}
	case t.Verdict == cases.Denied:
		// Only the denial of an accepted object's variation shows a rule.
		return []string{fmt.Sprint(t.Cause(), t.Parent.Accepted())}
	case t.Verdict == cases.Refused && (t.Spoiled || !t.Direct):
		return []string{t.Cause()}
	case t.Object == nil:
		return nil
	}
	return lists.Map(generate.Altered(t.Case.Object.Object, t.Object), func(difference generate.Difference) string {
		return fmt.Sprint(difference.Path.Field(), difference.Now == nil, t.Ordinary())
	})
}

// doubts lists what only the API server can say of a built-in kind: whether an addition or its repair is valid,
// since further variations build on it, and whether a mutator's change of these fields is.
func (t *Trial) doubts() (doubts []string) {
	if !t.Unvalidated {
		return nil
	}
	if t.Edit.Change == generate.Adds {
		doubts = append(doubts, "adds "+t.Edit.Key())
	}
	if t.isRepair {
		doubts = append(doubts, "repairs "+t.firstRejected().Edit.Key())
	}
	if t.Object == nil || len(t.ChangedBy) == 0 {
		return doubts
	}
	return append(doubts, "changes "+strings.Join(t.changedFields(), " "))
}

// cause is one of a trial's, among the variations of one control.
type cause struct {
	control   *cases.Case
	operation admissionv1.OperationType
	text      string
}

// suspect is a direct answer, with its causes and its doubts.
type suspect struct {
	*Trial
	causes, doubts []cause
}

// confirmCauses sends the first trial of each new cause through the API server, whose answer replaces the line's.
// If that answer does not show the cause, the next trial that has it is sent.
func (s *Sender) confirmCauses(ctx context.Context, control *cases.Case, trials []*Trial) error {
	if s.confirmed == nil {
		s.confirmed = map[cause]bool{}
	}
	var suspects []suspect
	for _, trial := range trials {
		if trial.Direct && !trial.Halted {
			suspects = append(suspects, suspect{trial, causesOf(control, trial, trial.causes()), causesOf(control, trial, trial.doubts())})
		}
	}
	for due := s.due(suspects); len(due) > 0; due = s.due(suspects) {
		batch := lists.Map(due, func(one suspect) *Trial { return one.Trial })
		if s.GaveUp {
			for _, trial := range batch {
				trial.Outcome = cases.Outcome{}
			}
			continue
		}
		if err := Confirm(ctx, s.Cluster, batch...); err != nil {
			return err
		}
		if err := s.confirmFailures(ctx, control, batch); err != nil {
			return err
		}
		for _, suspect := range due {
			shown := causesOf(control, suspect.Trial, suspect.Trial.causes())
			if suspect.Accepted() {
				shown = append(shown, suspect.doubts...)
			}
			for _, cause := range shown {
				s.confirmed[cause] = true
			}
		}
	}
	return nil
}

func causesOf(control *cases.Case, trial *Trial, texts []string) []cause {
	return lists.Map(texts, func(text string) cause { return cause{control, trial.Case.Operation(), text} })
}

// due picks the first suspect for each cause that is not confirmed.
func (s *Sender) due(suspects []suspect) (due []suspect) {
	var picked []cause
	isOpen := func(c cause) bool { return !s.confirmed[c] && !slices.Contains(picked, c) }
	for _, suspect := range suspects {
		all := slices.Concat(suspect.causes, suspect.doubts)
		if suspect.Direct && slices.ContainsFunc(all, isOpen) {
			due, picked = append(due, suspect), append(picked, all...)
		}
	}
	return due
}

// Confirm sends trials again, through the API server. It keeps what only the direct line knows, if the verdict stands.
func Confirm(ctx context.Context, cluster cases.Admitter, trials ...*Trial) error {
	before := lists.Map(trials, func(trial *Trial) cases.Outcome { return trial.Outcome })
	err := Send(ctx, cluster, trials)
	for i, trial := range trials {
		if trial.Verdict == before[i].Verdict {
			trial.ChangedBy, trial.DeniedBy = before[i].ChangedBy, before[i].DeniedBy
		}
	}
	return err
}
