package suite

import (
	"context"

	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// BuildImages makes those of the present release.
func (p *Plan) BuildImages(ctx context.Context, arch string) ([]images.Archive, error) {
	built, err := p.builder.BuildAll(ctx, p.orders.Present, builder.Setting{Arch: arch, Repository: p.repository})
	return builder.Archives(built), err
}

// Build writes the plans' images into a folder, for runs on other machines to take with Options.Built.
// It returns their IDs by their names.
func Build(ctx context.Context, plans []*Plan, arch, folder string) (map[string]string, error) {
	var all []builder.Image
	for _, plan := range plans {
		setting := builder.Setting{Arch: arch, Repository: plan.repository}
		built, err := plan.builder.BuildAll(ctx, plan.orders.All(), setting)
		if err != nil {
			return nil, err
		}
		all = append(all, built...)
	}
	return builder.IDs(all), builder.Save(all, folder)
}
