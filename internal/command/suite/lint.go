package suite

import (
	"slices"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// startReading lints the package and reads the operator's source while the cluster starts. The
// function that it returns waits for both, and prints what lint has found.
func (r *Run) startReading() (finish func()) {
	var findings []lint.Finding
	var reading sync.WaitGroup
	reading.Go(func() {
		findings = r.lint()
		r.plan.wordsRead.Do(func() { r.plan.readWords(r.ctx) })
	})
	return sync.OnceFunc(func() {
		reading.Wait()
		r.showLint(findings)
		if err := r.plan.wordsErr; err != nil {
			r.note("generated objects get no values from the operator's source: " + err.Error())
		}
	})
}

// lint returns what the objects already show, minutes before the checks can. It decides nothing,
// and a package that it cannot read is for `installs` to find.
func (r *Run) lint() []lint.Finding {
	plan := r.plan
	if plan.Existing() || plan.options.Errand == Diff || plan.options.Errand == diffEarlier {
		return nil
	}
	// It reads the package for itself, since its further renders would count among the run's changes.
	subject, err := lint.OfScenario(r.ctx, plan.Scenario, lint.Options{Kubernetes: plan.Kubernetes, Preflight: plan.options.preflight()})
	if err != nil {
		return nil
	}
	result, _ := lint.Run([]*lint.Subject{subject}, time.Now())
	return result.Findings
}

func (r *Run) showLint(findings []lint.Finding) {
	plan := r.plan
	for _, finding := range findings {
		if finding.Status == report.Waived {
			continue
		}
		message := finding.Message
		if !slices.ContainsFunc(plan.Checks, func(c *check.Check) bool { return c.ID == finding.Check }) {
			message += "; --profile " + checks.Full + " has that check"
		}
		r.output.terminal.Foreseen(finding.Check, finding.Place(), r.output.redactor.Message(message))
	}
}
