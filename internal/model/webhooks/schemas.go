package webhooks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Schemas has, by CRD and version, what a schema asks of an object.
type Schemas map[string]map[string]any

// Add keeps a schema without its descriptions, and in one form however it was written.
func (s Schemas) Add(crd, version string, schema map[string]any) {
	if s[crd] == nil {
		s[crd] = map[string]any{}
	}
	s[crd][version] = essence(schema)
}

// Digests gives the schemas as a report has them. The result is never nil.
func (s Schemas) Digests() map[string]map[string]string {
	digests := map[string]map[string]string{}
	for crd, versions := range s {
		digests[crd] = map[string]string{}
		for version, schema := range versions {
			digests[crd][version] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(asJSON(schema))))
		}
	}
	return digests
}

// SchemasOfDigests lets each digest of a report stand for its schema.
func SchemasOfDigests(digests map[string]map[string]string) Schemas {
	schemas := Schemas{}
	for crd, versions := range digests {
		schemas[crd] = map[string]any{}
		for version, digest := range versions {
			schemas[crd][version] = digest
		}
	}
	return schemas
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// essence takes a schema or a list of schemas. It goes by keywords, since a field or a default may be called description too.
func essence(schema any) any {
	if list, isList := schema.([]any); isList {
		kept := make([]any, len(list))
		for i, item := range list {
			kept[i] = essence(item)
		}
		return kept
	}
	keywords, isSchema := schema.(map[string]any)
	if !isSchema {
		return schema
	}
	kept := map[string]any{}
	for keyword, value := range keywords {
		if saysNothing(keyword, value) {
			continue
		}
		switch keyword {
		case "items", "additionalProperties", "not", "allOf", "anyOf", "oneOf":
			value = essence(value)
		case "properties":
			value = essenceOfEach(value)
		case "required", "enum":
			value = inOrder(value)
		}
		kept[keyword] = value
	}
	return kept
}

// saysNothing holds for documentation, and for a value that equals leaving the keyword out.
func saysNothing(keyword string, value any) bool {
	switch keyword {
	case "description", "title", "example", "externalDocs":
		return true
	case "default", "items", "additionalProperties", "not":
		return value == nil
	}
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == false
}

func essenceOfEach(properties any) map[string]any {
	written, _ := properties.(map[string]any)
	kept := map[string]any{}
	for name, schema := range written {
		kept[name] = essence(schema)
	}
	return kept
}

func inOrder(list any) []string {
	items, _ := list.([]any)
	ordered := sets.New[string]()
	for _, item := range items {
		ordered.Insert(asJSON(item))
	}
	return sets.List(ordered)
}

// firstDifference returns the path, with a dot before each key, at which two values first differ.
func firstDifference(a, b any) (path string, differ bool) {
	fieldsOfA, aIsMap := a.(map[string]any)
	fieldsOfB, bIsMap := b.(map[string]any)
	if !aIsMap || !bIsMap {
		return "", asJSON(a) != asJSON(b)
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(fieldsOfA)), maps.Keys(fieldsOfB))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if below, differ := firstDifference(fieldsOfA[key], fieldsOfB[key]); differ {
			return "." + key + below, true
		}
	}
	return "", false
}
