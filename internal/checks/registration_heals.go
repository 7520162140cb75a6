package checks

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

var registrationHeals = &Check{
	ID: "registration-heals", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "A webhook configuration that the operator or OLM made is repaired when it is deleted or a rule is edited.",
	How:        "Deletes the configurations, then points one rule at another resource. It skips those that manifests or a chart made.",
	Why:        "Deleting a configuration is the usual first aid in an outage. If it never comes back, validation is off for good and nothing says so.",
	InTheField: "The operator registers once at start-up.",
	Remedy:     "Watch your configurations, and apply them again whenever they change or vanish.",
	Skip: func(s *subject.Subject) string {
		// Of an existing operator it is not known who made them, and a deleted one might never come back.
		return cmp.Or(unless(owners.RepairsBundle)(s), unlessPath(install.Installs)(s))
	},
	Steps: []Step{
		{Name: "deleted", Run: repairsRegistration(func(ctx context.Context, t *Trial, entries []probe.Entry) error {
			return t.Kube.Delete(ctx, probe.Holders(entries)...)
		})},
		{Name: "rules", Run: repairsRegistration(func(ctx context.Context, t *Trial, entries []probe.Entry) error {
			edited := entries[len(entries)-1].DeepCopy()
			for i := range edited.Rules {
				edited.Rules[i].Resources = []string{"edited-by-hookproof"}
			}
			return probe.PatchEntry(ctx, t.Kube, entries[len(entries)-1], map[string]any{"rules": edited.Rules})
		})},
	},
}

func repairsRegistration(harm func(context.Context, *Trial, []probe.Entry) error) Body {
	return func(ctx context.Context, t *Trial) (string, error) {
		var registered []probe.Entry
		for _, entry := range admissionEntries(t.Start) {
			if holder, err := shipped(t.Subject, entry); err != nil {
				return "", err
			} else if holder == nil {
				registered = append(registered, entry)
			}
		}
		if len(registered) == 0 {
			return "", skipped("the manifests made the configurations, and nothing promises to repair them")
		}
		if err := errors.Join(harm(ctx, t, registered), wakeOwner(ctx, t)); err != nil {
			return "", err
		}
		for _, entry := range registered {
			err := awaitEntry(ctx, t, entry, "the configuration to be repaired", func(now probe.Entry) error {
				if !equality.Semantic.DeepEqual(now.Rules, entry.Rules) {
					return assert.Wanted("the rules of "+entry.String()+" as they were", "them still edited")
				}
				return nil
			})
			if err != nil {
				if probe.PatchEntry(ctx, t.Kube, entry, map[string]any{"rules": entry.Rules}) != nil {
					t.Discard()
				}
				return "", err
			}
		}
		_, err := t.AwaitHealthy(ctx, "admission to work with the repaired configuration")
		return "the configuration was repaired", err
	}
}
