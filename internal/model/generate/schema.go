// Package generate makes objects and their variations from schemas, and compares objects. It sends
// nothing: only an API server can say what is valid. No function changes an object that it is given.
package generate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// Schema is the part of an OpenAPI schema that values are made from. A built-in kind's may contain itself.
type Schema struct {
	Type     string `json:"type"`
	Format   string `json:"format"`
	Pattern  string `json:"pattern"`
	Enum     []any  `json:"enum"`
	Default  any    `json:"default"`
	Nullable bool   `json:"nullable"`

	Minimum          *float64 `json:"minimum"`
	Maximum          *float64 `json:"maximum"`
	ExclusiveMinimum bool     `json:"exclusiveMinimum"`
	ExclusiveMaximum bool     `json:"exclusiveMaximum"`
	MinLength        int      `json:"minLength"`
	MaxLength        *int     `json:"maxLength"`

	Items    *Schema  `json:"items"`
	MinItems int      `json:"minItems"`
	MaxItems *int     `json:"maxItems"`
	ListType string   `json:"x-kubernetes-list-type"`
	ListKeys []string `json:"x-kubernetes-list-map-keys"`

	Properties    map[string]*Schema `json:"properties"`
	Required      []string           `json:"required"`
	MinProperties int                `json:"minProperties"`
	Additional    mapValues          `json:"additionalProperties"`

	IntOrString bool `json:"x-kubernetes-int-or-string"`
	Embedded    bool `json:"x-kubernetes-embedded-resource"`

	Ref   string    `json:"$ref"`
	AllOf []*Schema `json:"allOf"`
	OneOf []*Schema `json:"oneOf"`
	AnyOf []*Schema `json:"anyOf"`

	// isBuiltIn is set for the whole object of a kind that has no CRD.
	isBuiltIn bool
	// embeds has the fields of the Kubernetes type that this is, within a CRD.
	embeds fieldSet
	// status is set for a whole object, whose Properties leave it out.
	status *Schema
}

// mapValues is the schema of a map's values, which may also be written as true or false.
type mapValues struct{ Schema *Schema }

func (m *mapValues) UnmarshalJSON(text []byte) error {
	if !strings.HasPrefix(string(text), "{") {
		return nil
	}
	return json.Unmarshal(text, &m.Schema)
}

var (
	plainText = &Schema{Type: "string"}
	textMap   = &Schema{Type: "object", Additional: mapValues{plainText}}
	// metadata leaves out all that the API server fills in.
	metadata = &Schema{Type: "object", Properties: map[string]*Schema{"labels": textMap, "annotations": textMap}}
)

// FromCRD reads the openAPIV3Schema of one version of a CRD, in any form that can be written as JSON.
func FromCRD(openAPI any) (*Schema, error) {
	text, err := json.Marshal(openAPI)
	if err != nil {
		return nil, err
	}
	root := &Schema{}
	if err := json.Unmarshal(text, root); err != nil {
		return nil, err
	}
	for _, property := range root.Properties {
		property.markEmbedded()
	}
	return root.asRoot(), nil
}

// FromOpenAPI reads the schemas of the kinds in an OpenAPI v3 document, by their names.
func FromOpenAPI(document []byte, version schema.GroupVersion) (map[string]*Schema, error) {
	var parsed struct {
		Components struct {
			Schemas map[string]*struct {
				Schema
				Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
			} `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, fmt.Errorf("read the OpenAPI schema of %s: %w", version, err)
	}
	named := map[string]*Schema{}
	for name, component := range parsed.Components.Schemas {
		target := &component.Schema
		switch {
		case strings.HasSuffix(name, "meta.v1.ObjectMeta"):
			target = metadata
		case strings.HasSuffix(name, ".Quantity"), strings.HasSuffix(name, ".IntOrString"):
			target = &Schema{IntOrString: true}
		}
		named["#/components/schemas/"+name] = target
	}
	kinds := map[string]*Schema{}
	for _, component := range parsed.Components.Schemas {
		component.link(named)
		for _, kind := range component.Kinds {
			if kind.Group == version.Group && kind.Version == version.Version {
				kinds[kind.Kind] = component.asRoot()
				kinds[kind.Kind].isBuiltIn = true
			}
		}
	}
	return kinds, nil
}

// link replaces the references within a schema by their targets, and returns what takes its own place.
func (s *Schema) link(named map[string]*Schema) *Schema {
	switch {
	case s == nil:
		return nil
	case s.Ref != "":
		return named[s.Ref]
	case len(s.AllOf) == 1 && s.AllOf[0].Ref != "": // how a reference gets a description of its own
		return named[s.AllOf[0].Ref]
	}
	for name, property := range s.Properties {
		s.Properties[name] = property.link(named)
	}
	s.Items = s.Items.link(named)
	s.Additional.Schema = s.Additional.Schema.link(named)
	return s
}

// asRoot leaves out what is not the user's to vary.
func (s *Schema) asRoot() *Schema {
	root := *s
	root.Type = "object"
	root.status = s.Properties["status"]
	root.Properties = map[string]*Schema{}
	maps.Copy(root.Properties, s.Properties)
	root.Properties["metadata"] = metadata
	for _, name := range []string{"apiVersion", "kind", "status"} {
		delete(root.Properties, name)
	}
	return &root
}

// child returns the schema one step below, or nil.
func (s *Schema) child(step any) *Schema {
	if s == nil {
		return nil
	}
	name, isName := step.(string)
	if !isName {
		return s.Items
	}
	if property := s.Properties[name]; property != nil {
		return property
	}
	return s.Additional.Schema
}

func (s *Schema) at(path Path) *Schema {
	for _, step := range path {
		s = s.child(step)
	}
	return s
}

func (s *Schema) requires(name string) bool { return s != nil && slices.Contains(s.Required, name) }

func (s *Schema) has(name string) bool { return s != nil && s.Properties[name] != nil }

// HasFields reports whether the value at a path, or each of its items, has fields that the schema names.
func (s *Schema) HasFields(path Path) bool {
	own := s.at(path)
	if own != nil && own.Items != nil {
		own = own.Items
	}
	return own != nil && len(own.Properties) > 0
}

// Allows reports whether an object can have a value at a path: the schema names each field on the way, or leaves their names free.
func (s *Schema) Allows(path Path) bool {
	for _, step := range path {
		if s == nil || len(s.Properties) == 0 && s.child(step) == nil {
			return true
		}
		s = s.child(step)
		if s == nil {
			return false
		}
	}
	return true
}

// HasChoices reports whether the schema lists the values of a field.
func (s *Schema) HasChoices(path Path) bool {
	own := s.at(path)
	return own != nil && len(own.Enum) > 0
}

func (s *Schema) names() []string { return slices.Sorted(maps.Keys(s.Properties)) }

// describing returns s or, where that says nothing of a value, a schema that is read off the value.
func (s *Schema) describing(value any) *Schema {
	if s != nil && (s.Type != "" || s.IntOrString) {
		return s
	}
	switch value.(type) {
	case map[string]any:
		return &Schema{Type: "object"}
	case []any:
		return &Schema{Type: "array"}
	case bool:
		return &Schema{Type: "boolean"}
	case int64:
		return &Schema{Type: "integer"}
	case float64:
		return &Schema{Type: "number"}
	}
	return plainText
}

// Fields lists those that the schema names. A type that contains itself is entered once.
func (s *Schema) Fields() (fields []Path) {
	var visit func(s *Schema, path Path, above []*Schema)
	visit = func(s *Schema, path Path, above []*Schema) {
		if s == nil || slices.Contains(above, s) {
			return
		}
		above = append(above, s)
		for _, name := range s.names() {
			fields = append(fields, path.Child(name))
			visit(s.Properties[name], path.Child(name), above)
		}
		visit(s.Items, path.Child(0), above)
		visit(s.Additional.Schema, path.Child(anyKey), above)
	}
	visit(s, nil, nil)
	return fields
}

// anyKey stands for each key of a map.
const anyKey = "*"

// FieldAt is Path.Field, and is also the same for each key of a map.
func (s *Schema) FieldAt(path Path) string {
	general := slices.Clone(path)
	for i, step := range path {
		if name, isName := step.(string); isName && s != nil && !s.has(name) && s.Additional.Schema != nil {
			general[i] = anyKey
		}
		s = s.child(step)
	}
	return general.Field()
}
