package suite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// planImages works out by which command the manifests run each Go program.
func (p *Plan) planImages() error {
	if p.Scenario.UpgradeFrom != nil {
		for _, image := range p.Scenario.UpgradeFrom.Images {
			p.earlierOrders = append(p.earlierOrders, order{Image: image})
		}
	}
	uses := p.imageUses()
	for i, image := range p.Scenario.Images {
		if other := passedOver(uses, image.Name); other != "" {
			return fmt.Errorf("%s: no container runs %s, so it would not be tested; the manifests name %s", p.Scenario.Position("images", strconv.Itoa(i)), image.Name, other)
		}
		commands := commandsOf(uses, image.Name)
		if image.Go == "" || len(commands) == 0 {
			p.orders = append(p.orders, order{Image: image})
			continue
		}
		if len(commands) > 1 || objects.IsShell(commands[0]) {
			return fmt.Errorf("%s: the manifests run %s from this image, and one from `go` holds a single program; use `dockerfile`",
				p.Scenario.Position("images", strconv.Itoa(i)), strings.Join(commands, " and "))
		}
		if commands[0] == "/"+filepath.Base(image.Go) {
			commands[0] = "" // there anyway, and so the image is the same as for manifests that name no command
		}
		p.orders = append(p.orders, order{Image: image, command: commands[0]})
		for j, earlier := range p.earlierOrders {
			if earlier.Go != "" && images.Repository(earlier.Name) == images.Repository(image.Name) {
				p.earlierOrders[j].command = commands[0]
			}
		}
	}
	return nil
}

// imageUse is one container of the manifests.
type imageUse struct {
	object  *unstructured.Unstructured
	written string
	standIn string // the scenario's image that takes its place, if any
	command []string
}

func (p *Plan) imageUses() (uses []imageUse) {
	var names []string
	for _, image := range p.Scenario.Images {
		names = append(names, image.Name)
	}
	for _, object := range slices.Concat(p.Prerequisites, p.shipped) {
		for _, container := range objects.Containers(object) {
			written := container.Text("image")
			uses = append(uses, imageUse{object, written, images.StandIn(names, written), container.Words("command")})
		}
	}
	return uses
}

// passedOver returns the image that the manifests run in place of one that they never name, as after a new tag.
func passedOver(uses []imageUse, image string) (other string) {
	for _, use := range uses {
		if use.standIn == image {
			return ""
		} else if use.standIn == "" && images.NodeName(images.Repository(use.written)) == images.NodeName(images.Repository(image)) {
			other = use.written
		}
	}
	return other
}

func commandsOf(uses []imageUse, image string) (commands []string) {
	for _, use := range uses {
		if use.standIn == image && len(use.command) > 0 && install.RunsAtInstall(use.object) && !slices.Contains(commands, use.command[0]) {
			commands = append(commands, use.command[0])
		}
	}
	return commands
}

// unlistedImages takes from the engine what the manifests name and the scenario does not. A sealed
// node cannot pull the rest, which is said before one is started.
func (r *Run) unlistedImages() (local []order, err error) {
	if r.platform.provider.Source != images.SourceBuilt {
		return nil, nil
	}
	for _, use := range r.plan.imageUses() {
		switch wanted := (order{Image: scenario.Image{Name: use.written, Local: use.written}}); {
		case slices.Contains(local, wanted), use.standIn != "", strings.HasPrefix(use.written, "registry.k8s.io/pause:"): // the node has that
		case r.platform.engine.HasImage(r.ctx, use.written):
			local = append(local, wanted)
		case install.RunsAtInstall(use.object):
			return nil, fmt.Errorf("%s %s needs the image %s, which %s does not have and a source-built node cannot pull; say under `images` where it comes from, or drop it with a patch",
				use.object.GetKind(), use.object.GetName(), use.written, r.platform.engine.Name)
		}
	}
	return local, nil
}

// buildImages notes their IDs in the report.
func (r *Run) buildImages(ctx context.Context, unlisted []order) (built []images.Archive, err error) {
	build := func(orders []order, kept string) (map[string]string, error) {
		archives, err := r.plan.workshop.buildAll(ctx, orders, r.platform.Arch, kept)
		ids := map[string]string{}
		for i, archive := range archives {
			built, ids[orders[i].Name] = append(built, archive), archive.IDs[images.Tagged(orders[i].Name)]
		}
		return ids, err
	}
	tested := &r.report.Tested
	if tested.Images, err = build(r.plan.orders, r.plan.options.Built); err != nil {
		return nil, err
	}
	if _, err := build(unlisted, ""); err != nil { // these are noted with the pulled ones
		return nil, err
	}
	tested.EarlierImages, err = build(r.plan.earlierOrders, r.plan.options.Built)
	return built, err
}

func (r *Run) deliverImages(ctx context.Context, built []images.Archive, unlisted []order) error {
	for _, archive := range built {
		if err := r.platform.Images.Deliver(ctx, archive); err != nil {
			return err
		}
	}
	for _, delivered := range slices.Concat(r.plan.orders, unlisted, r.plan.earlierOrders) {
		r.plan.Edits.UseImage(delivered.Name, r.platform.Images.Reference(images.Tagged(delivered.Name)))
	}
	return nil
}
