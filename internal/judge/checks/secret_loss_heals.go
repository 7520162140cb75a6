package checks

import (
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

const remakeSecret = "Watch the Secret, and make it again when it is missing."

var secretLossHeals = &check.Check{
	ID: "secret-loss-heals", Level: check.Recommended, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "A deleted Secret comes back, and a restarted pod serves it.",
	How:        "Deletes the Secret, waits for a valid one, and restarts the pods.",
	Why:        "A running pod serves from memory, so the loss shows only at the next restart, perhaps weeks later.",
	InTheField: "A prune or a clean-up job removes the Secret, and the operator only ever updates it, or makes it only at start-up.",
	Remedy:     remakeSecret,
	Skip:       unless(webhooks.RepairsSecret),
	Run: healsSecret(webhooks.RepairsSecret, remakeSecret, func(backend *webhooks.Backend) (check.Fault, error) {
		return check.DeletedSecret{Backend: backend}, nil
	}),
}
