package webhooks

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/objects"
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
}

// Match is how far an entry gets towards being called for a request.
type Match int

// From the furthest off to the nearest.
const (
	OtherResource Match = iota
	OtherOperation
	OtherNamespace
	OtherLabels
	// Selected leaves out matchConditions, which only the API server can judge.
	Selected
)

// Match follows the API server's own order.
func (e Entry) Match(request Request) Match {
	if e.Type() == Conversion {
		if !e.Unused && request.Resource.GroupResource().String() == e.Name && request.Resource.Version != e.StorageVersion {
			return Selected
		}
		return OtherResource
	}
	rules := slices.DeleteFunc(slices.Clone(e.Rules), func(rule admissionv1.RuleWithOperations) bool { return !e.namesResource(rule, request) })
	switch {
	case len(rules) == 0:
		return OtherResource
	case !slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool { return listsOperation(rule, request.Operation) }):
		return OtherOperation
	case !e.selectsNamespace(request):
		return OtherNamespace
	case !e.selectsObject(request):
		return OtherLabels
	}
	return Selected
}

func (e Entry) namesResource(rule admissionv1.RuleWithOperations, request Request) bool {
	scope := admissionv1.NamespacedScope
	if request.Namespace == "" {
		scope = admissionv1.ClusterScope
	}
	if scopeOf(rule) != admissionv1.AllScopes && scopeOf(rule) != scope {
		return false
	}
	// By default the API server converts a request to a version that the rule names.
	if e.MatchPolicy == nil || *e.MatchPolicy == admissionv1.Equivalent {
		rule.APIVersions = []string{"*"}
	}
	return objects.RuleMatches(rule.Rule, request.Resource)
}

func (e Entry) selectsNamespace(request Request) bool {
	switch {
	case request.Resource == objects.Namespaces:
		return selects(e.NamespaceSelector, request.Labels)
	case request.Namespace == "":
		return true
	}
	return selects(e.NamespaceSelector, request.NamespaceLabels)
}

func (e Entry) selectsObject(request Request) bool {
	if request.Operation == admissionv1.Update && selects(e.ObjectSelector, request.OldLabels) {
		return true
	}
	return selects(e.ObjectSelector, request.Labels)
}

// selects takes a missing selector for an empty one, as the API server's defaulting does.
func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

// Naming returns the entries that have a rule for an object's resource, whatever their selectors.
func (list Entries) Naming(ref objects.Ref) Entries {
	return list.Where(func(entry Entry) bool {
		return entry.Match(Request{Resource: ref.Resource, Namespace: ref.Namespace}) != OtherResource
	})
}

// Selection says which entries a request reaches, or why it reaches none.
type Selection struct {
	Request Request
	// Entries are the nearest, and Match is how near they are.
	Entries Entries
	Match   Match
}

// Select matches a request against each entry.
func (list Entries) Select(request Request) Selection {
	selection := Selection{Request: request}
	for _, entry := range list {
		match := entry.Match(request)
		if match > selection.Match {
			selection.Match, selection.Entries = match, nil
		}
		if match == selection.Match && match != OtherResource {
			selection.Entries = append(selection.Entries, entry)
		}
	}
	return selection
}

// Reaches reports whether some entry selects the request.
func (s Selection) Reaches() bool { return s.Match == Selected }

// WhyNot says what keeps the request from every entry, or nothing.
func (s Selection) WhyNot() string {
	switch s.Match {
	case OtherResource:
		return "no rule names its kind"
	case OtherOperation:
		return fmt.Sprintf("the rules of %s do not list %s", s.Entries[0], s.Request.Operation)
	case OtherNamespace:
		return fmt.Sprintf("the namespaceSelector of %s leaves out the namespace %s", s.Entries[0], s.Request.Namespace)
	case OtherLabels:
		return fmt.Sprintf("the objectSelector of %s asks for %s", s.Entries[0], metav1.FormatLabelSelector(s.Entries[0].ObjectSelector))
	}
	return ""
}

// Advice says how the request could reach an entry, or nothing.
func (s Selection) Advice() string {
	return map[Match]string{
		OtherResource:  "Add this kind to the entry's rules.",
		OtherOperation: "Add " + string(s.Request.Operation) + " to the operations of the entry's rule.",
		OtherNamespace: "Widen the entry's namespaceSelector, or set caseNamespace or caseNamespaceLabels to a namespace that it matches.",
		OtherLabels:    "Widen the entry's objectSelector, or give the case the labels that it asks for.",
	}[s.Match]
}

// BeyondKinds names an entry that is called for anything but the objects of some CRDs, or nothing.
func (list Entries) BeyondKinds(crds []objects.Ref) string {
	for _, entry := range list {
		for _, trigger := range entry.Triggers() {
			resource := trigger.Resource.GroupResource()
			resource.Resource, _, _ = strings.Cut(resource.Resource, "/")
			if !slices.Contains(crds, objects.Ref{Resource: objects.CRDs, Name: resource.String()}) {
				return fmt.Sprintf("%s is called for other people's %s", entry, resource)
			}
		}
	}
	return ""
}
