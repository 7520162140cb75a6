package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
)

var rolloutNoDrops = &check.Check{
	ID: "rollout-no-drops", Level: check.Recommended, Effect: check.Disrupts, Needs: needsWorking("rollout-completes"),
	Holds:      "At two replicas, no request fails or slips through during a rolling restart.",
	How:        "Sends 10 valid and invalid objects a second until the old pods have ended, and records a timeline. A slow handler gets fewer, and as many times more rollouts, up to five.",
	Why:        "The API server goes on sending to a pod for a moment after it is told to stop, and for longer on a kept connection. A server that goes on after SIGTERM until requests stop, with `Connection: close` on each answer, needs no sleep. A connection that lies idle when the pod exits can still cost one request, with EOF. That header on every answer ends this too, at the price of a handshake for each request; see docs/figures.md.",
	InTheField: "The process exits at once on SIGTERM. The rollout's settings let all pods go at the same time.",
	Remedy:     "Give the container a `preStop` sleep of a few seconds, and set maxUnavailable to 0.",
	Skip:       unlessScalable,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Scale{Replicas: 2}); err != nil {
			return "", err
		}
		requests := 0
		for rollouts := 1; ; rollouts++ {
			record, err := underTraffic(ctx, t, check.Restart{MustRoll: true, UntilEnded: true})
			if err != nil {
				return "", err
			}
			if err := noRequestFailed(t, record); err != nil {
				return "", err
			}
			requests += len(record.Traffic.Requests)
			if rollouts >= rolloutsNeeded(record) {
				return noneDropped(requests, rollouts), nil
			}
		}
	},
}

// rolloutsNeeded makes up for sparse traffic, which can step over the moment at which a pod exits.
func rolloutsNeeded(record *check.Record) int {
	const most = 5
	return min(record.Traffic.Slowdown, most)
}

// droppedNothing judges one rollout that another check has made.
func droppedNothing(t *check.T, record *check.Record) (string, error) {
	if err := noRequestFailed(t, record); err != nil {
		return "", err
	}
	if rolloutsNeeded(record) > 1 {
		return "", check.NotRun("one rollout shows too little of a slow handler")
	}
	return noneDropped(len(record.Traffic.Requests), 1), nil
}

func noneDropped(requests, rollouts int) string {
	return fmt.Sprintf("none of %d requests failed or slipped through, in %s", requests, check.Count(rollouts, "rollout", "rollouts"))
}
