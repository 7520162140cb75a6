package checks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var quietAtRest = &check.Check{
	ID: "quiet-at-rest", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "Nothing rewrites the Secret or a bundle while idle or after a reconcile.",
	How:        "Watches them for `timeouts.idle`. It annotates them and stores a valid case, to wake whoever reconciles. The watch goes on beside the variations, and is repeated by itself if it sees a write. Writes that leave the data alone count only once they come faster than one a second.",
	Why:        "Each change of a bundle makes the API server drop its connections, and two writers that disagree make calls fail at random.",
	InTheField: "The operator's reconcile erases what an injector wrote, and the injector writes it back. Two field managers take a list from each other for ever, since it leaves out a default.",
	Remedy:     "Give the bundle one writer, and write only what differs.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Await(ctx, check.CalmAnd(check.Healthy)); err != nil {
			return "", err
		}
		idle := t.Facts().Timeouts.Idle
		record, err := t.Act(ctx, check.Idle{Period: idle, Reconcile: true})
		return wasQuiet(idle), cmp.Or(quiet(record.Writes, idle), err)
	},
}

func wasQuiet(idle time.Duration) string {
	return fmt.Sprintf("no Secret or bundle changed in %s", idle)
}

// watchingAtRest runs a body that only sends requests, and lets quiet-at-rest watch meanwhile.
func watchingAtRest(body check.Body) check.Body {
	return func(ctx context.Context, t *check.T) (message string, err error) {
		facts := t.Facts()
		if !t.Wanted(quietAtRest.ID) || facts.HasOnlyPolicies() || facts.ReadOnly || facts.Unsettled != nil || webhooks.Calm(t.Start) != nil {
			return body(ctx, t)
		}
		hasRun := false
		record, watchErr := t.Act(ctx, check.Idle{Period: facts.Timeouts.Idle, Reconcile: true, Meanwhile: func(ctx context.Context) error {
			hasRun = true
			message, err = body(ctx, t)
			return err
		}})
		if !hasRun {
			return body(ctx, t)
		}
		// A write may be the requests' doing, so only quiet counts.
		if watchErr == nil && quiet(record.Writes, facts.Timeouts.Idle) == nil {
			t.Feed(ctx, quietAtRest.ID, func(context.Context, *check.T) (string, error) { return wasQuiet(facts.Timeouts.Idle), nil })
		}
		return message, err
	}
}

// writesOfAReconcile is ample for the harness's annotation and all that answers it.
const writesOfAReconcile = 10

// quiet allows no change of trust data, and of other writes no more than a heartbeat would make.
func quiet(writes []webhooks.Write, idle time.Duration) error {
	if changes := slices.DeleteFunc(slices.Clone(writes), keepsTrustData); len(changes) > 0 {
		return assert.Wanted("no write at rest", "%s, first to %s", check.Count(len(changes), "rewrite", "rewrites"), changes[0].Ref)
	}
	written := map[objects.Ref]int{}
	for _, write := range writes {
		written[write.Ref]++
	}
	for _, write := range writes {
		if written[write.Ref] > writesOfAReconcile+int(idle.Seconds()) {
			return assert.Wanted("no loop of writes at rest", "%s written %d times in %s", write.Ref, written[write.Ref], idle)
		}
	}
	return nil
}

// keepsTrustData reports whether a write left the Secret's data, or every bundle, as it was. An
// entry that comes or goes, as for the stored case, changes no bundle.
func keepsTrustData(write webhooks.Write) bool {
	if write.Before == nil || write.After == nil {
		return write.Resource != objects.Secrets && write.Before == nil
	}
	for _, before := range write.Before.Entries {
		if after, stays := write.After.Entries.Find(before); stays && !bytes.Equal(before.Bundle(), after.Bundle()) {
			return false
		}
	}
	return maps.EqualFunc(write.Before.Data, write.After.Data, bytes.Equal)
}
