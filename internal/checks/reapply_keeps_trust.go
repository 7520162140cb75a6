package checks

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/probe"
)

var reapplyKeepsTrust = &Check{
	ID: "reapply-keeps-trust", Level: Required, Effect: Disrupts, Needs: working,
	Holds:      "Applying the same release again succeeds, with no field conflict, and admission works.",
	How:        "Runs `helm upgrade`, a server-side apply without force, or applies the Subscription again. A pod that stays must still be trusted with the leaf that it had.",
	Why:        "GitOps tools apply all day long.",
	InTheField: "The manifests hold an empty or placeholder caBundle that wipes or fights the injected one. A chart makes a new CA at each render, and the pods keep the old leaf.",
	Remedy:     "Leave fields that are filled at run time out of the manifests. In a chart, keep the existing certificate with `lookup`.",
	Skip:       unlessPath(install.Installs),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := t.Reapply(ctx); err != nil {
			return "", err
		}
		// Judged before any nudge: left alone, such a pod would be refused for a minute or more.
		applied, err := t.Observer.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		if err := oldLeavesTrusted(t.Start, applied); err != nil && leafChanged(t.Start, applied) {
			return "", fmt.Errorf("the re-apply made a new certificate: %w", err)
		}
		_, err = t.AwaitProven(ctx, "admission to work after the re-apply")
		return "the release applied again, and admission works", err
	},
}

func leafChanged(before, after *probe.Snapshot) bool {
	return !slices.EqualFunc(before.Backends, after.Backends, func(a, b *probe.Backend) bool {
		return bytes.Equal(a.Stored(a.Keys.Cert), b.Stored(b.Keys.Cert))
	})
}
