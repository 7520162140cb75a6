package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// removedFrom names an object that patches deleted, or else the parts of it that they took out.
func removedFrom(object *unstructured.Unstructured, patched []*unstructured.Unstructured) []string {
	name := object.GetKind() + " " + object.GetName()
	if object.GetAnnotations()[HookAnnotation] != "" {
		name = "the hook " + name
	}
	if len(patched) == 0 {
		return []string{name}
	}
	kept := partsOf(patched[0])
	gone := lists.Where(partsOf(object), func(part string) bool { return !slices.Contains(kept, part) })
	return lists.Map(gone, func(part string) string { return part + " of " + name })
}

// partsOf names an object's containers, their lifecycle hooks and its webhook entries.
func partsOf(object *unstructured.Unstructured) (parts []string) {
	for _, container := range objects.Containers(object) {
		name := "container " + container.Text("name")
		parts = append(parts, name)
		for _, hook := range []string{"postStart", "preStop"} {
			if objects.At(container, "lifecycle", hook) != nil {
				parts = append(parts, "the "+hook+" hook of "+name)
			}
		}
	}
	entries := objects.ItemsAt(object.Object, "webhooks")
	definitions := objects.ItemsAt(object.Object, "spec", "webhookdefinitions") // of a ClusterServiceVersion
	for _, entry := range slices.Concat(entries, definitions) {
		for _, field := range []string{"name", "generateName"} {
			if name, isSet := entry[field].(string); isSet {
				parts = append(parts, "webhook "+name)
			}
		}
	}
	return parts
}
