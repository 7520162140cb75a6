package objects

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Container is one container of a manifest, as a part of it: a change here changes the manifest.
type Container map[string]any

// Text returns a field such as name or image.
func (c Container) Text(field string) string { return TextAt(c, field) }

// Words returns command or args.
func (c Container) Words(field string) []string {
	words, _, _ := unstructured.NestedStringSlice(c, field)
	return words
}

// PodSpecs finds them at any depth, and so in a CronJob or a ClusterServiceVersion too.
func PodSpecs(object *unstructured.Unstructured) (specs []map[string]any) {
	eachPodSpec(object, func(_ string, spec map[string]any) { specs = append(specs, spec) })
	return specs
}

// eachPodSpec gives each one's JSON pointer too.
func eachPodSpec(object *unstructured.Unstructured, visit func(pointer string, spec map[string]any)) {
	if object.GetKind() == "CustomResourceDefinition" {
		return
	}
	Walk("", object.Object, func(pointer string, value any) bool {
		spec, _ := value.(map[string]any)
		_, isPod := spec["containers"].([]any)
		if isPod {
			visit(pointer, spec)
		}
		return !isPod
	})
}

// Place is a container, and where in its object it is.
type Place struct {
	Container Container
	Pointer   string
	IsInit    bool
}

// ContainerPlaces lists the containers of all the object's pods, init containers included.
func ContainerPlaces(object *unstructured.Unstructured) (places []Place) {
	eachPodSpec(object, func(pointer string, spec map[string]any) {
		for _, field := range []string{"initContainers", "containers"} {
			for i, container := range ItemsAt(spec, field) {
				if TextAt(container, "image") != "" {
					places = append(places, Place{container, fmt.Sprintf("%s/%s/%d", pointer, field, i), field == "initContainers"})
				}
			}
		}
	})
	return places
}

// Containers is ContainerPlaces without the places.
func Containers(object *unstructured.Unstructured) []Container {
	return lists.Map(ContainerPlaces(object), func(place Place) Container { return place.Container })
}
