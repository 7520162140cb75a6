package preflight

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// supplyStandIns defines the kinds of other projects that the package ships objects of.
func (f *flight) supplyStandIns(inv *inventory.Inventory, shipped []*unstructured.Unstructured) {
	defined := inventory.DefinitionsIn(slices.Concat(f.Prerequisites, shipped))
	mayDefine := inv.SomeMay(inventory.Create, objects.Ref{Resource: objects.CRDs})
	var kinds []schema.GroupKind
	versions := map[schema.GroupKind][]string{}
	for _, object := range shipped {
		kind := object.GroupVersionKind()
		isHook := object.GetAnnotations()[install.HookAnnotation] != ""
		switch {
		case slices.Contains(versions[kind.GroupKind()], kind.Version), !isForeign(kind, defined):
		case mayDefine && isHook: // the operator may have made the real CRD by then
		case guards(inv.Entries, kind):
			f.lackOwnCRD(kind, mayDefine)
		default:
			kinds = lists.With(kinds, kind.GroupKind())
			versions[kind.GroupKind()] = append(versions[kind.GroupKind()], kind.Version)
		}
	}
	f.supplies.StandIns = lists.Map(kinds, func(kind schema.GroupKind) *unstructured.Unstructured { return standIn(kind, versions[kind]) })
}

// lackOwnCRD is for a kind that the webhooks are about. Their verdicts on a stand-in would say nothing of the real one.
func (f *flight) lackOwnCRD(kind schema.GroupVersionKind, mayDefine bool) {
	if mayDefine || f.options.IsGuest || f.options.HasOwnSetUp {
		return
	}
	problem := fmt.Sprintf("the package ships a %s, which its webhooks are called for, and no CRD of %s; name the file, folder or chart that has the CRDs:", kind.Kind, kind.Group)
	f.lack(problem, "prerequisites: [PATH]", "prerequisites")
}

// isForeign does not hold for a kind or a group that is misspelt, which is the package's fault.
func isForeign(kind schema.GroupVersionKind, defined []*inventory.Definition) bool {
	canBeDefined := strings.Contains(kind.Group, ".") && len(validation.IsDNS1123Subdomain(kind.Group)) == 0 &&
		len(validation.IsDNS1035Label(kind.Version)) == 0 && len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) == 0
	if !canBeDefined || inventory.IsPlatformGroup(kind.Group) {
		return false
	}
	isOwn := func(own *inventory.Definition) bool {
		return own.Resource.Group == kind.Group || own.Kind == kind.Kind && beginAlike(own.Resource.Group, kind.Group)
	}
	for builtIn := range scheme.Scheme.AllKnownTypes() {
		if builtIn.Kind == kind.Kind && beginAlike(builtIn.Group, kind.Group) {
			return false
		}
	}
	return !slices.ContainsFunc(defined, isOwn)
}

func beginAlike(group, other string) bool {
	first, _, _ := strings.Cut(group, ".")
	return strings.HasPrefix(other, first+".")
}

// guards reports whether some rule names a kind's group and its resource.
func guards(entries webhooks.Entries, kind schema.GroupVersionKind) bool {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(entry.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return slices.Contains(rule.APIGroups, kind.Group) && (slices.Contains(rule.Resources, resource.Resource) || slices.Contains(rule.Resources, "*"))
		})
	})
}

// standIn takes any object of a kind. It is namespaced, which serves for an object that names no namespace too.
func standIn(kind schema.GroupKind, versions []string) *unstructured.Unstructured {
	resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(versions[0]))
	var served []any
	for i, version := range versions {
		served = append(served, map[string]any{
			"name": version, "served": true, "storage": i == 0,
			"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		})
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{
			"name": resource.GroupResource().String(),
			// The API server asks for this in a group under k8s.io.
			"annotations": map[string]any{"api-approved.kubernetes.io": "unapproved, a stand-in for a test"},
		},
		"spec": map[string]any{
			"group": kind.Group, "scope": "Namespaced", "versions": served,
			"names": map[string]any{"kind": kind.Kind, "plural": resource.Resource},
		},
	}}
}
