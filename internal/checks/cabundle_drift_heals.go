package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var cabundleDriftHeals = &Check{
	ID: "cabundle-drift-heals", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "An emptied or foreign bundle is repaired, in each entry, with no restart.",
	How:        "For each entry, in a step named after it, it empties the caBundle and then puts a foreign CA there. A foreign CA that stays beside the right one is listed.",
	Why:        "GitOps tools and `kubectl replace` write the shipped, empty bundle back.",
	InTheField: "The bundle is injected once at start-up, or the operator watches its Secret and not its configurations.",
	Remedy:     "Watch the webhook configurations and CRDs, and write the CA whenever an entry lacks it.",
	Skip:       unless(owners.RepairsBundle),
	EachEntry: func(entry probe.Entry) Step {
		return Step{Name: entry.Name, Run: func(ctx context.Context, t *Trial) (string, error) {
			foreign, err := pki.Foreign()
			if err != nil {
				return "", err
			}
			// OLM may have made the configuration anew since the steps were listed.
			for _, now := range t.Start.Called() {
				if now.String() != entry.String() {
					continue
				}
				if err := repairsBundle(ctx, t, now, "an emptied", nil); err != nil {
					return "", err
				}
				if err := repairsBundle(ctx, t, now, "a foreign", pki.Encode(foreign.Cert)); err != nil {
					return "", err
				}
			}
			return "an emptied and a foreign bundle were repaired", nil
		}}
	},
}

func repairsBundle(ctx context.Context, t *Trial, entry probe.Entry, kind string, drifted []byte) error {
	if _, supplied := t.Owner.(owners.Supplier); supplied {
		if static, err := shipsBundle(t, entry); err != nil || static {
			return cmp.Or(err, error(skipped("the manifests hold the user's CA, and the operator does not write it")))
		}
	}
	endpoint, _ := entry.Endpoint()
	backend := t.Start.Backends[slices.IndexFunc(t.Start.Backends, func(backend *probe.Backend) bool { return backend.Endpoint == endpoint })]
	if err := errors.Join(probe.SetBundle(ctx, t.Kube, entry, drifted), wakeOwner(ctx, t)); err != nil {
		return err
	}
	err := awaitEntry(ctx, t, entry, kind+" bundle to be repaired", func(now probe.Entry) error {
		if err := assert.Trusted(backend.Servers[0].Chain, now.Bundle(), backend.DNSName(), time.Now()); err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
		if stays := pki.Parse(drifted); len(stays) > 0 && pki.Contains(pki.Parse(now.Bundle()), stays[0]) {
			t.Notef("the foreign CA stays beside the right one")
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, probe.SetBundle(ctx, t.Kube, entry, entry.Bundle()))
	}
	after, err := t.AwaitHealthy(ctx, "admission to work with the repaired bundle")
	if err != nil {
		return err
	}
	return undisturbed(t.Start.Pods(), after.Pods())
}

func shipsBundle(t *Trial, entry probe.Entry) (bool, error) {
	holder, err := shipped(t.Subject, entry)
	if holder == nil {
		return false, err
	}
	entries, err := probe.EntriesOf(entry.Holder.Resource, holder)
	return slices.ContainsFunc(entries, func(static probe.Entry) bool { return len(static.Bundle()) > 0 }), err
}
