package builder

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Orders are a scenario's images.
type Orders struct {
	Present, Earlier []Order
	// Notes name what an image from Go lacks, and the run can start without.
	Notes []string
	// MissingPreStop is the note on a preStop program, if there is one.
	MissingPreStop string

	uses []use
	// wholeLife is set if the run also upgrades and uninstalls.
	wholeLife bool
}

// use is one container of the manifests.
type use struct {
	object    *unstructured.Unstructured
	container objects.Container
	written   string
	standIn   string // the scenario's image that takes its place, if any
}

func (u use) String() string { return u.object.GetKind() + " " + u.object.GetName() }

func (u use) isHook() bool { return u.object.GetAnnotations()[install.HookAnnotation] != "" }

// needs reports whether the run cannot do without a container.
func (o *Orders) needs(u use) bool {
	if u.isHook() {
		phases := u.object.GetAnnotations()[install.HookAnnotation]
		isLater := strings.Contains(phases, "-upgrade") || strings.Contains(phases, "-delete")
		return o.wholeLife && isLater || install.RunsAtInstall(u.object)
	}
	return install.RunsAtInstall(u.object) || u.object.GetKind() == "Job"
}

// OrdersOf works out by which commands the manifests run each Go program. With wholeLife, the hooks of every phase must be able to run.
func OrdersOf(s *scenario.Scenario, manifests []*unstructured.Unstructured, wholeLife bool) (Orders, error) {
	orders := Orders{uses: usesIn(manifests, s.Images), wholeLife: wholeLife}
	if s.UpgradeFrom != nil {
		orders.Earlier = lists.Map(s.UpgradeFrom.Images, func(image scenario.Image) Order { return Order{Image: image} })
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
		if first, isTaken := byName[name]; isTaken && !reflect.DeepEqual(first, order.Image) {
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
	order := Order{Image: image}
	if image.Go != "" {
		if err := o.findCommands(&order); err != nil {
			return err
		}
	}
	o.Present = append(o.Present, order)
	for i, earlier := range o.Earlier {
		if earlier.Go != "" && image.Go != "" && sameRepository(earlier.Name, image.Name) {
			o.Earlier[i].commands = order.commands
		}
	}
	return nil
}

func usesIn(manifests []*unstructured.Unstructured, listed []scenario.Image) (uses []use) {
	names := lists.Map(listed, func(image scenario.Image) string { return image.Name })
	for _, object := range manifests {
		for _, container := range objects.Containers(object) {
			written := container.Text("image")
			uses = append(uses, use{object, container, written, images.StandIn(names, written)})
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
		if use.standIn == "" && sameRepository(use.written, image) {
			other = use.written
		}
	}
	return other
}

func sameRepository(a, b string) bool {
	return images.NodeName(images.Repository(a)) == images.NodeName(images.Repository(b))
}
