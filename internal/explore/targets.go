// Package explore sends generated objects through an operator's webhooks, and records what became
// of each. It has no client, and leaves the verdicts to the checks.
package explore

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Kind is one served version of a resource.
type Kind struct {
	schema.GroupVersionKind
	Resource     schema.GroupVersionResource
	Namespaced   bool
	Subresources []string
	// Custom is set if it has a CRD, and Sampled if the scenario has a case of it.
	Custom, Sampled bool

	// The rest is read only for the kinds that are chosen.
	Schema *generate.Schema
	// ScalePath is the field that the scale subresource sets, or nil.
	ScalePath           generate.Path
	Storage, Deprecated bool
	// Converted is set if a webhook converts between its versions.
	Converted bool
	// Unserved is set for a version that only a converter can be asked about. No target has one.
	Unserved bool
}

func (k *Kind) String() string { return k.Kind + " " + k.GroupVersion().String() }

// Storable reports whether an object of it may be stored for a moment. A Node, for one, may not.
func (k *Kind) Storable() bool { return k.Custom || generate.IsHarmless(k.GroupKind()) }

// Target is a kind, with the place and the labels that bring its objects to some entries.
type Target struct {
	Kind *Kind
	// Namespace has all the labels that selectors see. Usual is set if it is the cases' own.
	Namespace webhooks.Namespace
	Usual     bool
	Labels    map[string]string
	// Entries are those that some request for such an object reaches, and the admission policies that do.
	Entries webhooks.Entries
	// IsUnwatched is set if only its schema judges it.
	IsUnwatched bool
}

// Calls lists the entries that an operation on the object itself reaches.
func (t Target) Calls(operation admissionv1.OperationType, types ...string) webhooks.Entries {
	return t.Entries.OfType(types...).Where(func(entry webhooks.Entry) bool {
		return entry.Match(t.request(operation, "")) == webhooks.Selected
	})
}

func (t Target) request(operation admissionv1.OperationType, subresource string) webhooks.Request {
	request := webhooks.Request{Operation: operation, Resource: t.Kind.Resource, Labels: t.Labels, OldLabels: t.Labels}
	if subresource != "" {
		request.Resource.Resource += "/" + subresource
	}
	if t.Kind.Namespaced {
		request.Namespace, request.NamespaceLabels = t.Namespace.Name, t.Namespace.Labels
	}
	return request
}

// match is how near the best request gets to an entry.
func (t Target) match(entry webhooks.Entry) (best webhooks.Match) {
	for _, probe := range t.Kind.probes() {
		best = max(best, entry.Match(t.request(probe.operation, probe.subresource)))
	}
	return best
}

// Place makes a case of an object, with the target's namespace and labels.
func (t Target) Place(object map[string]any) *cases.Case {
	placed := &unstructured.Unstructured{Object: object}
	if len(t.Labels) > 0 {
		all := map[string]any{}
		for key, value := range labels.Merge(placed.GetLabels(), t.Labels) {
			all[key] = value
		}
		placed.Object = generate.Path{"metadata", "labels"}.With(object, all)
	}
	c := &cases.Case{Position: "generated", Object: placed, Expect: cases.Accepted, Generated: true}
	if t.Kind.Namespaced && !t.Usual {
		c.Namespace, c.NamespaceLabels = t.Namespace.Name, t.Namespace.Labels
	}
	return c
}

// Targets chooses, among the served kinds, those that the entries are called for, in all their
// versions. place returns a namespace that an entry selects, if there is one that may be used.
func Targets(entries webhooks.Entries, served []*Kind, usual webhooks.Namespace, place func(webhooks.Entry) (webhooks.Namespace, bool)) (targets []Target) {
	for _, entry := range entries {
		for _, kind := range kindsFor(entry, served) {
			isReached := func(target Target) bool { return target.Kind == kind && target.match(entry) == webhooks.Selected }
			if slices.ContainsFunc(targets, isReached) {
				continue
			}
			target := Target{Kind: kind, Namespace: usual, Usual: true, Labels: entry.LabelsWanted(kind.Resource)}
			if target.match(entry) == webhooks.OtherNamespace {
				target.Namespace, _ = place(entry)
				target.Usual = false
			}
			if target.match(entry) == webhooks.Selected && target.Namespace.Name != "" {
				targets = withVersions(targets, target, served)
			}
		}
	}
	for i, target := range targets {
		targets[i].Entries = entries.Where(func(entry webhooks.Entry) bool { return target.match(entry) == webhooks.Selected })
	}
	return targets
}

// withVersions adds a target in each version of its kind, since one that no rule names may be a way round.
func withVersions(targets []Target, added Target, served []*Kind) []Target {
	for _, kind := range served {
		isThere := func(other Target) bool {
			return other.Kind == kind && other.Namespace.Name == added.Namespace.Name && maps.Equal(other.Labels, added.Labels)
		}
		if kind.GroupKind() == added.Kind.GroupKind() && !slices.ContainsFunc(targets, isThere) {
			version := added
			version.Kind = kind
			targets = append(targets, version)
		}
	}
	return targets
}

// standIns are the kinds that are chosen from, in this order, for a rule on all of them.
var standIns = strings.Fields("configmaps pods deployments clusterroles jobs ingresses poddisruptionbudgets horizontalpodautoscalers leases")

const maxStandIns = 3

func kindsFor(entry webhooks.Entry, served []*Kind) []*Kind {
	names := func(entry webhooks.Entry, kind *Kind) bool {
		anywhere := Target{Kind: kind, Namespace: webhooks.Namespace{Name: "any"}}
		return anywhere.match(entry) > webhooks.OtherOperation
	}
	kinds := lists.Where(served, func(kind *Kind) bool { return names(withoutWildcards(entry, kind), kind) })
	named := len(kinds)
	for _, resource := range standIns {
		for _, kind := range served {
			isNew := !kind.Custom && kind.Resource.Resource == resource && !slices.Contains(kinds, kind)
			if isNew && len(kinds) < named+maxStandIns && names(entry, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// withoutWildcards keeps a rule on all resources only for a custom kind, whose group it names or that has a case.
func withoutWildcards(entry webhooks.Entry, kind *Kind) webhooks.Entry {
	entry.Rules = slices.Clone(entry.Rules)
	for i, rule := range entry.Rules {
		if isMeant := kind.Sampled || slices.Contains(rule.APIGroups, kind.Group); !kind.Custom || !isMeant {
			entry.Rules[i].Resources = slices.DeleteFunc(slices.Clone(rule.Resources), func(resource string) bool { return strings.HasPrefix(resource, "*") })
		}
	}
	return entry
}

// probe is one way in which a request for a kind can be made.
type probe struct {
	operation   admissionv1.OperationType
	subresource string
}

var subresourceProbes = []probe{
	{admissionv1.Update, "status"}, {admissionv1.Update, "scale"}, {admissionv1.Update, "ephemeralcontainers"}, {admissionv1.Update, "resize"},
	{admissionv1.Create, "eviction"}, {admissionv1.Create, "binding"},
}

func (k *Kind) probes() []probe {
	all := []probe{{operation: admissionv1.Create}, {operation: admissionv1.Update}, {operation: admissionv1.Delete}}
	return append(all, lists.Where(subresourceProbes, func(known probe) bool { return slices.Contains(k.Subresources, known.subresource) })...)
}

// Probes lists a dry run for each operation and subresource that an entry is called on, other than
// the creation. They need the base to be stored.
func (t Target) Probes(base *cases.Case) (list []*cases.Case) {
	for _, probe := range t.Kind.probes()[1:] {
		if !t.Entries.OfType(webhooks.Validating, webhooks.Mutating).Select(t.request(probe.operation, probe.subresource)).Reaches() {
			continue
		}
		c := base.Update(generate.Path{"metadata", "labels", objects.TouchedLabel}.With(base.Object.Object, "true"))
		c.Subresource, c.Deletes = probe.subresource, probe.operation == admissionv1.Delete
		switch probe.subresource {
		case "scale":
			c = Scaled(base, 1)
		case "eviction":
			c.Object = body("policy/v1", "Eviction", base, nil)
		case "binding":
			c.Object = body("v1", "Binding", base, map[string]any{"target": map[string]any{"kind": "Node", "name": "hookproof.invalid"}})
		case "status", "ephemeralcontainers", "resize":
			c.Object = base.Object
		}
		list = append(list, c)
	}
	return list
}

// Scaled is an update of the base through its scale subresource.
func Scaled(base *cases.Case, replicas int64) *cases.Case {
	c := base.Update(body("autoscaling/v1", "Scale", base, map[string]any{"spec": map[string]any{"replicas": replicas}}).Object)
	c.Subresource = "scale"
	return c
}

func body(apiVersion, kind string, base *cases.Case, fields map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetName(base.Name())
	return object
}
