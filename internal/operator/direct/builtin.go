package direct

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
)

// Defaulted is an object of a built-in kind, as it was sent and as the API server returned it with no webhook called.
type Defaulted struct{ Sent, Returned map[string]any }

// builtIn stands in for code that only the API server has. It gives an object the defaults that one
// of its kind got, and so misses those of the parts that the example lacks. It validates nothing.
type builtIn struct{ example Defaulted }

func (b builtIn) decode(object *unstructured.Unstructured) error {
	fill(object.Object, b.example.Sent, b.example.Returned)
	return throughGoType(object, true)
}

// afterPatch defaults what a mutator has added, as the API server does.
func (b builtIn) afterPatch(object *unstructured.Unstructured) error {
	fill(object.Object, b.example.Sent, b.example.Returned)
	return throughGoType(object, false)
}

func (builtIn) prepare(_, _ *unstructured.Unstructured) {}

func (builtIn) validate(context.Context, *unstructured.Unstructured, *unstructured.Unstructured) field.ErrorList {
	return nil
}

// throughGoType spells an object as the API server would, with empty structs and without empty lists.
func throughGoType(object *unstructured.Unstructured, isStrict bool) error {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return noLine(err)
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, isStrict)
	if runtime.IsStrictDecodingError(err) {
		return noLine(err) // the cluster's types may be newer than ours
	}
	if err != nil {
		return err
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return err
}

// fill adds to a value what returned has beyond sent, wherever the value has nothing of its own.
func fill(value, sent, returned any) any {
	switch own := value.(type) {
	case map[string]any:
		sentFields, _ := sent.(map[string]any)
		returnedFields, _ := returned.(map[string]any)
		for name, returnedField := range returnedFields {
			if own[name] != nil {
				own[name] = fill(own[name], sentFields[name], returnedField)
			} else if sentFields[name] == nil {
				own[name] = runtime.DeepCopyJSONValue(returnedField)
			}
		}
	case []any:
		sentItems, _ := sent.([]any)
		returnedItems, _ := returned.([]any)
		return fillList(own, sentItems, returnedItems)
	}
	return value
}

// fillList treats each item like the example's first. It appends what was appended there, such as the volume of a pod's token.
func fillList(items, sent, returned []any) []any {
	if len(returned) < len(sent) {
		return items
	}
	if len(sent) > 0 {
		for i := range items {
			items[i] = fill(items[i], sent[0], returned[0])
		}
	}
	for _, added := range returned[len(sent):] {
		_, isObject := added.(map[string]any)
		isThere := slices.ContainsFunc(items, func(item any) bool { return reflect.DeepEqual(item, added) })
		if isObject && !isThere {
			items = append(items, runtime.DeepCopyJSONValue(added))
		}
	}
	return items
}
