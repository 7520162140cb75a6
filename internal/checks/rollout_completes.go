package checks

import (
	"context"
)

var rolloutCompletes = &Check{
	ID: "rollout-completes", Level: Required, Effect: Disrupts, Scales: true, Needs: working,
	Holds:      "A rolling restart finishes, at one replica and at two.",
	How:        "Scales, restarts as `kubectl rollout restart` does (under OLM, through the CSV), and waits for healthy new pods.",
	Why:        "A rollout that hangs blocks every upgrade and every change of settings.",
	InTheField: "The new pod needs the lease to turn Ready, and the old pod keeps the lease until the new one is Ready.",
	Remedy:     "Keep the webhook server, the certificate set-up and readiness independent of leader election.",
	Steps:      []Step{{Name: "one", Run: rollsOut(1)}, {Name: "two", Run: rollsOut(2)}},
}

func rollsOut(replicas int32) Body {
	return func(ctx context.Context, t *Trial) (string, error) {
		scaled, err := scaleTo(ctx, t, replicas)
		if err == nil {
			_, err = restart(ctx, t, scaled, false)
		}
		return "the rollout finished", err
	}
}
