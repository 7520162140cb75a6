package admission

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Bypass lets the harness's unchecked requests go past entries and admission policies.
type Bypass struct {
	*observe.Site
	// Planted counts the bypasses so far.
	Planted int

	namespaces *Namespaces
	// unchecked is the client that gets past, once a bypass has been planted. entries are those that have one now.
	unchecked *kube.Client
	entries   webhooks.Entries
}

// Plant has the entries, and all of the operator's admission policies, leave those requests out. After an error nothing of it is left.
func (b *Bypass) Plant(ctx context.Context, entries webhooks.Entries) (faults.Undo, error) {
	policies, err := b.Observer.Policies(ctx)
	if err != nil {
		return nil, err
	}
	return b.PlantOnly(ctx, slices.Concat(entries.Webhooks(), policies.InUse()))
}

// PlantOnly is Plant for just these entries and policies. The entries keep their bypass, whoever would undo it.
func (b *Bypass) PlantOnly(ctx context.Context, wanted webhooks.Entries) (undo faults.Undo, err error) {
	if b.unchecked == nil {
		b.unchecked, err = faults.Unchecked(ctx, b.Client)
	}
	if err != nil {
		return nil, err
	}
	// A stored object may have to be forced out while a check has its own bypass in place.
	b.Planted++
	before := b.entries
	added := wanted.Where(before.Lacks)
	b.entries = slices.Concat(before, added)
	var planting faults.Planting
	planting.Add(func(context.Context) error {
		b.entries = before
		return nil
	}, nil)
	if policies := added.Policies(); len(policies) > 0 {
		planting.Add(faults.BypassPolicies(ctx, b.Client, policies))
	}
	added = added.Webhooks()
	if len(added) > 0 {
		planting.Add(faults.Freeze(ctx, b.Client, added.Holders()))
	}
	for _, entry := range added {
		planting.Add(faults.Bypass(ctx, b.Client, entry))
	}
	planting.Add(nil, faults.AwaitInForce(ctx, b.unchecked, added, b.namespaces.Usual))
	return planting.Finish(ctx)
}
