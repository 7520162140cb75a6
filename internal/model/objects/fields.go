package objects

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// At returns the value at a path, or nil. It is no copy.
func At(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// TextAt is empty where the value is missing, or is no text.
func TextAt(fields map[string]any, path ...string) string {
	text, _ := At(fields, path...).(string)
	return text
}

// MapAt is nil where the value is missing, or is no map.
func MapAt(fields map[string]any, path ...string) map[string]any {
	found, _ := At(fields, path...).(map[string]any)
	return found
}

// ItemsAt returns the items of a list of maps. An item that is no map is nil.
func ItemsAt(fields map[string]any, path ...string) (items []map[string]any) {
	list, _ := At(fields, path...).([]any)
	for _, value := range list {
		item, _ := value.(map[string]any)
		items = append(items, item)
	}
	return items
}

// Conditions returns those in an object's status, by their types.
func Conditions(object *unstructured.Unstructured) map[string]map[string]any {
	byType := map[string]map[string]any{}
	for _, condition := range ItemsAt(object.Object, "status", "conditions") {
		byType[TextAt(condition, "type")] = condition
	}
	return byType
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Walk visits a value and all below it, in order, with their JSON pointers. It does not go below a value for which visit returns false.
func Walk(pointer string, value any, visit func(pointer string, value any) bool) {
	if !visit(pointer, value) {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			Walk(pointer+"/"+strconv.Itoa(i), item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			Walk(pointer+"/"+pointerEscapes.Replace(key), value[key], visit)
		}
	}
}
