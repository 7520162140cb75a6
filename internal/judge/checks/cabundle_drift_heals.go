package checks

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var cabundleDriftHeals = &check.Check{
	ID: "cabundle-drift-heals", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "An emptied or foreign bundle is repaired, in each entry, with no restart.",
	How:        "For each entry, in a step named after it, it empties the caBundle and then puts a foreign CA there. A foreign CA that stays beside the right one is listed.",
	Why:        "GitOps tools and `kubectl replace` write the shipped, empty bundle back.",
	InTheField: "The bundle is injected once at start-up, or the operator watches its Secret and not its configurations.",
	Remedy:     "Watch the webhook configurations and CRDs, and write the CA whenever an entry lacks it.",
	Skip:       unless(webhooks.RepairsBundle),
	EachEntry: func(entry webhooks.Entry) check.Step {
		return check.Step{Name: entry.Name, Run: func(ctx context.Context, t *check.T) (string, error) {
			// OLM may have made the configuration anew since the steps were listed.
			current, found := t.Start.Followed().Find(entry)
			if !found {
				return "", assert.Wanted(entry.String(), "that it is gone")
			}
			if reason := whyNotRepaired(t.Facts(), t.Start.BackendOf(current), current); reason != "" {
				return "", check.Skipped(reason)
			}
			foreign, err := pki.Foreign()
			if err != nil {
				return "", err
			}
			if err := repairsBundle(ctx, t, current, "an emptied", nil); err != nil {
				return "", err
			}
			return "an emptied and a foreign bundle were repaired", repairsBundle(ctx, t, current, "a foreign", pki.Encode(foreign.Cert))
		}}
	},
}

func whyNotRepaired(facts check.Facts, backend *webhooks.Backend, entry webhooks.Entry) string {
	isStatic := func(shipped webhooks.Entry) bool { return shipped.Holder == entry.Holder && len(shipped.Bundle()) > 0 }
	if backend.Owner.SuppliedByUser && slices.ContainsFunc(facts.Baseline.Shipped, isStatic) {
		return "the manifests hold the user's CA, and the operator does not write it"
	}
	return backend.Owner.Lacks[webhooks.RepairsBundle]
}

func repairsBundle(ctx context.Context, t *check.T, entry webhooks.Entry, kind string, drifted []byte) error {
	backend := t.Start.BackendOf(entry)
	undo, err := t.Plant(ctx, check.WrongBundle{Entries: webhooks.Entries{entry}, Bundle: drifted})
	if err != nil {
		return err
	}
	trusts := entryHolds(entry, func(now webhooks.Entry) error {
		return assert.Trusted(backend.CurrentChain(), now.Bundle(), backend.DNSName(), time.Now())
	})
	if _, err := t.Await(ctx, repair(t, kind+" bundle to be repaired", trusts)); err != nil {
		return errors.Join(err, undo(ctx))
	}
	after, err := t.Await(ctx, check.Wait{For: "admission to work with the repaired bundle", State: check.Healthy})
	if err != nil {
		return err
	}
	repaired, _ := after.Entries.Find(entry)
	if foreign := pki.Parse(drifted); len(foreign) > 0 && pki.Contains(pki.Parse(repaired.Bundle()), foreign[0]) {
		t.Notef("the foreign CA stays beside the right one")
	}
	return webhooks.Undisturbed(t.Start.Pods(), after.Pods())
}
