package owners

import (
	"context"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// installer is a hook Job or a chart template, which runs only when the release is applied.
type installer struct{ inSecret }

func newInstaller(scenario.Certificates) (Owner, error) { return installer{}, nil }

func (installer) Traits() Traits {
	return Traits{MakesCA: true, NeedsInstall: true, Lacks: lacking("nothing renews or repairs this certificate between installs",
		RenewsLeaf, RenewsCA, RepairsSecret, RepairsStoredCA, RepairsBundle)}
}

// Renew does what the operator's users would have to.
func (installer) Renew(ctx context.Context, env Env, backend *probe.Backend, _ bool) (Renewal, error) {
	if err := env.Kube.Delete(ctx, backend.SecretRef()); err != nil {
		return Renewal{}, err
	}
	if err := env.Path.Reapply(ctx, env.Kube); err != nil {
		return Renewal{}, install.Blame("the release to apply again without its Secret", err)
	}
	return Renewal{}, env.Restart(ctx)
}
