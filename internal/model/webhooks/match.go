package webhooks

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/object"
	predicate "k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// Request is what the API server goes by when it chooses the entries to call.
type Request struct {
	Operation admissionv1.OperationType
	Resource  schema.GroupVersionResource
	// Namespace is empty for an object that has none.
	Namespace       string
	NamespaceLabels map[string]string
	// Labels are the object's, and OldLabels those that it had before an update.
	Labels, OldLabels map[string]string

	// Only matchConditions read the rest. What is empty is not known.
	Kind string
	User User
	// NamespaceIsMadeUp is set if Namespace stands for any namespace.
	NamespaceIsMadeUp bool
}

// Match is how far an entry gets towards being called for a request.
type Match int

// From the furthest off to the nearest.
const (
	OtherResource Match = iota
	OtherOperation
	OtherNamespace
	OtherLabels
	// Selected leaves out matchConditions, which MeetsConditions judges.
	Selected
)

// Match asks the API server's own predicates, one after another.
func (e Entry) Match(request Request) Match {
	if e.Type() == Conversion {
		if !e.Unused && request.Resource.GroupResource().String() == e.Name && request.Resource.Version != e.StorageVersion {
			return Selected
		}
		return OtherResource
	}
	attributes := request.attributes()
	matchesExactly := func(rule admissionv1.RuleWithOperations) bool {
		return (&predicate.Matcher{Rule: rule, Attr: attributes}).Matches()
	}
	matches := func(rule admissionv1.RuleWithOperations) bool {
		// By default the API server converts a request to a version that the rule names.
		if e.MatchPolicy == nil || *e.MatchPolicy == admissionv1.Equivalent {
			rule.APIVersions = []string{"*"}
		}
		return matchesExactly(rule)
	}
	namesResource := func(rule admissionv1.RuleWithOperations) bool {
		rule.Operations = []admissionv1.OperationType{admissionv1.OperationAll}
		return matches(rule)
	}
	switch {
	case !slices.ContainsFunc(e.Rules, namesResource):
		return OtherResource
	case !slices.ContainsFunc(e.Rules, matches):
		return OtherOperation
	case e.IsPolicy() && e.Policy.leavesOut(matchesExactly):
		return OtherResource
	}
	// A selector that cannot be parsed selects nothing.
	selectors := webhook.NewValidatingWebhookAccessor("", "", &admissionv1.ValidatingWebhook{
		NamespaceSelector: cmp.Or(e.NamespaceSelector, everything),
		ObjectSelector:    cmp.Or(e.ObjectSelector, everything),
	})
	namespaces := namespace.Matcher{NamespaceLister: namespaceOf{request: request}}
	if selected, _ := namespaces.MatchNamespaceSelector(selectors, attributes); !selected {
		return OtherNamespace
	}
	if selected, _ := new(object.Matcher).MatchObjectSelector(selectors, attributes); !selected {
		return OtherLabels
	}
	return Selected
}

func (r Request) attributes() admission.Attributes {
	name, subresource, _ := strings.Cut(r.Resource.Resource, "/")
	labelled := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: r.Labels}}
	var old runtime.Object
	if r.Operation == admissionv1.Update {
		old = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: r.OldLabels}}
	}
	return admission.NewAttributesRecord(labelled, old, schema.GroupVersionKind{}, r.Namespace, "",
		r.Resource.GroupVersion().WithResource(name), subresource, admission.Operation(r.Operation), nil, false, nil)
}

// namespaceOf stands in for the API server's cache of namespaces.
type namespaceOf struct {
	corelisters.NamespaceLister
	request Request
}

// Get returns the request's namespace, which is the object itself in a request about a namespace.
func (n namespaceOf) Get(string) (*corev1.Namespace, error) {
	found := &corev1.Namespace{}
	found.Labels = n.request.NamespaceLabels
	if n.request.Namespace == "" || n.request.Resource == objects.Namespaces {
		found.Labels = n.request.Labels
	}
	return found, nil
}

// everything is what the API server's defaulting puts in place of a missing selector.
var everything = &metav1.LabelSelector{}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, everything))
	return err == nil && parsed.Matches(labels.Set(set))
}
