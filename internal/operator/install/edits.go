package install

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Edits makes the harness's changes to what a release ships, and lists them. The zero value is ready to use.
type Edits struct {
	mutex      sync.Mutex
	names      []string          // of the scenario's images, in order
	references map[string]string // what the cluster calls each
	fromGo     map[string]bool
	values     map[string]string
	shares     Shares
	matched    map[scenario.Patch]bool
	changes    []string
	removed    []string
}

// UseImage has pods that name an image run reference instead.
func (e *Edits) UseImage(image scenario.Image, reference string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.references == nil {
		e.references, e.fromGo = map[string]string{}, map[string]bool{}
	}
	e.names = append(e.names, image.Name)
	e.references[image.Name] = reference
	e.fromGo[image.Name] = image.Go != ""
}

// UseValues has a chart take these values, by their names, over all others.
func (e *Edits) UseValues(values map[string]string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.values = values
}

// Values returns what UseValues was last given.
func (e *Edits) Values() map[string]string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.values
}

// LowerRequests has every container ask for a share of what it requests.
func (e *Edits) LowerRequests(shares Shares) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.shares = shares
}

// ChangesContainers reports whether Apply may change an object that no patch names.
func (e *Edits) ChangesContainers() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return len(e.names)+len(e.shares) > 0
}

// Notef adds a change that was made elsewhere.
func (e *Edits) Notef(format string, args ...any) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.notef(format, args...)
}

func (e *Edits) notef(format string, args ...any) {
	e.changes = lists.With(e.changes, fmt.Sprintf(format, args...))
}

// Changes lists each change once. It leaves out the patches' text, which may hold a secret.
func (e *Edits) Changes() []string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Clone(e.changes)
}

// Removed lists, in order of name, what the patches have taken out.
func (e *Edits) Removed() []string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Clone(e.removed)
}

// Apply returns the objects with the patches and the images in place. Unchanged ones are not copied.
func (e *Edits) Apply(shipped []*unstructured.Unstructured, patches []scenario.Patch) (edited []*unstructured.Unstructured, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, object := range shipped {
		results := []*unstructured.Unstructured{object}
		if matching := e.match(object, patches); len(matching) > 0 {
			if results, err = patch(object, matching); err != nil {
				return nil, Mistake{fmt.Errorf("patch %s %s: %w", object.GetKind(), object.GetName(), err)}
			}
			e.notef("patched %s %s", object.GetKind(), object.GetName())
			e.removed = append(e.removed, removedFrom(object, results)...)
			slices.Sort(e.removed)
			e.removed = slices.Compact(e.removed)
		}
		for _, result := range results { // none, if a patch deleted it
			edited = append(edited, e.withContainers(result))
		}
	}
	return edited, nil
}

// ApplyToText is Apply for a stream of YAML, which stays as it is if nothing changes.
func (e *Edits) ApplyToText(manifests []byte, patches []scenario.Patch) ([]byte, error) {
	shipped, err := objects.Parse(manifests)
	if err != nil {
		return nil, err
	}
	edited, err := e.Apply(shipped, patches)
	if err != nil || slices.Equal(shipped, edited) {
		return manifests, err
	}
	return objects.Format(edited...)
}

// AllMatched names a patch that has not met an object so far.
func (e *Edits) AllMatched(patches []scenario.Patch) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, patch := range patches {
		if !e.matched[patch] {
			return Mistake{fmt.Errorf("the patch for %s matches no rendered object", strings.TrimSpace(patch.Kind+" "+patch.Name))}
		}
	}
	return nil
}

func (e *Edits) match(object *unstructured.Unstructured, patches []scenario.Patch) (matching []scenario.Patch) {
	if e.matched == nil {
		e.matched = map[scenario.Patch]bool{}
	}
	for _, patch := range patches {
		if object.GetKind() == patch.Kind && (patch.Name == "" || object.GetName() == patch.Name) {
			matching, e.matched[patch] = append(matching, patch), true
		}
	}
	return matching
}

func (e *Edits) withContainers(object *unstructured.Unstructured) *unstructured.Unstructured {
	if len(e.names)+len(e.shares) == 0 || len(objects.Containers(object)) == 0 {
		return object
	}
	edited := object.DeepCopy()
	for _, container := range objects.Containers(edited) {
		for _, change := range slices.Concat(e.replaceImage(container), e.shares.lower(container)) {
			e.notef("container %s of %s %s: %s", container.Text("name"), object.GetKind(), object.GetName(), change)
		}
	}
	if reflect.DeepEqual(edited, object) {
		return object
	}
	return edited
}

func (e *Edits) replaceImage(container objects.Container) (changes []string) {
	written, policy := container.Text("image"), container.Text("imagePullPolicy")
	name := images.StandIn(e.names, written)
	reference := e.references[name]
	if reference == "" {
		return nil
	}
	if images.NodeName(reference) != images.NodeName(written) {
		container["image"] = reference
		changes = append(changes, fmt.Sprintf("the image %s in place of %s", reference, written))
	}
	if policy == "" && strings.HasSuffix(images.NodeName(reference), ":latest") {
		policy = string(corev1.PullAlways) // the API server's default
	}
	// A side-loaded image cannot be pulled, and one in a registry must be.
	if pushed := strings.Contains(reference, "@"); !pushed && policy == string(corev1.PullAlways) || pushed && policy == string(corev1.PullNever) {
		container["imagePullPolicy"] = string(corev1.PullIfNotPresent)
		changes = append(changes, "the pull policy IfNotPresent in place of "+policy)
	}
	if e.fromGo[name] {
		changes = append(changes, container.DoWithoutTools()...)
	}
	return changes
}
