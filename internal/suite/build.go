package suite

import (
	"context"

	"github.com/hookproof/hookproof/internal/builder"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/provenance"
)

// BuildImages makes those of the present release.
func (p *Plan) BuildImages(ctx context.Context, arch string) ([]images.Archive, error) {
	return p.builder.BuildAll(ctx, p.orders.Present, arch, "")
}

// Build writes the plans' images into a folder, for runs on other machines to take with Options.Built.
// It returns their IDs by their names.
func Build(ctx context.Context, plans []*Plan, arch, folder string) (map[string]string, error) {
	var orders []builder.Order
	for _, plan := range plans {
		orders = append(orders, plan.orders.All()...)
	}
	ids, err := plans[0].builder.Save(ctx, orders, arch, folder)
	if err != nil {
		return nil, err
	}
	commit, dirty := provenance.Of(ctx, plans[0].Scenario.File(), folder)
	if dirty {
		commit = ""
	}
	return ids, builder.NoteCommit(folder, commit)
}
