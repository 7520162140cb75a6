package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var rendersStably = &check.Check{
	ID: "renders-stably", Level: check.Recommended, Effect: check.Disrupts, Revision: 2, Needs: needsWorking("reapply-keeps-trust"), NeedsWebhook: true,
	Holds:      "Two renders with no cluster give the same certificates and bundles, and admission works after such a render is applied over the release.",
	How:        "Renders as Argo CD and `helm template` do: `lookup` finds nothing, and each is a first install. It compares the webhooks' Secrets and every caBundle. Then it applies a render, and runs the hooks of both installs and upgrades.",
	Why:        "Argo CD renders anew at each sync. A certificate that differs each time is always out of sync, and each sync breaks trust until the pods follow.",
	InTheField: "A template calls genCA, and keeps the result only through `lookup`.",
	Remedy:     "Have something on the cluster make the certificate: the operator, a hook Job that keeps an existing one, or cert-manager.",
	Skip:       unlessChart,
	Steps: []check.Step{
		{Name: "same", Run: rendersTheSame},
		{Name: "applied", Run: func(ctx context.Context, t *check.T) (string, error) {
			err := applyAgain(ctx, t, check.Sync, "the sync")
			return "a render was applied over the release, and " + works(t), err
		}},
	},
}

func rendersTheSame(ctx context.Context, t *check.T) (string, error) {
	first, err := t.Extras().Render(ctx)
	if err != nil {
		return "", err
	}
	second, err := t.Extras().Render(ctx)
	if err != nil {
		return "", err
	}
	err = webhooks.RendersTheSame(first, second, t.Start.SecretRefs())
	return "two renders gave the same certificates and bundles", err
}
