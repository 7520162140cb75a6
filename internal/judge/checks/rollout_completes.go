package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
)

var rolloutCompletes = &check.Check{
	ID: "rollout-completes", Level: check.Required, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A rolling restart finishes, at one replica and at two, or with a port of the host at the shipped number if that is more.",
	How:        "Scales, restarts as `kubectl rollout restart` does (under OLM, through the CSV), and waits for healthy new pods. A port of the host that the shipped replicas hold against their successors is a failure. Otherwise a step that needs more nodes skips.",
	Why:        "A rollout that hangs blocks every upgrade and every change of settings.",
	InTheField: "The new pod needs the lease to turn Ready, and the old pod keeps the lease until the new one is Ready. A pod on the host's network waits for its predecessor's port.",
	Remedy:     "Let a new pod turn Ready while the old one still runs, and so without the leader's lease if there is one.",
	Steps:      []check.Step{{Name: "one", Run: rollsOut(1)}, {Name: "two", Skip: unlessScalable, Run: rollsOut(2)}},
}

const rolloutFinished = "the rollout finished"

func rollsOut(asked int32) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		replicas := replicasToRoll(t.Facts(), asked)
		_, err := t.Act(ctx, check.Scale{Replicas: replicas})
		switch {
		case err != nil:
		case replicas == 2 && t.Wanted("rollout-no-drops"):
			_, err = actAndFeed(ctx, t, check.Restart{MustRoll: true, UntilEnded: true}, "rollout-no-drops", droppedNothing)
		default:
			_, err = t.Act(ctx, check.Restart{MustRoll: true})
		}
		return rolloutFinished, err
	}
}

// replicasToRoll is more than two where only the shipped number leaves no node with the port free.
func replicasToRoll(facts check.Facts, replicas int32) int32 {
	if replicas == 1 || facts.First == nil {
		return replicas
	}
	for _, workload := range facts.First.Serving() {
		if workload.Placement.ByPort {
			replicas = max(replicas, workload.Replicas)
		}
	}
	return replicas
}
