package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/check"
)

var rolloutNoDrops = &check.Check{
	ID: "rollout-no-drops", Level: check.Recommended, Effect: check.Disrupts, Scales: true, Needs: needsWorking("rollout-completes"),
	Holds:      "At two replicas, no request fails or slips through during a rolling restart.",
	How:        "Sends 10 valid and invalid objects a second, or fewer to a slow handler, until the old pods have ended, and records a timeline.",
	Why:        "The API server goes on sending to a pod for a moment after it is told to stop, and for longer on a kept connection.",
	InTheField: "The process exits at once on SIGTERM. The rollout's settings let all pods go at the same time.",
	Remedy:     "Set maxUnavailable to 0, and go on serving after SIGTERM until requests stop. From then on, put `Connection: close` on each answer. A connection that lies idle when the pod exits can still cost one request, with EOF. That header on every answer ends this too, at the price of a handshake for each request; see docs/figures.md.",
	Skip:       unlessScalable,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Scale{Replicas: 2}); err != nil {
			return "", err
		}
		record, err := underTraffic(ctx, t, check.Restart{MustRoll: true, UntilEnded: true})
		if err != nil {
			return "", err
		}
		return droppedNothing(t, record)
	},
}

func droppedNothing(_ *check.T, record *check.Record) (string, error) {
	return fmt.Sprintf("none of %d requests failed or slipped through", len(record.Traffic.Requests)), record.NoRequestFailed()
}
