package webhooks

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
)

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
