package owners

import (
	"context"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// installer is a hook Job or a chart template, which runs only when the release is applied.
type installer struct{ inSecret }

func (installer) Traits() Traits {
	lacks := lacking("nothing renews or repairs this certificate between installs",
		webhooks.RenewsLeaf, webhooks.RenewsCA, webhooks.RepairsSecret, webhooks.RepairsStoredCA, webhooks.RepairsBundle)
	return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerInstaller, HasSecret: true, MakesCA: true, Lacks: lacks}, NeedsInstall: true}
}

// Renew does what the operator's users would have to.
func (installer) Renew(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) (webhooks.Renewal, error) {
	if err := env.Kube.Delete(ctx, backend.SecretRef()); err != nil {
		return webhooks.Renewal{}, err
	}
	if err := env.Path.Reapply(ctx, env.Kube); err != nil {
		return webhooks.Renewal{}, install.Blame("the release to apply again without its Secret", err)
	}
	return webhooks.Renewal{}, env.Restart(ctx)
}
