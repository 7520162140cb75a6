package checks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var acceptsValid = &check.Check{
	ID: "accepts-valid", Level: check.Required, Needs: working,
	Holds:      "Every valid case is accepted, with the warnings and defaults that it expects, and an entry has answered or an admission policy selects one.",
	How:        "Sends each as a server-side dry run with strict field validation. For an update it stores the base first, and removes it afterwards. A case that no entry selects is listed, and not counted. So is an unverified one that is clearly turned down. With no valid case, it makes an object of each kind from its schema.",
	Why:        "A webhook that refuses good objects is an outage, and looks just like one that works to a test that sends only bad ones.",
	InTheField: "The handler panics on an object with an optional part left out. An entry sends it another kind than it decodes.",
	Remedy:     "Send the case with `kubectl create --dry-run=server`, and read the operator's log in the diagnostics.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		samples, err := usableSamples(ctx, t)
		if err != nil {
			return "", err
		}
		valid := lists.Where(t.Facts().Cases, func(c *cases.Case) bool { return c.Expect == cases.Accepted })
		message, err := acceptsCases(ctx, t, append(valid, samples...))
		if leftOut := len(t.Facts().Samples) - len(samples); leftOut > 0 {
			message += "; " + check.Count(leftOut, "unverified case was", "unverified cases were") + " left out"
		}
		return message, err
	},
}

// usableSamples leaves out the unverified cases that are clearly turned down, or that no entry selects.
// One that breaks a handler stays, and fails the check.
func usableSamples(ctx context.Context, t *check.T) (usable []*cases.Case, err error) {
	samples := t.Facts().Samples
	if len(samples) == 0 {
		return nil, nil
	}
	// That waits for the entries to answer, as a stated case would have during the install.
	if _, err := t.Explorer().Specimens(ctx); err != nil {
		return nil, err
	}
	answers, err := t.Admit(ctx, cases.DryRuns(samples...)...)
	for i, answer := range answers {
		switch {
		case answer.Broke(), answer.Verdict == cases.Accepted && answer.Selection.Reaches():
			usable = append(usable, samples[i])
		case answer.Verdict == cases.Accepted:
			t.Notef("%s: %s is left out, since no entry selects it: %s", filepath.Base(samples[i].Position), samples[i], answer.Selection.WhyNot())
		default:
			t.Notef("%s: %s is left out, since it met %s", filepath.Base(samples[i].Position), samples[i], answer.Outcome)
		}
	}
	return usable, err
}

func acceptsCases(ctx context.Context, t *check.T, valid []*cases.Case) (string, error) {
	if len(valid) == 0 {
		return acceptsGenerated(ctx, t)
	}
	answers, calls, err := judgeValid(ctx, t, valid)
	if err != nil {
		return "", err
	}
	return whatWasAccepted(t, valid, answers, calls)
}

// judgeValid also returns the calls that the API server counted meanwhile.
func judgeValid(ctx context.Context, t *check.T, valid []*cases.Case) (answers []cases.Answer, calls webhooks.Coverage, err error) {
	calls, err = callsDuring(ctx, t, func() (err error) {
		answers, err = judgeCases(ctx, t, valid, func(c *cases.Case, answer cases.Answer) error { return c.Judge(answer.Outcome) })
		return err
	})
	return answers, calls, err
}

// whatWasAccepted counts only the cases that an entry was asked about.
func whatWasAccepted(t *check.T, valid []*cases.Case, answers []cases.Answer, calls webhooks.Coverage) (string, error) {
	const notesShown = 20
	var unselected []string
	var selecting webhooks.Entries
	for i, answer := range answers {
		if answer.Selection.Reaches() {
			selecting = append(selecting, answer.Selection.Entries...)
		} else {
			unselected = append(unselected, fmt.Sprintf("%s: %s", valid[i], answer.Selection.WhyNot()))
		}
	}
	for _, why := range unselected[:min(len(unselected), notesShown)] {
		t.Notef("no entry selects %s", why)
	}
	entries := t.Start.Entries.InUse()
	called := calls.Called(entries)
	// Beside an existing operator, the failed calls may have been somebody else's.
	failedOpen := entries.Where(func(entry webhooks.Entry) bool { return calls.HiddenFailures(webhooks.Entries{entry}) > 0 })
	switch {
	case len(failedOpen) > 0 && !t.Facts().Existing():
		err := assert.Wanted("an answer to every call of "+failedOpen[0].String(), "%d that failed, which failurePolicy Ignore hid", calls.HiddenFailures(failedOpen[:1]))
		return "", remedy.With(err, "Read the operator's log in the diagnostics, or set failurePolicy to Fail for a moment to see the API server's error.")
	case len(unselected) == len(valid):
		return "", check.NotRun("no entry selects any valid case, so they prove nothing; add one that does. First " + unselected[0])
	case len(called) == 0 && len(selecting.Webhooks()) > 0:
		return "", check.NotRun("the valid cases were accepted, but the API server counted no answer from any entry; see their matchConditions and failurePolicy")
	}
	message := check.Count(len(valid)-len(unselected), "valid case", "valid cases") + " accepted, " + byWhom(called, entries, selecting)
	if len(unselected) > 0 {
		message += fmt.Sprintf("; %d more reached no entry", len(unselected))
	}
	return message, nil
}

// byWhom only says that policies select the objects, since the API server does not count what a policy accepts.
func byWhom(called, entries, selecting webhooks.Entries) string {
	var parts []string
	if len(entries) > 0 {
		parts = append(parts, fmt.Sprintf("with answers from %d of %s", len(called), check.Count(len(entries), "entry", "entries")))
	}
	if len(selecting.Policies()) > 0 {
		parts = append(parts, "selected by "+countPolicies(selecting))
	}
	return strings.Join(parts, ", and ")
}

func acceptsGenerated(ctx context.Context, t *check.T) (string, error) {
	all, err := t.Explorer().Specimens(ctx)
	if err != nil {
		return "", err
	}
	if !listsAny(slices.Concat(t.Start.Followed(), t.Start.Policies.InUse()), "CREATE", webhooks.Convert) {
		return "", check.Skipped("the scenario has no valid case, and no entry is called on CREATE")
	}
	isCalled := func(s *explore.Specimen) bool {
		return len(s.Calls("CREATE", webhooks.Validating, webhooks.Mutating, webhooks.Conversion)) > 0
	}
	specimens, err := validSpecimens(t, all, isCalled, "")
	if err != nil {
		return "", whyNoSpecimen(all)
	}
	valid := lists.Map(specimens, func(specimen *explore.Specimen) *cases.Case { return specimen.Best().Case })
	_, calls, err := judgeValid(ctx, t, valid)
	if err != nil {
		return "", err
	}
	entries := t.Start.Entries.InUse()
	called := calls.Called(entries)
	selecting := lists.Gather(specimens, (*explore.Specimen).CreationCalls)
	if len(called) == 0 && len(selecting.Webhooks()) > 0 {
		return "", check.NotRun("generated objects were accepted, but the API server counted no answer from any entry; see entries-answer")
	}
	return check.Count(len(valid), "generated object", "generated objects") + " accepted, " + byWhom(called, entries, selecting), nil
}
