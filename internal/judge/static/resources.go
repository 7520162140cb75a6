package static

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// builtIn has, by group, all that some version of Kubernetes has served, and more.
var builtIn = sync.OnceValue(func() map[string][]schema.GroupVersionResource {
	byGroup := map[string][]schema.GroupVersionResource{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		byGroup[kind.Group] = append(byGroup[kind.Group], resource)
	}
	return byGroup
})

// servedResources finds the rules that match nothing.
func (j *judge) servedResources() {
	defined := map[string][]schema.GroupVersionResource{}
	for _, definition := range j.Definitions {
		defined[definition.Resource.Group] = append(defined[definition.Resource.Group], definition.Served()...)
	}
	mayDefine := j.SomeMay(inventory.Create, objects.Ref{Resource: objects.CRDs})
	var unknown []string
	for _, entry := range j.WithPolicies() {
		for _, rule := range entry.Rules {
			// As in a run, a policy answers only for the package's own kinds.
			if entry.IsPolicy() && !slices.ContainsFunc(rule.APIGroups, func(group string) bool { return defined[group] != nil }) {
				continue
			}
			var served []schema.GroupVersionResource
			var open []string // groups that may have further kinds
			for _, group := range rule.APIGroups {
				served = slices.Concat(served, defined[group], withSubresources(builtIn()[group], rule.Rule))
				if builtIn()[group] == nil && (defined[group] == nil || mayDefine) {
					open = append(open, group)
				}
			}
			err := assert.RuleServed(rule.Rule, served)
			switch {
			case err == nil, slices.Contains(open, "*"):
			case len(open) > 0 && !misspells(rule.Rule, served):
				unknown = append(unknown, open...)
			default:
				j.fault(registered, j.HolderOf(entry), fmt.Errorf("%s: %w", entry, err), "Spell the rule's group, version and plural resource as the CRD does.")
			}
		}
	}
	slices.Sort(unknown)
	if len(unknown) > 0 {
		j.unseen(registered, nil, "the package lacks CRDs for rules on %s, so their spelling, versions and subresources were not judged", some(slices.Compact(unknown)))
	}
}

// withSubresources takes a rule's subresources on trust, since no list of the built-in ones is at hand.
func withSubresources(resources []schema.GroupVersionResource, rule admissionv1.Rule) []schema.GroupVersionResource {
	all := slices.Clone(resources)
	for _, listed := range rule.Resources {
		parent, subresource, has := strings.Cut(listed, "/")
		for _, resource := range resources {
			if has && (parent == resource.Resource || parent == "*") {
				all = append(all, resource.GroupVersion().WithResource(resource.Resource+"/"+subresource))
			}
		}
	}
	return all
}

// misspells reports whether a rule that matches nothing clearly means a served resource: by its singular, its kind or another version.
func misspells(rule admissionv1.Rule, served []schema.GroupVersionResource) bool {
	return slices.ContainsFunc(rule.Resources, func(listed string) bool {
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: listed})
		return slices.ContainsFunc(served, func(resource schema.GroupVersionResource) bool {
			return resource.Resource == plural.Resource || strings.EqualFold(resource.Resource, listed)
		})
	})
}
