package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
)

var secretLossHeals = &Check{
	ID: "secret-loss-heals", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "A deleted Secret comes back, and a restarted pod serves it.",
	How:        "Deletes the Secret, waits for a valid one, and restarts the pods.",
	Why:        "A running pod serves from memory, so the loss shows only at the next restart, perhaps weeks later.",
	InTheField: "A prune or a clean-up job removes the Secret, and the operator only ever updates it, or makes it only at start-up.",
	Remedy:     "Watch the Secret, and make it again when it is missing.",
	Skip:       unless(owners.RepairsSecret),
	Run: healsSecret(func(ctx context.Context, t *Trial, backend *probe.Backend) error {
		return t.Kube.Delete(ctx, backend.SecretRef())
	}),
}
