package owners

import (
	"context"

	"github.com/hookproof/hookproof/internal/probe"
)

// observed is an owner whose renewals are the harness's own doing, for an install that it did not make.
type observed struct{ inSecret }

// ForExisting returns the owner as it is for an operator that was on the cluster already.
func ForExisting(owner Owner) Owner {
	if owner.Traits().NeedsInstall {
		return observed{}
	}
	return owner
}

func (observed) Traits() Traits {
	return Traits{Lacks: lacking("only whoever installed the operator can renew or repair this certificate",
		RenewsOnRequest, RenewsLeaf, RenewsCA, RepairsSecret, RepairsStoredCA, RepairsBundle)}
}

func (observed) Renew(context.Context, Env, *probe.Backend, bool) (Renewal, error) {
	return Renewal{}, NoTrigger("the harness did not make this certificate")
}
