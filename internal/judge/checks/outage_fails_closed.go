package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/pkg/assert"
)

var outageFailsClosed = &check.Check{
	ID: "outage-fails-closed", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "With zero pods, an invalid object is not admitted.",
	How:        "Scales to zero, waits for the pods to end, and sends an invalid case of each kind.",
	Why:        "With failurePolicy Ignore a dead webhook looks like success. That can be the right choice, but it should be a known one. If you choose Ignore, waive this check, and alert on apiserver_admission_webhook_fail_open_count.",
	InTheField: "A certificate fault goes unseen for months, while objects are stored unchecked or without their defaults.",
	Remedy:     "Use failurePolicy Fail for your own kinds.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		invalid, err := deniedCanaries(ctx, t)
		if err != nil {
			return "", err
		}
		if _, err := t.Act(ctx, check.Stop{}); err != nil {
			return "", err
		}
		t.Feed(ctx, "spares-control-plane", sparesVitalWrites)
		return keepsOut(invalid)(ctx, t)
	},
}

func keepsOut(invalid []*cases.Case) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		_, err := judgeCases(ctx, t, invalid, func(c *cases.Case, answer cases.Answer) error {
			if answer.Verdict == cases.Accepted {
				return assert.Wanted(c.String()+" to be kept out while the webhook is down", "that the object was admitted: the webhook fails open")
			}
			return nil
		})
		return "invalid objects were kept out with no pod running", err
	}
}
