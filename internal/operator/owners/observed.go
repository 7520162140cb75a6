package owners

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// observed is an owner whose renewals are the harness's own doing, for an install that it did not make.
type observed struct {
	inSecret
	name string
}

// forExisting returns the owner as it is for an operator that was on the cluster already.
func forExisting(owner Owner) Owner {
	if traits := owner.Traits(); traits.NeedsInstall {
		return observed{name: traits.Name}
	}
	return owner
}

func (o observed) Traits() Traits {
	lacks := lacking("only whoever installed the operator can renew or repair this certificate", webhooks.RenewsOnRequest,
		webhooks.RenewsLeaf, webhooks.RenewsCA, webhooks.RepairsSecret, webhooks.RepairsStoredCA, webhooks.RepairsBundle)
	return Traits{Owner: webhooks.Owner{Name: o.name, HasSecret: true, Lacks: lacks}}
}

func (observed) Renew(context.Context, Env, *webhooks.Backend, bool) (webhooks.Renewal, error) {
	return webhooks.Renewal{}, check.NotRun("the harness did not make this certificate")
}
