package checks

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var entriesAnswer = &check.Check{
	ID: "entries-answer", Level: check.Required, Effect: check.Probes, Revision: 2, Needs: working, NeedsWebhook: true,
	Holds:      "The API server calls each entry, on each operation of its rules, and gets a well-formed answer.",
	How:        "Sends dry runs that meet each entry's own selectors, and reads the API server's count of answers by entry and operation. A denial is an answer. A failure that failurePolicy Ignore hides is brought out by a copy of the entry that fails closed. A converter's pod is also asked to convert from each version that is not served, since old objects may be stored in it. What cannot be sent is listed as unproven, with what to add.",
	Why:        "One working entry says nothing of the next. Each has its own path, rules and failure policy.",
	InTheField: "One entry's path is misspelt, and Ignore hides it. A handler answers creations, and hangs up on a deletion. Nothing serves the conversion path.",
	Remedy:     "Register a handler for each entry's path, and have it answer every operation that the entry's rules list.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		specimens, err := t.Explorer().Specimens(ctx)
		if err != nil {
			return "", err
		}
		calls := &callTally{t: t}
		if calls.before, err = t.Coverage(ctx); err != nil {
			return "", err
		}
		for _, specimen := range specimens {
			if err := calls.probe(ctx, specimen); err != nil {
				return "", err
			}
		}
		if err := calls.addCases(ctx); err != nil {
			return "", err
		}
		found := newFindings(t)
		for _, entry := range t.Start.Followed().OfType(webhooks.Conversion) {
			if err := calls.askEachVersion(ctx, entry, specimens, found); err != nil {
				return "", err
			}
		}
		return calls.judge(specimens, found)
	},
}

// callTally is the record of which entries have answered.
type callTally struct {
	t *check.T
	// before is the API server's count at the start, and answered its rise since.
	before, answered webhooks.Coverage
	failures         []*explore.Trial
	// versions counts the unserved ones that were converted. lacksVersion is set if any version is unproven.
	versions     int
	lacksVersion bool
}

func (tally *callTally) send(ctx context.Context, list ...*cases.Case) error {
	trials := explore.TrialsOf(list)
	err := explore.Send(ctx, tally.t, trials)
	for _, trial := range trials {
		if trial.Verdict == cases.CallFailed && !leftToConversion(tally.t, "an answer for "+brief(trial.Case), trial.Case, trial.Outcome) {
			tally.failures = append(tally.failures, trial)
		}
	}
	return err
}

func (tally *callTally) probe(ctx context.Context, specimen *explore.Specimen) error {
	best := specimen.Best()
	if err := tally.send(ctx, best.Case); err != nil {
		return err
	}
	probes := specimen.Probes(best.Case)
	if !best.Accepted() || len(probes) == 0 || whyNotStorable(tally.t, specimen) != "" {
		return nil
	}
	_, err := whileStored(ctx, tally.t, cases.Request{Case: best.Case}, func() error { return tally.send(ctx, probes...) })
	return err
}

// addCases sends the user's cases for the operations that are still unproven. Only they can meet a matchCondition.
// It also sends each failed request again, so that a single failure decides nothing.
func (tally *callTally) addCases(ctx context.Context) error {
	if err := tally.count(ctx); err != nil {
		return err
	}
	lacks := func(operation admissionv1.OperationType) bool {
		return slices.ContainsFunc(tally.t.Start.Followed(), func(entry webhooks.Entry) bool {
			return slices.Contains(entry.Operations(), string(operation)) && tally.answered.Answers(entry, string(operation)) == 0
		})
	}
	again := lists.Where(tally.t.Facts().Cases, func(c *cases.Case) bool { return lacks(c.Operation()) && (!c.Deletes || !tally.t.Facts().ReadOnly) })
	again = append(again, explore.CasesOf(tally.failures)...)
	if len(again) == 0 {
		return nil
	}
	tally.failures = nil
	if err := tally.send(ctx, again...); err != nil {
		return err
	}
	return tally.count(ctx)
}

func (tally *callTally) count(ctx context.Context) error {
	now, err := tally.t.Coverage(ctx)
	tally.answered = now.Since(tally.before)
	return err
}

func (tally *callTally) judge(specimens []*explore.Specimen, found *findings) (string, error) {
	entries := tally.t.Start.Entries.InUse()
	asked, proven := 0, 0
	for _, entry := range entries {
		for _, operation := range entry.Operations() {
			asked++
			failure := tally.failureOf(entry, operation)
			switch {
			// A handler that hangs up on some objects and answers others is for survives-variations.
			case failure != nil && (tally.answered.Answers(entry, operation) == 0 || !failure.HungUp()):
				err := assert.Wanted(fmt.Sprintf("an answer from %s on %s", entry, operation), "%s", failure.Outcome)
				found.add(entry.String()+failure.Cause(), remedy.With(err, failure.Advice()), failure.Case)
			case tally.answered.Answers(entry, operation) > 0:
				proven++
			default:
				tally.t.Notef("%s is unproven on %s: %s", entry, operation, whyUnproven(tally.t, entry, operation, specimens))
			}
		}
	}
	called := tally.answered.Called(entries)
	if err := found.first(); err != nil {
		return "", err
	} else if len(called) == 0 {
		return "", check.NotRun("no entry was reached; the evidence says what to add")
	}
	message := fmt.Sprintf("%d of %s answered, on %d of %s", len(called), check.Count(len(entries), "entry", "entries"), proven, check.Count(asked, "operation", "operations"))
	if tally.versions > 0 {
		message += ", and for " + check.Count(tally.versions, "version that is", "versions that are") + " not served"
	}
	if proven < asked || tally.lacksVersion {
		message += "; the rest is unproven"
	}
	return message, nil
}

func (tally *callTally) failureOf(entry webhooks.Entry, operation string) *explore.Trial {
	return lists.First(tally.failures, func(failure *explore.Trial) bool {
		// The API server's message names no conversion entry, but the kind.
		isConversion := failure.Webhook == "" && entry.Kind == failure.Case.Object.GroupVersionKind().GroupKind()
		return isConversion || failure.Webhook == entry.Name && string(failure.Case.Operation()) == operation
	})
}

func whyUnproven(t *check.T, entry webhooks.Entry, operation string, all []*explore.Specimen) string {
	specimens := slices.DeleteFunc(slices.Clone(all), func(specimen *explore.Specimen) bool { return !specimen.Entries.HasName(entry.Name) })
	_, inCluster := entry.Endpoint()
	switch {
	case !inCluster:
		return "it has a url, to which no generated object is sent; add a case"
	case operation == string(admissionv1.Connect):
		return "a dry run cannot connect"
	case len(entry.Rules) > 0 && !hasServedRule(t, entry):
		return "its kinds are not installed; list their CRDs under `prerequisites`"
	case len(specimens) == 0:
		return "no object that hookproof can make or place meets its rules and selectors; add a case"
	}
	valid := slices.IndexFunc(specimens, func(specimen *explore.Specimen) bool { return len(specimen.Valid) > 0 })
	switch {
	case valid < 0:
		return fmt.Sprintf("no %s was accepted; add a valid case. The nearest attempt met %s", specimens[0].Kind, specimens[0].Nearest.Outcome)
	case len(entry.MatchConditions) > 0:
		return "add a case that meets its matchConditions; one that asks for another user cannot be met"
	case operation != string(admissionv1.Create) && whyNotStorable(t, specimens[valid]) != "":
		return whyNotStorable(t, specimens[valid])
	}
	return "the API server did not call it for a generated object; add a case"
}
