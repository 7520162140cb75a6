package admission

import (
	"context"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe"
)

// Restraint keeps a run on somebody else's cluster from failing requests that are not its own. The zero value allows everything.
type Restraint struct {
	applies, isExisting bool
	// Reason says why nothing may be disturbed, or is empty.
	Reason string
}

// NewRestraint is for somebody else's cluster, with no --disrupt. It allows nothing until the entries are known.
func NewRestraint(isExisting bool) *Restraint {
	if isExisting {
		return &Restraint{applies: true, isExisting: true, Reason: "the operator was there already"}
	}
	return &Restraint{applies: true, Reason: "it is not known whose requests the webhooks see"}
}

// Holds reports whether the operator may not be disturbed.
func (r *Restraint) Holds() bool { return r.Reason != "" }

// MayTouch reports whether the run may make writes that fail no request, such as a pod's annotation.
func (r *Restraint) MayTouch() bool { return !r.isExisting }

// MaySearch reports whether objects may be sent in bulk. Whatever their kind, a handler that they crash or flood is on somebody's cluster.
func (r *Restraint) MaySearch() bool { return !r.applies }

// CannotStore says why no generated object may be stored, or nothing.
func (r *Restraint) CannotStore() string {
	if !r.applies {
		return ""
	}
	return "storing an object wakes the operator, so on somebody else's cluster it needs --disrupt"
}

// Review lets an operator that the run has installed be disturbed, if its entries are only for kinds that came with it.
func (r *Restraint) Review(ctx context.Context, observer *observe.Observer) error {
	if !r.applies || r.isExisting {
		return nil
	}
	entries, err := observer.Entries(ctx)
	if err != nil {
		return err
	}
	crds, err := observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return err
	}
	r.Reason = entries.BeyondKinds(crds)
	return nil
}
