package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/pkg/report"
)

type operator = checktest.Operator

// example is one operator, and what a check or a step must say of it.
type example struct {
	// id is a check's, or check/step.
	id, name string
	script   func(*operator)
	status   report.Status
	// says are words of the message, advises of the remedy, and notes of the evidence.
	says, advises, notes string
	// hidesCause is set for a failure that does not show its cause, and so must have no remedy.
	hidesCause bool
}

func allExamples() []example {
	return slices.Concat(policyExamples, designExamples, installExamples, admissionExamples, certificateExamples, lifecycleExamples, handlerExamples, evidenceExamples, operationExamples, causeExamples, raceExamples, gapExamples)
}

func (e example) run(t *testing.T, lostAfter int) (report.Check, *operator) {
	t.Helper()
	id, step, hasStep := strings.Cut(e.id, "/")
	found, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	alone := *found
	alone.Steps = slices.DeleteFunc(slices.Clone(found.Steps), func(other check.Step) bool { return hasStep && other.Name != step })
	o := checktest.New(t)
	if e.script != nil {
		e.script(o)
	}
	o.LostAfter = lostAfter
	return o.Run(t.Context(), &alone), o
}

func TestExamples(t *testing.T) {
	for _, e := range allExamples() {
		t.Run(e.id+" "+e.name, func(t *testing.T) {
			got, o := e.run(t, 0)
			if evidence := strings.Join(got.Evidence, "\n"); !strings.Contains(evidence, e.notes) {
				t.Errorf("the evidence: %s", evidence)
			}
			// What these two leave goes with their install.
			mayLeave := e.id == "disabled-cleanly" || e.id == "upgrade-keeps-objects" && got.Status != report.Pass
			if len(o.Stored) > 0 && !mayLeave {
				t.Errorf("it left %v", o.Stored)
			}
			if got.Status != e.status || !strings.Contains(got.Message, e.says) || !strings.Contains(got.Remedy, e.advises) {
				t.Errorf("got %s: %s\nremedy: %s", got.Status, got.Message, got.Remedy)
			}
			if got.Status == report.Fail && (got.Wanted == "" || got.Found == "" || (got.Remedy == "") != e.hidesCause) {
				t.Errorf("a failure must say what was wanted, what was found and what to do only if it shows its cause: %s\nremedy: %s", got.Message, got.Remedy)
			}
		})
	}
}

func TestEveryCheckAndStepHoldsAndFailsInSomeExample(t *testing.T) {
	for _, c := range All() {
		ids := []string{c.ID}
		if len(c.Steps) > 0 {
			ids = nil
		}
		for _, step := range c.Steps {
			ids = append(ids, c.ID+"/"+step.Name)
		}
		for _, id := range ids {
			for _, status := range []report.Status{report.Pass, report.Fail} {
				if !slices.ContainsFunc(allExamples(), func(e example) bool { return e.id == id && e.status == status && e.says != "" }) {
					t.Errorf("%s has no example with the status %s", id, status)
				}
			}
		}
	}
}

// Each passing example is run again for each of its requests, with the cluster lost from that one on.
func TestALostClusterIsNeitherAPassNorAFailure(t *testing.T) {
	for _, e := range allExamples() {
		if e.status != report.Pass {
			continue
		}
		_, whole := e.run(t, 0)
		requests := whole.Requests
		if e.id == "installs" {
			requests = 2 // what follows is the wait for admission, which the next checks judge
		}
		for lostAfter := 1; lostAfter <= requests; lostAfter++ {
			if got, _ := e.run(t, lostAfter); got.Status != report.Error && got.Status != report.NotRun {
				t.Errorf("%s %s, from request %d of %d: got %s: %s", e.id, e.name, lostAfter, requests, got.Status, got.Message)
			}
		}
	}
}

func TestEveryCheckExplainsItselfAndNeedsOnlyEarlierOnes(t *testing.T) {
	for i, c := range All() {
		for _, section := range c.Explain() {
			if section.Text == "" {
				t.Errorf("%s has no %q", c.ID, section.Title)
			}
		}
		if c.Follows != "" && IDs()[i-1] != c.Follows {
			t.Errorf("%s follows %s, which does not come right before it", c.ID, c.Follows)
		}
		for _, premise := range c.Needs {
			if !slices.Contains(IDs()[:i], premise) {
				t.Errorf("%s needs %s, which does not come before it", c.ID, premise)
			}
		}
	}
}

// after runs a script after each action or fault of a type.
func after[Event any](script func(*operator)) func(*operator) {
	return func(o *operator) { checktest.After(o, func(Event) { script(o) }) }
}

// afterThe runs a script after each action that equals this one.
func afterThe[Action comparable](action Action, script func(*operator)) func(*operator) {
	return func(o *operator) {
		checktest.After(o, func(done Action) {
			if done == action {
				script(o)
			}
		})
	}
}

func together(scripts ...func(*operator)) func(*operator) {
	return func(o *operator) {
		for _, script := range scripts {
			script(o)
		}
	}
}

func withSecondEntry(o *operator) {
	o.Entries = append(o.Entries, o.Entry("second.example.com"))
	o.Rebase()
}

func dropSecondEntry(o *operator) { o.Entries = o.Entries[:1] }

func dropUpdate(o *operator) { o.Entries[0].Rules[0].Operations = o.Entries[0].Rules[0].Operations[:1] }

func trustAnother(o *operator) { o.Publish(o.NewCA().Cert) }

func unready(o *operator) { o.SetReady(false) }

func neverRepairs(o *operator) { checktest.After(o, o.Suffer) }
