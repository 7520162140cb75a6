package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/probe"
)

var rolloutNoDrops = &Check{
	ID: "rollout-no-drops", Level: Recommended, Effect: Disrupts, Scales: true, Needs: needsWorking("rollout-completes"),
	Holds:      "At two replicas, no request fails or slips through during a rolling restart.",
	How:        "Sends 10 valid and invalid objects a second until the old pods have ended, and records a timeline.",
	Why:        "The API server goes on sending to a pod for a moment after it is told to stop, and for longer on a kept connection.",
	InTheField: "The process exits at once on SIGTERM. The rollout's settings let all pods go at the same time.",
	Remedy:     "Set maxUnavailable to 0, and go on serving after SIGTERM until requests stop. Put `Connection: close` on every answer: a connection that lies idle when the pod exits can still cost one request, with EOF.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if _, err := scaleTo(ctx, t, 2); err != nil {
			return "", err
		}
		timeline, err := underTraffic(ctx, t, func(start *probe.Snapshot) error {
			_, err := restart(ctx, t, start, true)
			return err
		})
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("none of %d requests failed or slipped through", timeline.Requests), nil
	},
}
