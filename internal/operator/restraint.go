package operator

import (
	"context"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
)

// restraint keeps a run on somebody else's cluster from failing requests that are not its own.
type restraint struct {
	// applies is set on such a cluster, unless its owner gave --disrupt.
	applies bool
	// reason says why nothing may be disturbed, or is empty.
	reason string
}

// newRestraint allows nothing until the entries are known.
func newRestraint(cluster Cluster, isExisting bool) restraint {
	switch {
	case !cluster.Guest || cluster.Disrupt:
		return restraint{}
	case isExisting:
		return restraint{applies: true, reason: "the operator was there already"}
	}
	return restraint{applies: true, reason: "it is not known whose requests the webhooks see"}
}

func (o *Operator) isRestrained() bool { return o.restraint.reason != "" }

// Restraint says why the operator may not be disturbed as it is now, or nothing. One that the run has
// installed may be, if its entries are only for kinds that came with it.
func (o *Operator) Restraint(ctx context.Context) (string, error) {
	if !o.restraint.applies || o.definition.Existing() || o.state < unsettled {
		return o.restraint.reason, nil
	}
	entries, err := o.observer.Entries(ctx)
	if err != nil {
		return "", err
	}
	crds, err := o.observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return "", err
	}
	o.restraint.reason = entries.BeyondKinds(crds)
	return o.restraint.reason, nil
}

// mayDisturb returns nil if a request of somebody else's cannot fail for it, or --disrupt allows that.
func (o *Operator) mayDisturb(ctx context.Context) error {
	reason, err := o.Restraint(ctx)
	if err != nil || reason == "" {
		return err
	}
	return check.NotRun("it needs --disrupt, since " + reason)
}

// mayTouch reports whether the run may make writes that fail no request, such as a pod's annotation.
func (o *Operator) mayTouch() bool { return !o.restraint.applies || !o.definition.Existing() }
