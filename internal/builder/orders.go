package builder

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Orders are a scenario's images.
type Orders struct {
	Present, Earlier []Order

	uses []use
}

// use is one container of the manifests.
type use struct {
	object  *unstructured.Unstructured
	written string
	standIn string // the scenario's image that takes its place, if any
	command []string
}

// OrdersOf works out by which command the manifests run each Go program.
func OrdersOf(s *scenario.Scenario, manifests []*unstructured.Unstructured) (Orders, error) {
	orders := Orders{uses: usesIn(manifests, s.Images)}
	if s.UpgradeFrom != nil {
		for _, image := range s.UpgradeFrom.Images {
			orders.Earlier = append(orders.Earlier, Order{Image: image})
		}
	}
	for i, image := range s.Images {
		if err := orders.add(image); err != nil {
			return orders, fmt.Errorf("%s: %w", s.Position("images", strconv.Itoa(i)), err)
		}
	}
	// The last one to be loaded would run under that name, and the first be signed off.
	byName := map[string]scenario.Image{}
	for _, order := range orders.All() {
		name := images.NodeName(images.Tagged(order.Name))
		if first, isTaken := byName[name]; isTaken && first != order.Image {
			return orders, fmt.Errorf("%s: two different images have the name %s; give the earlier release's another tag", s.Position("images"), order.Name)
		}
		byName[name] = order.Image
	}
	return orders, nil
}

// CheckNamed refuses a scenario none of whose images the manifests name, in a container or anywhere else.
func CheckNamed(s *scenario.Scenario, manifests []*unstructured.Unstructured) error {
	uses := usesIn(manifests, s.Images)
	if len(s.Images) == 0 || slices.ContainsFunc(uses, func(use use) bool { return use.standIn != "" }) {
		return nil
	}
	text, err := objects.Format(manifests...)
	if err != nil {
		return err
	}
	for _, image := range s.Images {
		// As a whole word, so that controller:latest is not found in another/controller:latest.
		if regexp.MustCompile(`(?m)(^|[^\w./-])` + regexp.QuoteMeta(image.Name) + `($|[^\w./:-])`).Match(text) {
			return nil
		}
	}
	runs := "nothing"
	if len(uses) > 0 {
		runs = uses[0].written
	}
	return fmt.Errorf("%s: the package names none of these images, so none would be tested; it runs %s. Spell `name` as the package does",
		s.Position("images"), runs)
}

// All lists those of both releases.
func (o *Orders) All() []Order { return slices.Concat(o.Present, o.Earlier) }

func (o *Orders) add(image scenario.Image) error {
	if other := o.passedOver(image.Name); other != "" {
		return fmt.Errorf("no container runs %s, so it would not be tested; the manifests name %s", image.Name, other)
	}
	commands := o.commandsOf(image.Name)
	if image.Go == "" || len(commands) == 0 {
		o.Present = append(o.Present, Order{Image: image})
		return nil
	}
	command := commands[0]
	if len(commands) > 1 || objects.IsShell(command) {
		return fmt.Errorf("the manifests run %s from this image, and one from `go` holds a single program; use `dockerfile`", strings.Join(commands, " and "))
	}
	if command == "/"+filepath.Base(image.Go) {
		command = "" // there anyway, and so the image is the same as for manifests that name no command
	}
	o.Present = append(o.Present, Order{Image: image, command: command})
	for i, earlier := range o.Earlier {
		if earlier.Go != "" && images.Repository(earlier.Name) == images.Repository(image.Name) {
			o.Earlier[i].command = command
		}
	}
	return nil
}

func usesIn(manifests []*unstructured.Unstructured, listed []scenario.Image) (uses []use) {
	var names []string
	for _, image := range listed {
		names = append(names, image.Name)
	}
	for _, object := range manifests {
		for _, container := range objects.Containers(object) {
			written := container.Text("image")
			uses = append(uses, use{object, written, images.StandIn(names, written), container.Words("command")})
		}
	}
	return uses
}

// passedOver returns the image that the manifests run in place of one that they never name, as after a new tag.
func (o *Orders) passedOver(image string) (other string) {
	for _, use := range o.uses {
		if use.standIn == image {
			return ""
		}
		if use.standIn == "" && images.NodeName(images.Repository(use.written)) == images.NodeName(images.Repository(image)) {
			other = use.written
		}
	}
	return other
}

// commandsOf goes by what an install waits for or, where that has none of the image, by the DaemonSets.
func (o *Orders) commandsOf(image string) (commands []string) {
	counts := install.RunsAtInstall
	if !slices.ContainsFunc(o.uses, func(use use) bool { return use.standIn == image && counts(use.object) }) {
		counts = func(object *unstructured.Unstructured) bool { return object.GetKind() == "DaemonSet" }
	}
	for _, use := range o.uses {
		if use.standIn == image && len(use.command) > 0 && counts(use.object) && !slices.Contains(commands, use.command[0]) {
			commands = append(commands, use.command[0])
		}
	}
	return commands
}

// Unlisted takes from the engine what the manifests name, the scenario does not, and the node cannot
// pull. A sealed node can pull nothing, so what is lacking there is said before one is started.
func (o *Orders) Unlisted(ctx context.Context, from engine.Engine, sealed bool) (local []Order, err error) {
	for _, use := range o.uses {
		wanted := Order{Image: scenario.Image{Name: use.written, Local: use.written}}
		isOnNode := strings.HasPrefix(use.written, "registry.k8s.io/pause:")
		switch {
		case isOnNode, use.standIn != "", slices.Contains(local, wanted):
		case from.ArchOf(ctx, use.written) == from.Arch:
			if sealed || !images.IsPublished(ctx, use.written) {
				local = append(local, wanted)
			}
		case sealed && install.RunsAtInstall(use.object):
			return nil, fmt.Errorf("%s %s needs the image %s, which %s does not have for %s and a source-built node cannot pull; say under `images` where it comes from, or drop it with a patch",
				use.object.GetKind(), use.object.GetName(), use.written, from.Name, from.Arch)
		}
	}
	return local, nil
}
