package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rolloutNoDrops = &check.Check{
	ID: "rollout-no-drops", Level: check.Recommended, Effect: check.Disrupts, Needs: needsWorking("rollout-completes"), NeedsWebhook: true,
	Holds:      "At two replicas, each pod answers for 1 s after it is told to stop, and no request fails or slips through during a rolling restart.",
	How:        "Calls each old pod directly from the moment that it is told to stop, on a kept connection and on new ones. It also sends 10 valid and invalid objects a second through the API server until the old pods have ended, and records a timeline.",
	Why:        "The API server goes on sending to a pod for a moment after it is told to stop, and for longer on a kept connection. A server that goes on after SIGTERM until requests stop, with `Connection: close` on each answer, needs no sleep. A connection that lies idle when the pod exits can still cost one request, with EOF. That header on every answer ends this too, at the price of a handshake for each request; see docs/figures.md.",
	InTheField: "The process exits at once on SIGTERM. The rollout's settings let all pods go at the same time.",
	Remedy:     "Give the container a `preStop` sleep of a few seconds, and set maxUnavailable to 0.",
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

const keptConnectionAdvice = "Send `Connection: close` with each answer, so that the API server has no kept connection to a pod when that exits. " +
	"In Go that is `SetKeepAlivesEnabled(false)`."

// droppedNothing judges a rollout under traffic. The pods' own answers come first, since those need no luck.
func droppedNothing(t *check.T, record *check.Record) (string, error) {
	for _, stop := range record.Stops {
		if stop.Failure != "" {
			wanted := fmt.Sprintf("pod %s to answer for %s after it is told to stop", stop.Pod, webhooks.StopGrace)
			return "", unlessPreStopIsMissing(t, assert.Wanted(wanted, "%.2fs after its deletion, %s", stop.After.Seconds(), stop.Failure))
		}
	}
	if err := noRequestFailed(t, record); err != nil {
		if len(record.Stops) > 0 && record.Traffic.OnlyHungUp() {
			return "", remedy.With(err, keptConnectionAdvice)
		}
		return "", err
	}
	if len(record.Stops) == 0 {
		return "", check.NotRun("no pod was seen as it was told to stop")
	}
	for _, stop := range record.Stops {
		if stop.Err != nil {
			return "", fmt.Errorf("pod %s could not be called as it stopped: %w", stop.Pod, stop.Err)
		}
		t.Notef("pod %s answered %s after it was told to stop", stop.Pod, check.Count(stop.Answered, "call", "calls"))
	}
	return fmt.Sprintf("each old pod answered for %s after it was told to stop, and none of %d requests failed or slipped through", webhooks.StopGrace, len(record.Traffic.Requests)), nil
}
