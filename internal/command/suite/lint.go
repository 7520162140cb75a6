package suite

import (
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// showLint prints what the objects already show, minutes before the checks can. It decides nothing,
// and a package that it cannot read is for `installs` to find.
func (r *Run) showLint() {
	plan := r.plan
	if plan.Existing() {
		return
	}
	// It reads the package for itself, since its further renders would count among the run's changes.
	subject, err := lint.OfScenario(r.ctx, plan.Scenario, lint.Options{Kubernetes: plan.Kubernetes, Preflight: plan.options.preflight()})
	if err != nil {
		return
	}
	result, _ := lint.Run([]*lint.Subject{subject}, time.Now())
	for _, finding := range result.Findings {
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
