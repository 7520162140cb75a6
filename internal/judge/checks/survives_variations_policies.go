package checks

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// closePolicies brings out the errors of the validating policies that fail open, until it is undone.
func (b *breakages) closePolicies(ctx context.Context) (undo func(context.Context) error, err error) {
	open := b.t.Start.Policies.InUse().Where(webhooks.Entry.FailsOpen)
	for _, policy := range open.OfType(webhooks.Mutating).Distinct() {
		b.t.Notef("%s has failurePolicy Ignore, so an expression of it that fails to evaluate cannot be seen", policy)
	}
	b.closed = open.OfType(webhooks.Validating)
	if len(b.closed) == 0 {
		return func(context.Context) error { return nil }, nil
	}
	return b.t.Plant(ctx, check.ClosedPolicies{Policies: b.closed})
}

// hiddenErrors sends again what a policy that fails open has let through.
func (b *breakages) hiddenErrors(ctx context.Context, specimen *explore.Specimen) (again []*explore.Trial, err error) {
	if !slices.ContainsFunc(specimen.Entries, b.closed.Has) {
		return nil, nil
	}
	for _, trial := range slices.Concat(specimen.Valid, specimen.Variations) {
		if trial.Accepted() {
			again = append(again, &explore.Trial{Case: trial.Case, Parent: trial.Parent, Edit: trial.Edit})
		}
	}
	err = explore.Send(ctx, b.t, again)
	return slices.DeleteFunc(again, func(trial *explore.Trial) bool { return !trial.ByPolicy }), err
}
