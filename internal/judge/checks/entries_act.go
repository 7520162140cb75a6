package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var entriesAct = &check.Check{
	ID: "entries-act", Level: check.Recommended, Effect: check.Probes, Revision: 3, Needs: needsWorking("entries-answer"),
	Holds:      "Each mutating entry changed some object, and each validating entry denied some.",
	How:        "Counts what each entry did to the variations. For one that did nothing, it also sends the cases, and variations as updates. A patch that adds only nulls and empty values is no change, and an object that the handler cannot decode is no denial. An entry that nothing here can reach, as for a kind that is not installed, is listed as unproven, as is an entry that came after the install and went again, and an admission policy that did nothing.",
	Why:        "A handler that lets everything through as it is passes every test of its answers, and its real code has never run.",
	InTheField: "An injector waits for an annotation, or for an object of its own kind, that no sample has. A validator is still the scaffold's stub.",
	Remedy:     "Add a case that the entry acts on, and list what that needs under `casePrerequisites`.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		entries := t.Start.Entries.OfType(webhooks.Mutating, webhooks.Validating)
		policies := t.Start.Policies.InUse().Distinct()
		if len(entries)+len(policies) == 0 {
			return "", check.Skipped("the operator has no mutating or validating entry")
		}
		survey, err := t.Explorer().Explore(ctx)
		if err != nil {
			return "", err
		}
		witness := &witness{t: t, survey: survey}
		idle, excused, err := witness.idleAmong(ctx, entries)
		if err != nil {
			return "", err
		}
		idlePolicies, err := witness.idlePolicies(ctx, policies)
		if err != nil {
			return "", err
		}
		for _, policy := range idlePolicies {
			t.Notef("%s is unproven: it %s no object; add a case that it acts on", policy, deedOf(policy))
		}
		for _, entry := range slices.Concat(entries, policies) {
			if count := witness.acts(entry); count > 0 {
				t.Notef("%s %s %s", entry, deedOf(entry), check.Count(count, "object", "objects"))
			}
		}
		for _, excuse := range excused {
			t.Notef("%s is unproven: %s", excuse.entry, excuse.reason)
		}
		switch {
		case len(idle) > 0 && survey.CutShort:
			return "", check.Skipped("a handler went down and ended the variations before each entry had acted; see survives-variations")
		case len(idle) > 0:
			return "", idleness(ctx, t, idle, survey)
		case len(entries) == 0 && len(idlePolicies) == len(policies):
			return "", check.Skipped("no admission policy changed or denied an object; add a case that one acts on")
		case len(excused) == len(entries) && len(idlePolicies) == len(policies):
			return "", check.Skipped("no request that hookproof can make reaches an entry")
		}
		var acted []string
		if len(entries) > 0 {
			acted = append(acted, fmt.Sprintf("%d of %s", len(entries)-len(excused), check.Count(len(entries), "entry", "entries")))
		}
		if len(policies) > 0 {
			acted = append(acted, fmt.Sprintf("%d of %s", len(policies)-len(idlePolicies), countPolicies(policies)))
		}
		message := strings.Join(acted, " and ") + " changed or denied an object"
		if len(excused)+len(idlePolicies) > 0 {
			message += "; the rest is unproven"
		}
		return message, nil
	},
}

func deedOf(entry webhooks.Entry) string {
	if entry.Type() == webhooks.Mutating {
		return "changed"
	}
	return "denied"
}

// idleness is the failure for entries that never acted. Its remedy is for the first.
func idleness(ctx context.Context, t *check.T, idle webhooks.Entries, survey *explore.Survey) error {
	calls, err := t.Coverage(ctx)
	if err != nil {
		return err
	}
	found := lists.Map(idle, func(entry webhooks.Entry) string { return fmt.Sprintf("%s %s no object", entry, deedOf(entry)) })
	mismatch := assert.Wanted("each entry to act on some object", "that %s", strings.Join(found, ", and "))
	first := idle[0]
	operation := first.Operations()[0]
	wanted := "a case"
	switch admissionv1.OperationType(operation) {
	case admissionv1.Update:
		wanted = "an update, with `hookproof/update-of`,"
	case admissionv1.Delete:
		wanted = "a case of a deletion"
	default:
	}
	switch {
	case calls.AllAnswers(first) == 0:
		return remedy.With(mismatch, fmt.Sprintf("Have a request reach %s, which was never called: %s.", first.Name, whyUnproven(t, first, operation, survey.Specimens)))
	case first.Type() == webhooks.Mutating:
		return remedy.With(mismatch, fmt.Sprintf("Add %s that %s changes, with the label or annotation that it waits for, and list the objects that it looks up under `casePrerequisites`.", wanted, first.Name))
	}
	return remedy.With(mismatch, fmt.Sprintf("Add %s that %s denies, with `hookproof/expect: denied`, or take the entry out if it has no rule.", wanted, first.Name))
}

// unlessMutatorsIdle returns a skip if a mutator that creations reach has changed none, since what it returns then says nothing of its patch.
func unlessMutatorsIdle(ctx context.Context, t *check.T) error {
	survey := t.Explorer().Explored()
	mutators := admissionEntries(t.Start).Where(func(entry webhooks.Entry) bool {
		return entry.Type() == webhooks.Mutating && slices.ContainsFunc(survey.Specimens, func(specimen *explore.Specimen) bool {
			return specimen.Calls(admissionv1.Create, webhooks.Mutating).HasName(entry.Name)
		})
	})
	witness := &witness{t: t, survey: survey, onlyCreations: true}
	idle, excused, err := witness.idleAmong(ctx, mutators)
	if len(excused) == len(mutators) {
		idle = mutators
	}
	// With no webhook to mutate, one policy that does is enough.
	if policies := t.Start.Policies.InUse().OfType(webhooks.Mutating).Distinct(); err == nil && len(mutators) == 0 {
		idle, err = witness.idlePolicies(ctx, policies)
		if len(idle) < len(policies) {
			idle = nil
		}
	}
	if err != nil || len(idle) == 0 {
		return err
	}
	return check.Skipped(fmt.Sprintf("%s changed no new object, so its patch was never seen; add a case that it changes", idle[0]))
}
