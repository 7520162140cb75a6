package inventory

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Definition is a CRD. It is read in place, since its schemas can run to a megabyte.
type Definition struct {
	Object     *unstructured.Unstructured
	Resource   schema.GroupResource
	Kind       string
	Namespaced bool
	Converts   bool // by a webhook
	Versions   []Version
}

// Version is one of a CRD's.
type Version struct {
	Name            string
	Served, Storage bool
	Subresources    []string
	// Schema is nil if it has none.
	Schema map[string]any
}

// DefinitionOf reads a CRD.
func DefinitionOf(crd *unstructured.Unstructured) *Definition {
	text := func(path ...string) string { return objects.TextAt(crd.Object, path...) }
	plural, group, _ := strings.Cut(crd.GetName(), ".")
	definition := &Definition{
		Object: crd, Resource: schema.GroupResource{Group: group, Resource: plural}, Kind: text("spec", "names", "kind"),
		Namespaced: text("spec", "scope") != "Cluster", Converts: text("spec", "conversion", "strategy") == "Webhook",
	}
	for _, fields := range objects.ItemsAt(crd.Object, "spec", "versions") {
		version := Version{Name: objects.TextAt(fields, "name"), Served: fields["served"] == true, Storage: fields["storage"] == true}
		version.Schema = objects.MapAt(fields, "schema", "openAPIV3Schema")
		version.Subresources = lists.Where([]string{"status", "scale"}, func(name string) bool { return objects.At(fields, "subresources", name) != nil })
		definition.Versions = append(definition.Versions, version)
	}
	return definition
}

// DefinitionsIn reads the CRDs among some objects.
func DefinitionsIn(all []*unstructured.Unstructured) []*Definition {
	return lists.Map(objects.OfKind(all, "CustomResourceDefinition"), DefinitionOf)
}

// DefinedGroups lists the API group of each CRD among the objects.
func DefinedGroups(all []*unstructured.Unstructured) []string {
	return lists.Map(DefinitionsIn(all), func(definition *Definition) string { return definition.Resource.Group })
}

// Served lists its resources as API discovery would.
func (d *Definition) Served() (served []schema.GroupVersionResource) {
	for _, version := range lists.Where(d.Versions, func(version Version) bool { return version.Served }) {
		served = append(served, d.Resource.WithVersion(version.Name))
		for _, subresource := range version.Subresources {
			served = append(served, schema.GroupVersionResource{Group: d.Resource.Group, Version: version.Name, Resource: d.Resource.Resource + "/" + subresource})
		}
	}
	return served
}

// ScopesOf says which of the CRDs' resources are in namespaces.
func ScopesOf(definitions []*Definition) webhooks.Scopes {
	scopes := webhooks.Scopes{}
	for _, definition := range definitions {
		scopes[definition.Resource] = definition.Namespaced
	}
	return scopes
}

// SchemasOf returns the schemas of the versions that the CRDs serve.
func SchemasOf(definitions []*Definition) webhooks.Schemas {
	schemas := webhooks.Schemas{}
	for _, definition := range definitions {
		for _, version := range definition.Versions {
			if version.Served {
				schemas.Add(definition.Resource.String(), version.Name, version.Schema)
			}
		}
	}
	return schemas
}
