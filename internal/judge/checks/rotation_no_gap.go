package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var rotationNoGap = &check.Check{
	ID: "rotation-no-gap", Level: check.Recommended, Effect: check.Disrupts, Needs: needsWorking("secret-mounted", "rotation-converges"), NeedsWebhook: true,
	Holds:      "No request fails during a renewal. An old leaf is trusted for as long as a pod serves it, and a new one from when a Ready pod does.",
	How:        "Sends 10 requests a second, or fewer to a slow handler, through a renewal of the CA, and records every write and what each pod serves. Each bundle must trust the old leaf until it trusts both, so a gap is found however short it was. A pod that writes its own bundle is first restarted with a slow API server, so that a leaf which it serves too early is seen.",
	Why:        "A mounted Secret can take 90 s to reach a pod. If the bundle changes at once, every call in between fails.",
	InTheField: "The new CA replaces the old one in a single write. The leaf is its own CA, so each renewal changes the root.",
	Remedy:     "Publish the new CA beside the old one first, then change the leaf, and drop the old CA only once no pod serves its leaf.",
	Skip:       unless(webhooks.RenewsOnRequest),
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
		watch, err := t.Extras().WatchStarts(ctx, t.Start, true)
		if err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, watch.Stop(ctx)) }()
		hasOwnBundle := slices.Contains(slices.Collect(maps.Values(watch.OwnBundles)), true)
		if hasOwnBundle {
			// Only a new pod's requests can be slowed.
			if _, err := t.Act(ctx, check.Restart{UntilEnded: true}); err != nil {
				return "", check.NotRun("the pods could not be restarted: " + err.Error())
			}
		}
		record, err := underTraffic(ctx, t, check.Renew{NewCA: true})
		if err != nil {
			return "", err
		}
		message, err = leftNoGap(t, record)
		if hasOwnBundle && watch.NotSlowed != nil {
			message += "; the API server could not be slowed, so a leaf that is served a moment too early may be missed"
		}
		return message, cmp.Or(err, noEarlyLeaf(watch.Seen()))
	},
}

func noEarlyLeaf(starts []webhooks.Start) error {
	for _, start := range starts {
		if start.EarlyLeaf != nil {
			err := fmt.Errorf("a gap in trust while pod %s served a new leaf before the bundle trusted it, %w", start.Pod, start.EarlyLeaf)
			return remedy.With(err, webhooks.EarlyLeafAdvice)
		}
	}
	return nil
}

// leftNoGapUnforced judges another check's renewal. That is too little where the operator changes the CA itself, and so decides the order.
func leftNoGapUnforced(t *check.T, record *check.Record) (string, error) {
	message, err := leftNoGap(t, record)
	decidesOrder := func(backend renewedBackend) bool { return backend.changedCA && backend.after.Owner.IsOperator() }
	if err == nil && slices.ContainsFunc(renewedBackends(record), decidesOrder) {
		return "", check.NotRun("the order was not forced")
	}
	return message, err
}

func leftNoGap(t *check.T, record *check.Record) (string, error) {
	noteLeftOut(t, webhooks.RenewsOnRequest)
	// The order first: whether a request happens to fall into a short gap is chance.
	if err := cmp.Or(record.NoGap(), remedy.With(noRequestFailed(t, record), keepServing)); err != nil {
		return "", err
	}
	message := fmt.Sprintf("none of %d requests failed, and every served leaf was trusted throughout", len(record.Traffic.Requests))
	return message + describeOverlap(renewedBackends(record)), nil
}

const keepServing = "Reload without a restart, or give the container a `preStop` sleep, since the certificates changed in a safe order and the requests were lost with a pod."

// describeOverlap says what the pass does not show, or what it rests on.
func describeOverlap(renewed []renewedBackend) string {
	changedCA := map[webhooks.Endpoint]bool{}
	merging := ""
	for _, backend := range renewed {
		changedCA[backend.after.Endpoint] = backend.changedCA
		if backend.changedCA && backend.after.Owner.Merging != "" {
			merging = "; that rests on " + backend.after.Owner.Merging
		}
	}
	return describeCAChange(changedCA) + merging
}
