package checks

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var registrationHeals = &check.Check{
	ID: "registration-heals", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A webhook configuration that the operator or OLM made is repaired when it is deleted or a rule is edited.",
	How:        "Deletes the configurations, then points one rule at another resource. It skips those that manifests or a chart made.",
	Why:        "Deleting a configuration is the usual first aid in an outage. If it never comes back, validation is off for good and nothing says so.",
	InTheField: "The operator registers once at start-up.",
	Remedy:     "Watch your configurations, and apply them again whenever they change or vanish.",
	Skip: func(facts check.Facts) string {
		// Of an existing operator it is not known who made them, and a deleted one might never come back.
		return cmp.Or(unless(webhooks.RepairsBundle)(facts), facts.CannotInstall)
	},
	Steps: []check.Step{
		{Name: "deleted", Run: repairsRegistration(func(entries webhooks.Entries) check.Fault {
			return check.DeletedConfigurations{Entries: entries}
		})},
		{Name: "rules", Run: repairsRegistration(func(entries webhooks.Entries) check.Fault {
			return check.MisdirectedRules{Entry: entries[len(entries)-1]}
		})},
	},
}

func repairsRegistration(fault func(webhooks.Entries) check.Fault) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		facts := t.Facts()
		registered := admissionEntries(t.Start).Where(func(entry webhooks.Entry) bool {
			hasRepairer := t.Start.BackendOf(entry).Owner.Lacks[webhooks.RepairsBundle] == ""
			return facts.Baseline.Installed.Has(entry) && hasRepairer && len(entry.Rules) > 0 && !objects.Has(facts.Shipped, entry.HolderKind(), entry.Holder.Name)
		})
		if len(registered) == 0 {
			return "", check.Skipped("the manifests made the configurations, and nothing promises to repair them")
		}
		undo, err := t.Plant(ctx, fault(registered))
		if err != nil {
			return "", err
		}
		var asTheyWere []webhooks.Rule
		for _, entry := range registered {
			asTheyWere = append(asTheyWere, entryHolds(entry, func(now webhooks.Entry) error {
				if slices.ContainsFunc(entry.Triggers(), func(trigger webhooks.Trigger) bool { return !now.Covers(trigger) }) {
					return assert.Wanted("its rules as they were", "that the edited rule was not restored")
				}
				return nil
			}))
		}
		if _, err := t.Await(ctx, repair(t, "the configuration to be repaired", asTheyWere...)); err != nil {
			_ = undo(ctx) // failing that, the next check reinstalls
			return "", err
		}
		_, err = t.Await(ctx, check.Wait{For: "admission to work with the repaired configuration", State: check.Healthy})
		return "the configuration was repaired", err
	}
}
