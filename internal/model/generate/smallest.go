package generate

import (
	_ "embed"
	"math"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Name is that of every object that is made from a schema.
const Name = "generated"

//go:embed builtin.yaml
var builtInManifests []byte

var builtIn = sync.OnceValue(func() map[schema.GroupKind]*unstructured.Unstructured {
	var parsed []*unstructured.Unstructured
	if err := yaml.Unmarshal(builtInManifests, &parsed); err != nil {
		panic(err) // the file is part of the program
	}
	byKind := map[schema.GroupKind]*unstructured.Unstructured{}
	for _, object := range parsed {
		byKind[object.GroupVersionKind().GroupKind()] = object
	}
	return byKind
})

// IsHarmless reports whether a built-in kind's smallest object can be stored with no effect on the cluster.
func IsHarmless(kind schema.GroupKind) bool { return builtIn()[kind] != nil }

// Smallest returns the smallest object of a kind that its schema seems to allow.
func Smallest(kind schema.GroupVersionKind, root *Schema) map[string]any {
	object := &unstructured.Unstructured{Object: root.smallest("", 0).(map[string]any)}
	if known := builtIn()[kind.GroupKind()]; known != nil {
		object = known.DeepCopy()
	}
	delete(object.Object, "metadata")
	object.SetGroupVersionKind(kind)
	object.SetName(Name)
	return object.Object
}

// maxNesting ends a type that requires itself, and maxItems a list that must be long.
const (
	maxNesting = 16
	maxItems   = 100
)

// smallest returns a value for a field of a name. It is never a zero value, whose loss could not be seen.
func (s *Schema) smallest(name string, depth int) any {
	switch {
	case s == nil || depth > maxNesting:
		return map[string]any{}
	case len(s.Enum) > 0:
		return s.smallestOfEnum()
	case s.IntOrString:
		return s.smallestIntOrString(name)
	}
	switch s.Type {
	case "string":
		return s.texts(name)[0]
	case "boolean":
		return true
	case "integer", "number":
		return s.smallestNumber()
	case "array":
		items := []any{s.Items.smallest(name, depth+1)}
		for len(items) < min(s.MinItems, maxItems) {
			items = append(items, s.another(items[0], len(items)))
		}
		return items
	}
	return s.smallestObject(name, depth)
}

// smallestOfEnum avoids the default, which would take the place of a value that is lost.
func (s *Schema) smallestOfEnum() any {
	index := slices.IndexFunc(s.Enum, func(value any) bool { return !isZero(value) && !same(value, s.Default) })
	return s.Enum[max(index, 0)]
}

func (s *Schema) smallestIntOrString(name string) any {
	if s.Pattern != "" {
		return s.texts(name, "1Gi", "1")[0]
	}
	return int64(1)
}

func (s *Schema) smallestNumber() any {
	candidates := []float64{1}
	for _, bound := range []*float64{s.Minimum, s.Maximum} {
		if bound != nil {
			candidates = append(candidates, math.Ceil(*bound), math.Ceil(*bound)+1, math.Floor(*bound)-1)
		}
	}
	if s.Type == "number" && s.Minimum != nil && s.Maximum != nil {
		candidates = slices.Insert(candidates, 1, (*s.Minimum+*s.Maximum)/2)
	}
	chosen := candidates[max(slices.IndexFunc(candidates, s.allowsNumber), 0)]
	if chosen == math.Trunc(chosen) {
		return int64(chosen)
	}
	return chosen
}

func (s *Schema) allowsNumber(number float64) bool {
	tooSmall := s.Minimum != nil && (number < *s.Minimum || s.ExclusiveMinimum && number == *s.Minimum)
	tooLarge := s.Maximum != nil && (number > *s.Maximum || s.ExclusiveMaximum && number == *s.Maximum)
	return !tooSmall && !tooLarge
}

func (s *Schema) allowedIntegers(numbers ...int64) []any {
	return asValues(lists.Where(numbers, func(number int64) bool { return s.allowsNumber(float64(number)) }))
}

func (s *Schema) smallestObject(name string, depth int) map[string]any {
	if s.Embedded {
		return map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": sample}}
	}
	object := map[string]any{}
	if values := s.Additional.Schema; values != nil && len(s.Properties) == 0 {
		key := sample
		if values.IntOrString {
			key = "memory" // a list of resources
		}
		object[key] = values.smallest(name, depth+1)
	}
	for _, field := range s.names() {
		if s.needs(field) {
			object[field] = s.Properties[field].smallest(field, depth+1)
		}
	}
	for _, field := range s.names() {
		if len(object) < s.MinProperties && object[field] == nil {
			object[field] = s.Properties[field].smallest(field, depth+1)
		}
	}
	return object
}

// needs reports whether the smallest object has a field. Some are optional only on paper.
func (s *Schema) needs(field string) bool {
	property := s.Properties[field]
	switch {
	case property == nil:
		return false
	case s.requires(field):
		return isZero(property.Default)
	case len(s.OneOf) > 0 && s.OneOf[0].requires(field), len(s.AnyOf) > 0 && s.AnyOf[0].requires(field):
		return true
	}
	isContainer := s.has("terminationMessagePath")
	isPodTemplate := property.child("spec").has("containers")
	return field == "spec" || field == "name" && !s.has("annotations") || field == "image" && isContainer || field == "template" && isPodTemplate
}

// another returns an item that can stand beside the first in a list whose items must differ.
func (s *Schema) another(item any, number int) any {
	fields, isObject := item.(map[string]any)
	if !isObject {
		return s.Items.describing(item).changed(item, number)
	}
	keys := s.ListKeys
	if len(keys) == 0 {
		keys = []string{"name"}
	}
	for _, key := range keys {
		if value, present := fields[key]; present {
			return Path{key}.With(fields, s.Items.child(key).describing(value).changed(value, number))
		}
	}
	return item
}

func (s *Schema) changed(value any, number int) any {
	if len(s.Enum) > 0 {
		index := slices.IndexFunc(s.Enum, func(other any) bool { return same(other, value) })
		return s.Enum[(index+number+len(s.Enum))%len(s.Enum)]
	}
	switch value := value.(type) {
	case string:
		return value + strings.Repeat("b", number)
	case int64:
		return value + int64(number)
	}
	return value
}
