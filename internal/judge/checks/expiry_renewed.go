package checks

import (
	"context"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

const lookAtDates = "At start-up and on a timer, look at the dates of both the leaf and the CA, and replace what has run out."

var expiryRenewed = &check.Check{
	ID: "expiry-renewed", Level: check.Required, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A chain that ran out while the operator was down is replaced. Under OLM, the pods also take up a new pair with no rollout.",
	How:        "Stops the operator, re-signs the leaf, or the leaf and the CA, to have ended an hour ago, and starts it again. Of the scenario's trigger it writes only an annotation that already records an expiry date, and says so. The recommended step `no-rollout` pauses OLM, and swaps the pair and the CA as cert-manager does under OLM v1.",
	Why:        "Clusters are suspended, restored and scaled to zero. If a restart does not help, nothing does. OLM v0 rolls the pods at each renewal, and OLM v1 does not.",
	InTheField: "Start-up only asks whether the Secret exists. The leaf is renewed and the CA never is. One long timer sleeps through the downtime.",
	Remedy:     lookAtDates,
	Steps: []check.Step{
		{Name: "leaf", Skip: unless(webhooks.RenewsLeaf), Run: replacesExpired(webhooks.RenewsLeaf)},
		{Name: "ca", Skip: unless(webhooks.RenewsCA), Run: replacesExpired(webhooks.RenewsCA)},
		{Name: "no-rollout", Revision: 3, Recommended: true, Skip: unlessOLMRenews, Run: reloadsWithoutRollout},
	},
}

func replacesExpired(promise webhooks.Promise) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		noteLeftOut(t, promise)
		if _, err := t.Act(ctx, check.Stop{}); err != nil {
			return "", err
		}
		backdated, err := t.Extras().Expire(ctx, promised(t.Start, promise), promise == webhooks.RenewsCA)
		if err != nil {
			return "", err
		}
		start := check.Start{For: "the expired certificate to be replaced", Until: []webhooks.Rule{secretsWhole(lookAtDates)}}
		if _, err := t.Act(ctx, start); err != nil {
			return "", err
		}
		message := "the expired certificate was replaced"
		if len(backdated) > 0 {
			message += ", with the date in " + strings.Join(backdated, " and ") + " moved into the past too"
		}
		return message, nil
	}
}
