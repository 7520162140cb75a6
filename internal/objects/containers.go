package objects

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Container is one container of a manifest, as a part of it: a change here changes the manifest.
type Container map[string]any

// Text returns a field such as name or image.
func (c Container) Text(field string) string {
	text, _ := c[field].(string)
	return text
}

// Words returns command or args.
func (c Container) Words(field string) []string {
	words, _, _ := unstructured.NestedStringSlice(c, field)
	return words
}

// PodSpecs finds them at any depth, and so in a CronJob or a ClusterServiceVersion too.
func PodSpecs(object *unstructured.Unstructured) (specs []map[string]any) {
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			if _, isPod := value["containers"].([]any); isPod {
				specs = append(specs, value)
				return
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(value[key])
			}
		}
	}
	if object.GetKind() != "CustomResourceDefinition" {
		walk(object.Object)
	}
	return specs
}

// Containers lists those of all the object's pods, init containers included.
func Containers(object *unstructured.Unstructured) (containers []Container) {
	for _, spec := range PodSpecs(object) {
		for _, field := range []string{"initContainers", "containers"} {
			list, _ := spec[field].([]any)
			for _, item := range list {
				if container, _ := item.(map[string]any); Container(container).Text("image") != "" {
					containers = append(containers, container)
				}
			}
		}
	}
	return containers
}

// IsShell reports whether a container's command is one that only a full image has.
func IsShell(command string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash", "env", "tini", "dumb-init"}, filepath.Base(command)) || strings.HasSuffix(command, ".sh")
}
