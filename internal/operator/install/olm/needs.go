package olm

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// propertiesOf tells the catalog what a bundle offers and needs. OLM counts only other operators as
// meeting a need, so one that an add-on or a prerequisite meets is left out, and listed as a change.
func (p *path) propertiesOf(ctx context.Context, client *kube.Client, b *bundle) ([]property.Property, error) {
	properties := []property.Property{property.MustBuildPackage(b.packageName(), b.csv.Spec.Version.String())}
	spec := b.csv.Spec
	for _, api := range apisOf(spec.CustomResourceDefinitions.Owned, spec.APIServiceDefinitions.Owned) {
		properties = append(properties, property.MustBuildGVK(api.Group, api.Version, api.Kind))
	}
	apis, operators, err := b.dependencies()
	if err != nil {
		return nil, fmt.Errorf("metadata/dependencies.yaml: %w", err)
	}
	hasOthers, err := hasOtherCatalogs(ctx, client)
	if err != nil {
		return nil, err
	}
	// OLM starts no operator without these, whatever the catalog says.
	required := apisOf(spec.CustomResourceDefinitions.Required, spec.APIServiceDefinitions.Required)
	for _, api := range append(apis, required...) {
		isMet, err := p.provides(ctx, client, api)
		switch {
		case err != nil:
			return nil, err
		case isMet:
			p.edits.Notef("took the bundle's need for %s of %s as met without OLM", api.Kind, api.GroupVersion())
		case !hasOthers && !slices.Contains(required, api):
			p.edits.Notef("went without %s of %s, which the bundle depends on and nothing here provides", api.Kind, api.GroupVersion())
		default:
			properties = append(properties, property.MustBuildGVKRequired(api.Group, api.Version, api.Kind))
		}
	}
	if len(operators) > 0 && !hasOthers {
		p.edits.Notef("went without the other operators that the bundle depends on, since the cluster has no catalog to take them from")
		operators = nil
	}
	return property.Deduplicate(append(properties, operators...)), nil
}

func apisOf(crds []operatorsv1alpha1.CRDDescription, services []operatorsv1alpha1.APIServiceDescription) (apis []schema.GroupVersionKind) {
	for _, crd := range crds {
		_, group, _ := strings.Cut(crd.Name, ".")
		apis = append(apis, schema.GroupVersionKind{Group: group, Version: crd.Version, Kind: crd.Kind})
	}
	for _, service := range services {
		apis = append(apis, schema.GroupVersionKind{Group: service.Group, Version: service.Version, Kind: service.Kind})
	}
	return apis
}

// dependencies reads those on APIs, and as properties those on other operators.
func (b *bundle) dependencies() (apis []schema.GroupVersionKind, operators []property.Property, err error) {
	var file struct {
		Dependencies []struct {
			Type  string
			Value json.RawMessage
		}
	}
	if err := yaml.Unmarshal(b.files["/metadata/dependencies.yaml"], &file); err != nil {
		return nil, nil, err
	}
	for _, dependency := range file.Dependencies {
		var value struct{ PackageName, Group, Version, Kind string }
		if err := json.Unmarshal(dependency.Value, &value); err != nil {
			return nil, nil, err
		}
		switch dependency.Type {
		case property.TypeGVK:
			apis = append(apis, schema.GroupVersionKind{Group: value.Group, Version: value.Version, Kind: value.Kind})
		case property.TypePackage:
			operators = append(operators, property.MustBuildPackageRequired(value.PackageName, value.Version))
		case "olm.label":
			operators = append(operators, property.Property{Type: "olm.label.required", Value: dependency.Value})
		default:
			operators = append(operators, property.Property{Type: dependency.Type, Value: dependency.Value})
		}
	}
	return apis, operators, nil
}

// provides reports whether the cluster serves an API, or will once the prerequisites are applied.
func (p *path) provides(ctx context.Context, client *kube.Client, api schema.GroupVersionKind) (bool, error) {
	prerequisites, err := yamlfile.Objects(p.prerequisites)
	if err != nil {
		return false, err
	}
	defines := func(object *unstructured.Unstructured) bool {
		return objects.TextAt(object.Object, "spec", "group") == api.Group
	}
	if slices.ContainsFunc(prerequisites, defines) {
		return true, nil
	}
	return client.Serves(ctx, api.GroupVersion().String())
}

func hasOtherCatalogs(ctx context.Context, client *kube.Client) (bool, error) {
	sources, err := client.Metadata.Resource(operatorsv1alpha1.SchemeGroupVersion.WithResource("catalogsources")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(sources.Items, func(source metav1.PartialObjectMetadata) bool { return !ownCatalog.MatchString(source.Name) }), nil
}

// ownCatalog is the name that Prepare gives one. An earlier run on the same cluster may have left its own.
var ownCatalog = regexp.MustCompile(`^catalog-[0-9a-f]{16}$`)
