package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

const excusedSkip = "it came with revision 2, after the scenario's, and could not be judged: the install broke after relocatable had passed"

// addNewerChecks makes the released report one of today's hookproof, in which every newer check passed.
func addNewerChecks(r *report.Report) {
	wanted, _ := checks.For(r.Profile, true)
	for _, c := range wanted {
		if !has(r.Checks, c.ID) {
			r.Checks = append(r.Checks, passed(c))
		}
		result := &r.Checks[slices.IndexFunc(r.Checks, func(result report.Check) bool { return result.ID == c.ID })]
		for _, step := range passed(c).Steps {
			if !has(result.Steps, step.ID) && result.Status != report.Skip {
				result.Steps = append(result.Steps, step)
			}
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

func TestRevisions(t *testing.T) {
	skip := func(id, reason string) report.Check {
		return report.Check{ID: id, Status: report.Skip, Message: reason}
	}
	const pinned = "the package pins its namespace: installed into moved-elsewhere, a stayed where it was"
	for name, test := range map[string]struct {
		report, policy int
		// result takes the place of the check's own. rules-as-shipped is recommended, and it and entries-answer are of revision 2.
		result report.Check
		want   []Code
		// says is among the reasons or the caveats.
		says string
	}{
		"a newer check warns, under strict":    {result: report.Check{ID: "rules-as-shipped", Status: report.Warn}, says: "{warned olm-1.34 rules-as-shipped"},
		"a check of its revision may not warn": {report: 2, result: report.Check{ID: "rules-as-shipped", Status: report.Warn}, want: []Code{Failed}},
		"a newer check fails":                  {result: report.Check{ID: "entries-answer", Status: report.Fail}, want: []Code{Failed}},
		"a newer check is filtered out":        {result: report.Check{ID: "entries-answer", Status: report.NotRun, Filtered: true}, want: []Code{Filtered}},
		"a newer check did not run":            {result: report.Check{ID: "entries-answer", Status: report.NotRun}, want: []Code{NotRun}},
		"a newer check could not be judged":    {result: report.Check{ID: "rules-as-shipped", Status: report.Error}, want: []Code{Unjudged}},
		"a stored skip hides an error":         {result: skip("rules-as-shipped", excusedSkip), want: []Code{Unjudged}, says: "the install broke"},
		"a stored step's skip hides an error": {
			result: report.Check{ID: "expiry-renewed", Status: report.Pass, Steps: []report.Check{{ID: "leaf", Status: report.Pass}, skip("ca", excusedSkip), {ID: "no-rollout", Status: report.Pass}}},
			want:   []Code{Unjudged}, says: "expiry-renewed/ca could not be judged",
		},
		"an old policy need not list a new check's skip": {report: 2, result: skip("rules-as-shipped", "a"), says: "{newer-skip olm-1.34 rules-as-shipped"},
		"a new policy must list it":                      {report: 2, policy: 2, result: skip("rules-as-shipped", "a"), want: []Code{SkipNotAllowed}},
		"an old policy need not list a new reason":       {result: skip("relocatable", pinned), says: "{newer-skip olm-1.34 relocatable"},
		"nor a lack of nodes":                            {result: skip("replicas-agree", webhooks.TooFewNodes{Needed: 2}.Error()), says: "{newer-skip olm-1.34 replicas-agree"},
		"a new policy must list that reason":             {report: 2, policy: 2, result: skip("relocatable", pinned), want: []Code{SkipNotAllowed}},
		"an old policy must list an old reason":          {result: skip("installs", "the operator was there already"), want: []Code{SkipNotAllowed}},
		"the policy demands a revision":                  {policy: 2, want: []Code{WrongRevision}},
		"a revision from the future":                     {report: 99, want: []Code{WrongRevision}},
	} {
		e := newEvidence(t)
		e.terms.Policy.Revision = test.policy
		for _, r := range e.reports {
			r.Revision = test.report
			addNewerChecks(r)
		}
		if test.result.ID != "" {
			*e.check(test.result.ID) = test.result
		}
		d := e.decide(t)
		if said := fmt.Sprint(d.Reasons, d.Caveats); !slices.Equal(codesOf(d), test.want) || !strings.Contains(said, test.says) {
			t.Errorf("%s: got %s", name, said)
		}
	}
}

func TestOnlyAReportWithNoneOfTheNewerChecksMayLackThem(t *testing.T) {
	e := newEvidence(t)
	d := e.decide(t)
	index := slices.IndexFunc(d.Caveats, func(caveat Reason) bool { return caveat.Code == OlderReport })
	if !d.Passed || index < 0 || !strings.Contains(d.Caveats[index].Message, "entries-answer") {
		t.Errorf("the released report: got %v and %v", d.Reasons, d.Caveats)
	}
	for name, change := range map[string]func(*report.Report){
		"of their revision": func(r *report.Report) { r.Revision = 2 },
		"with one of them": func(r *report.Report) {
			r.Checks = append(r.Checks, report.Check{ID: "rules-as-shipped", Status: report.Pass})
		},
	} {
		if d := decide(t, folderWith(t, "a", change)); !slices.Equal(codesOf(d), []Code{MissingCheck}) {
			t.Errorf("a report %s: got %v", name, d.Reasons)
		}
	}
}
