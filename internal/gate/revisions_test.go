package gate

import (
	"slices"
	"testing"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/testreports"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestRevisions(t *testing.T) {
	for name, test := range map[string]struct {
		report, policy int
		// newCheck is the status of rules-as-shipped, which is recommended and of revision 2.
		newCheck report.Status
		want     []Code
	}{
		"a released report":                    {},
		"a new report that lacks a new check":  {report: 2, want: []Code{MissingCheck}},
		"a newer check warns, under strict":    {report: 1, newCheck: report.Warn},
		"a check of its revision may not warn": {report: 2, newCheck: report.Warn, want: []Code{Failed}},
		"a newer check skips":                  {report: 1, newCheck: report.Skip},
		"a newer check fails":                  {report: 1, newCheck: report.Fail, want: []Code{Failed}},
		"an old policy need not list the skip": {report: 2, newCheck: report.Skip},
		"a new policy must":                    {report: 2, policy: 2, newCheck: report.Skip, want: []Code{SkipNotAllowed}},
		"the policy demands a revision":        {policy: 2, want: []Code{WrongRevision}},
		"a revision from the future":           {report: 99, newCheck: report.Pass, want: []Code{WrongRevision}},
	} {
		r := testreports.Released(t)
		r.Revision, r.Strict = test.report, true
		policy := &Policy{Revision: test.policy}
		for _, result := range r.Checks {
			policy.Skips = append(policy.Skips, Allowance{Check: result.ID})
		}
		policy.Waivers = policy.Skips
		if test.newCheck != "" {
			r.Checks = append(r.Checks, report.Check{ID: "rules-as-shipped", Status: test.newCheck})
			for _, c := range checks.All() {
				if c.Revision == 2 && c.ID != "rules-as-shipped" {
					r.Checks = append(r.Checks, passed(c))
				}
			}
		}
		decision, cell := &Decision{Terms: Terms{Policy: policy}}, &Cell{Report: r}
		decision.judgeRun(cell)
		decision.judgeChecks(cell, func(string) bool { return false })
		var got []Code
		for _, reason := range decision.Reasons {
			got = append(got, reason.Code)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v", name, decision.Reasons)
		}
	}
}

func passed(c *check.Check) report.Check {
	result := report.Check{ID: c.ID, Status: report.Pass}
	for _, step := range c.Steps {
		result.Steps = append(result.Steps, report.Check{ID: step.Name, Status: report.Pass})
	}
	return result
}
