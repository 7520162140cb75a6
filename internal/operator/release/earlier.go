package release

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// EarlierScenario returns one that installs the earlier release by itself, and has no cases. LoadPackage must have taken that release.
func (d Definition) EarlierScenario(ctx context.Context) (*scenario.Scenario, error) {
	earlier := d.earlierAlone()
	earlier.Cases, earlier.PodsFrom, earlier.Waivers = nil, nil, nil
	rendered, err := d.renderEarlier(ctx)
	if err != nil {
		return nil, err
	}
	var written []string
	for _, object := range rendered {
		written = append(written, lists.Map(objects.Containers(object), func(c objects.Container) string { return c.Text("image") })...)
	}
	own := lists.Map(earlier.Images, func(image scenario.Image) string { return image.Name })
	written = slices.DeleteFunc(written, func(image string) bool { return images.StandIn(own, image) != "" })
	// In an upgrade it finds the present release's images on the node too. A published chart must not run today's build.
	shared := lists.Where(d.Scenario.Images, func(image scenario.Image) bool {
		isRun := slices.ContainsFunc(written, func(name string) bool { return images.StandIn([]string{image.Name}, name) != "" })
		return isRun && (earlier.Published == nil || image.Go == "" && image.Dockerfile == "")
	})
	earlier.Images = slices.Concat(earlier.Images, shared)
	return earlier, nil
}
