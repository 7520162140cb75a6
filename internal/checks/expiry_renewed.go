package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
)

var expiryRenewed = &Check{
	ID: "expiry-renewed", Level: Required, Effect: Plants, Needs: working,
	Holds:      "A chain that ran out while the operator was down is replaced.",
	How:        "Stops the operator, re-signs the leaf, or the leaf and the CA, to have ended an hour ago, and starts it again.",
	Why:        "Clusters are suspended, restored and scaled to zero. If a restart does not help, nothing does.",
	InTheField: "Start-up only asks whether the Secret exists. The leaf is renewed and the CA never is. One long timer sleeps through the downtime.",
	Remedy:     "At start-up and on a timer, look at the dates of both the leaf and the CA, and replace what has run out.",
	Steps: []Step{
		{Name: "leaf", Skip: unless(owners.RenewsLeaf), Run: replacesExpired(false)},
		{Name: "ca", Skip: unless(owners.RenewsCA), Run: replacesExpired(true)},
	},
}

func replacesExpired(ca bool) Body {
	return func(ctx context.Context, t *Trial) (string, error) {
		if err := t.Stop(ctx); err != nil {
			return "", err
		}
		for _, backend := range t.Start.BySecret() {
			if err := t.Owner.Expire(ctx, t.Env(), backend, ca); err != nil {
				return "", err
			}
		}
		if err := t.ScaleBack(ctx); err != nil {
			return "", err
		}
		_, err := t.Await(ctx, "the expired certificate to be replaced", t.Timeouts().Converge,
			func(_ context.Context, snapshot *probe.Snapshot) error { return secretsWhole(snapshot) }, t.Healthy)
		return "the expired certificate was replaced", err
	}
}
