package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/check"
)

var rolloutCompletes = &check.Check{
	ID: "rollout-completes", Level: check.Required, Effect: check.Disrupts, Scales: true, Needs: working,
	Holds:      "A rolling restart finishes, at one replica and at two.",
	How:        "Scales, restarts as `kubectl rollout restart` does (under OLM, through the CSV), and waits for healthy new pods.",
	Why:        "A rollout that hangs blocks every upgrade and every change of settings.",
	InTheField: "The new pod needs the lease to turn Ready, and the old pod keeps the lease until the new one is Ready.",
	Remedy:     "Keep the webhook server, the certificate set-up and readiness independent of leader election.",
	Steps:      []check.Step{{Name: "one", Run: rollsOut(1)}, {Name: "two", Skip: unlessScalable, Run: rollsOut(2)}},
}

func rollsOut(replicas int32) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Scale{Replicas: replicas}); err != nil {
			return "", err
		}
		_, err := t.Act(ctx, check.Restart{})
		return "the rollout finished", err
	}
}
