package checks

import (
	"cmp"
	"context"

	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var restartKeepsTrust = &Check{
	ID: "restart-keeps-trust", Level: Required, Effect: Disrupts, Needs: working,
	Holds:      "After a restart, with the old pod fully gone, admission works, and no bundle was ever blank.",
	How:        "Does a rolling restart with a watch on every configuration, and probes on a new connection once the old pods have ended.",
	Why:        "Restarts happen at every node upgrade. What the old pod does last comes after what the new one did first.",
	InTheField: "The departing pod deletes the configuration that its successor has just registered. Start-up registers with an empty bundle and fills it later.",
	Remedy:     "Do not deregister at shutdown; give the configuration an owner instead. Register by server-side apply, which leaves the bundle alone.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		stop, err := probe.Record(ctx, t.Kube, probe.Holders(t.Start.Called()))
		if err != nil {
			return "", err
		}
		after, restartErr := restart(ctx, t, t.Start, true)
		writes, err := stop()
		if err := cmp.Or(neverBlank(writes), restartErr, err); err != nil {
			return "", err
		}
		_, err = t.ProveConnection(ctx, after)
		return "admission works with the old pods gone, and no bundle was blank", err
	},
}

func neverBlank(writes []probe.Write) error {
	for _, write := range writes {
		if write.After == nil {
			return assert.Wanted("the configuration to exist throughout the restart", "%s deleted", write.Ref)
		}
		entries, err := probe.EntriesOf(write.Resource, write.After)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if _, inCluster := entry.Endpoint(); inCluster && len(entry.Bundle()) == 0 {
				return assert.Wanted("a caBundle throughout the restart", "that of %s blank", entry)
			}
		}
	}
	return nil
}
