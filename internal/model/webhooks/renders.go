package webhooks

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// RendersTheSame holds if two renders have the same certificates in some Secrets, and the same bundles.
func RendersTheSame(first, second []*unstructured.Unstructured, secrets []objects.Ref) error {
	for _, ref := range secrets {
		before, after := RenderedSecret(first, ref.Name), RenderedSecret(second, ref.Name)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if bytes.Contains(before[key], []byte("-----BEGIN")) && !bytes.Equal(before[key], after[key]) {
				return assert.Wanted("the same certificates from two renders", "another %s in the Secret %s each time", key, ref.Name)
			}
		}
	}
	before, beforeErr := EntriesOf(first...)
	after, afterErr := EntriesOf(second...)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return fmt.Errorf("read the render: %w", err)
	}
	for _, entry := range before {
		if again, _ := after.Find(entry); !bytes.Equal(entry.Bundle(), again.Bundle()) {
			return assert.Wanted("the same caBundle from two renders", "another for %s each time", entry)
		}
	}
	return nil
}

// RenderedSecret returns a Secret's values, or none if it is not among the objects.
func RenderedSecret(rendered []*unstructured.Unstructured, name string) map[string][]byte {
	values := map[string][]byte{}
	for _, object := range rendered {
		if object.GetKind() != "Secret" || object.GetName() != name {
			continue
		}
		encoded, _, _ := unstructured.NestedStringMap(object.Object, "data")
		for key, value := range encoded {
			values[key], _ = base64.StdEncoding.DecodeString(value) // a malformed one is for the install to find
		}
		plain, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
		for key, value := range plain {
			values[key] = []byte(value)
		}
	}
	return values
}
