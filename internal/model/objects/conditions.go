package objects

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Conditions returns those in an object's status, by their types.
func Conditions(object *unstructured.Unstructured) map[string]map[string]any {
	list, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	byType := map[string]map[string]any{}
	for _, item := range list {
		condition, _ := item.(map[string]any)
		kind, _ := condition["type"].(string)
		byType[kind] = condition
	}
	return byType
}
