package objects

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Documents yields each document of a stream of YAML or JSON, as JSON. It is the loop of kubectl's StreamVisitor.
func Documents(manifests []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifests), 4096)
		for {
			var document runtime.RawExtension
			err := decoder.Decode(&document)
			if err == nil && len(document.Raw) == 0 {
				continue
			}
			if errors.Is(err, io.EOF) || !yield(document.Raw, err) || err != nil {
				return
			}
		}
	}
}

// Parse returns the objects of a stream, with each List replaced by its items.
func Parse(manifests []byte) (parsed []*unstructured.Unstructured, _ error) {
	for document, err := range Documents(manifests) {
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document); err != nil {
			return nil, err
		}
		Flatten(object, func(item *unstructured.Unstructured, _ []string) { parsed = append(parsed, item) })
	}
	return parsed, nil
}

// Flatten visits an object, or in place of a List its items, at any depth. The path leads from the object to the item.
func Flatten(object *unstructured.Unstructured, visit func(item *unstructured.Unstructured, path []string)) {
	field, hasItems := object.Object["items"]
	items, isList := field.([]any)
	itemKind, isNamedList := strings.CutSuffix(object.GetKind(), "List")
	if !isNamedList || !hasItems || !isList && field != nil {
		visit(object, nil)
		return
	}
	for i, content := range items {
		item := &unstructured.Unstructured{}
		item.Object, _ = content.(map[string]any)
		// The API server leaves these out of the items of a PodList and its like.
		if item.GetKind() == "" && item.GetAPIVersion() == "" {
			item.SetKind(itemKind)
			item.SetAPIVersion(object.GetAPIVersion())
		}
		Flatten(item, func(inner *unstructured.Unstructured, path []string) {
			visit(inner, append([]string{"items", strconv.Itoa(i)}, path...))
		})
	}
}

// ForgetCluster takes out of an object that `kubectl get` saved what ties it to that cluster, so that it can be created again.
// The garbage collector would delete an object whose owners are not there. An object that somebody wrote stays as it is.
func ForgetCluster(object *unstructured.Unstructured) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	if metadata["uid"] == nil && metadata["resourceVersion"] == nil && metadata["managedFields"] == nil {
		return
	}
	for _, field := range []string{"uid", "resourceVersion", "managedFields", "generation", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds", "selfLink", "ownerReferences"} {
		delete(metadata, field)
	}
	delete(object.Object, "status")
}

// Format is the reverse of Parse.
func Format(all ...*unstructured.Unstructured) ([]byte, error) {
	var documents [][]byte
	for _, object := range all {
		text, err := sigsyaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		documents = append(documents, text)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// OfKind returns the objects of some kinds.
func OfKind(all []*unstructured.Unstructured, kinds ...string) []*unstructured.Unstructured {
	return lists.Where(all, func(object *unstructured.Unstructured) bool { return slices.Contains(kinds, object.GetKind()) })
}

// As converts an unstructured object to its Go type.
func As[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

// Has reports whether an object of a kind and a name is in a list.
func Has(list []*unstructured.Unstructured, kind, name string) bool {
	return slices.ContainsFunc(list, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kind && object.GetName() == name
	})
}
