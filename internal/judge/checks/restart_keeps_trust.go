package checks

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var restartKeepsTrust = &check.Check{
	ID: "restart-keeps-trust", Level: check.Required, Effect: check.Disrupts, GuardsEntries: true, Needs: working, NeedsWebhook: true,
	Holds:      "After a restart, with the old pod fully gone, admission works, no entry or rule is lost, and no bundle was ever blank.",
	How:        "Does a rolling restart with a watch on every configuration, and probes on a new connection once the old pods have ended.",
	Why:        "Restarts happen at every node upgrade. What the old pod does last comes after what the new one did first. A configuration with an owner goes at the uninstall, so no pod needs to delete it.",
	InTheField: "The departing pod deletes the configuration that its successor has just registered. Start-up registers with an empty bundle and fills it later.",
	Remedy:     "Leave the configuration in place at shutdown, and register it by server-side apply, which leaves the bundle alone.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		record, err := t.Act(ctx, check.Restart{UntilEnded: true, Proven: true})
		err = cmp.Or(neverBlank(record.Writes, t.Facts().Baseline.Installed), err)
		if rollsOneFreely(t.Start) {
			t.Feed(ctx, "rollout-completes/one", func(context.Context, *check.T) (string, error) { return rolloutFinished, nil })
		}
		return works(t) + " with the old pods gone, no entry or rule was lost, and no bundle was blank", err
	},
}

// rollsOneFreely holds if a restart is a rollout at one replica. Where pods cannot share a node, it may delete them instead.
func rollsOneFreely(snapshot *webhooks.Snapshot) bool {
	isPlaced := func(workload webhooks.Workload) bool { return workload.Placement != webhooks.Placement{} }
	hasMore := func(workload webhooks.Workload) bool { return workload.Replicas != 1 }
	return !slices.ContainsFunc(snapshot.Workloads, isPlaced) && !slices.ContainsFunc(snapshot.Serving(), hasMore)
}

func neverBlank(writes []webhooks.Write, installed webhooks.Entries) error {
	wasInstalled := func(entry webhooks.Entry) bool {
		_, inCluster := entry.Endpoint()
		return inCluster && installed.InUse().Has(entry)
	}
	for _, write := range writes {
		if write.After == nil {
			if slices.ContainsFunc(write.Before.Entries, wasInstalled) {
				return assert.Wanted("the configuration to exist throughout the restart", "%s deleted", write.Ref)
			}
			continue
		}
		for _, entry := range write.After.Entries.Where(wasInstalled) {
			if len(entry.Bundle()) == 0 {
				return assert.Wanted("a caBundle throughout the restart", "that of %s blank", entry)
			}
		}
	}
	return nil
}
