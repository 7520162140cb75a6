package admission

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Bypass lets the harness's unchecked requests go past entries.
type Bypass struct {
	*observe.Site
	// Planted counts the bypasses so far.
	Planted int

	namespaces *Namespaces
	// unchecked is the client that gets past, once a bypass has been planted. entries are those that have one now.
	unchecked *kube.Client
	entries   webhooks.Entries
}

// Plant has the entries leave those requests out, whoever would undo that. After an error nothing of it is left.
func (b *Bypass) Plant(ctx context.Context, wanted webhooks.Entries) (undo faults.Undo, err error) {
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
	if len(added) > 0 {
		planting.Add(faults.Freeze(ctx, b.Client, added.Holders()))
	}
	for _, entry := range added {
		planting.Add(faults.Bypass(ctx, b.Client, entry))
	}
	planting.Add(nil, faults.AwaitInForce(ctx, b.unchecked, added, b.namespaces.Usual))
	return planting.Finish(ctx)
}
