package checks

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var rotationConverges = &check.Check{
	ID: "rotation-converges", Level: check.Required, Effect: check.Disrupts, Needs: needsWorking("secret-mounted"), NeedsWebhook: true,
	Holds:      "Twice over, once with a new CA where the owner can, the Secret and every pod get a new leaf, and trust and rejection hold again.",
	How:        "Asks the owner for a renewal, in the first way that works if the scenario names none, and compares by fingerprint what each pod serves with the Secret. Neither the first leaf nor one that the harness planted counts. The message says whether the CA changed.",
	Why:        "The first renewal comes months after the install, when nobody is looking. A broken watch may deliver one change and no second.",
	InTheField: "The pair is read once at start. The file watch is lost when the files are swapped. The bundle is written only when it is empty.",
	Remedy:     "Reload the pair whenever its files change, and write the current CA into every entry whenever it differs.",
	Skip:       unless(webhooks.RenewsOnRequest),
	Run: func(ctx context.Context, t *check.T) (string, error) {
		noteLeftOut(t, webhooks.RenewsOnRequest)
		var old []*x509.Certificate
		found := ""
		changedCA := map[webhooks.Endpoint]bool{}
		for round, newCA := range []bool{false, true} {
			record, err := renew(ctx, t, check.Renew{NewCA: newCA, Old: old})
			if err != nil {
				return "", fmt.Errorf("renewal %d: %w", round+1, err)
			}
			how := "with no restart"
			if webhooks.Undisturbed(record.Start.Pods(), record.End.Pods()) != nil {
				how = "through new or restarted pods"
			}
			old = append(old, record.Planted()...)
			found += describeSearches(t, record)
			for _, renewed := range renewedBackends(record) {
				before, after := renewed.before, renewed.after
				t.Notef("renewal %d: %s serves %s, %s; the bundle holds %s", round+1, after,
					pki.Describe(after.Leaves()...), how, pki.Describe(pki.Parse(after.Entries[0].Bundle())...))
				old = append(old, before.Leaves()...)
				changedCA[after.Endpoint] = changedCA[after.Endpoint] || renewed.changedCA
			}
		}
		return "2 renewals reached every pod and bundle" + describeCAChange(changedCA) + found, nil
	},
}

func renew(ctx context.Context, t *check.T, renewal check.Renew) (*check.Record, error) {
	if !renewal.NewCA {
		return t.Act(ctx, renewal)
	}
	return actAndFeed(ctx, t, renewal, "rotation-no-gap", leftNoGapUnforced)
}

// describeSearches says which triggers were found, where that limits what the pass shows.
func describeSearches(t *check.T, record *check.Record) (caveats string) {
	for _, backend := range record.Start.BySecret() {
		search := record.Renewals[backend.SecretRef()].Search
		if search == nil {
			continue
		}
		if len(search.InVain) > 0 {
			t.Notef("Secret %s was not renewed by %s", backend.SecretName, webhooks.DescribeTriggers(search.InVain...))
		}
		t.Notef("Secret %s is renewed by %s, which a scenario says as  %s", backend.SecretName, webhooks.DescribeTriggers(search.Worked), search.Line())
		if caveat := search.Caveat(); caveat != "" {
			caveats += "; it took " + webhooks.DescribeTriggers(search.Worked) + ", " + caveat
		}
	}
	return caveats
}

func describeCAChange(changed map[webhooks.Endpoint]bool) string {
	var kept []string
	for endpoint, hasChanged := range changed {
		if !hasChanged {
			kept = append(kept, endpoint.String())
		}
	}
	slices.Sort(kept)
	switch len(kept) {
	case 0:
		return ", with a new CA"
	case len(changed):
		return "; the CA never changed, so its renewal is untested"
	}
	return "; the CA never changed for " + strings.Join(kept, " and ")
}

// renewedBackend is a backend whose owner was asked for a renewal.
type renewedBackend struct {
	before, after *webhooks.Backend
	changedCA     bool
}

func renewedBackends(record *check.Record) (renewed []renewedBackend) {
	for _, before := range record.Start.Backends {
		after := record.End.Backend(before.Endpoint)
		if renewal, asked := record.Renewals[before.SecretRef()]; asked && after != nil {
			renewed = append(renewed, renewedBackend{before, after, webhooks.ChangedCA(before, after, renewal.Planted, record.End.At)})
		}
	}
	return renewed
}
