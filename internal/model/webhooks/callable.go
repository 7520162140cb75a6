package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// UncalledAdvice is the remedy for an entry or a rule that no request can match.
const UncalledAdvice = "Make the rule's scope and operations, the selectors and the conditions fit the resource, or remove what is not needed."

// CanBeCalled fails only if it is certain that no request matches any of the entry's rules.
func (e Entry) CanBeCalled(scopes Scopes) error {
	var first error
	for _, rule := range e.Rules {
		err := e.CanBeCalledFor(rule, scopes)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, remedy.With(fmt.Errorf("%s is never called: %w", e, err), UncalledAdvice))
	}
	return first
}

// CanBeCalledFor is CanBeCalled for one rule. Of a resource that it does not know, it assumes that any request can be made.
func (e Entry) CanBeCalledFor(rule admissionv1.RuleWithOperations, scopes Scopes) error {
	var first string
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			obstacle := e.obstacleTo(rule, schema.GroupResource{Group: group, Resource: resource}, scopes)
			if obstacle == "" {
				return nil
			}
			first = cmp.Or(first, obstacle)
		}
	}
	if first == "" {
		return nil // the API server refuses such a rule
	}
	return assert.Wanted("a rule that some request can match", "%s", first)
}

// obstacleTo says what keeps every request on a resource or a subresource from the entry, or returns nothing.
func (e Entry) obstacleTo(rule admissionv1.RuleWithOperations, listed schema.GroupResource, scopes Scopes) string {
	name, subresource, _ := strings.Cut(listed.Resource, "/")
	resource := schema.GroupResource{Group: listed.Group, Resource: name}
	isNamespaced, isKnown := scopes.IsNamespaced(resource)
	possible := everyOperation
	if isKnown {
		possible = operationsOn(subresource)
	}
	operations := lists.Where(possible, func(operation admissionv1.OperationType) bool {
		return slices.Contains(rule.Operations, operation) || slices.Contains(rule.Operations, admissionv1.OperationAll)
	})
	hasNamespaceLabels := isNamespaced || resource == objects.Namespaces.GroupResource()
	switch scope := ptr.Deref(rule.Scope, admissionv1.AllScopes); {
	case isKnown && resource.Group == admissionv1.GroupName:
		return fmt.Sprintf("%s, which the API server never sends to a webhook", name)
	case isNamespaced && scope == admissionv1.ClusterScope:
		return fmt.Sprintf("the scope Cluster, though %s are in namespaces", name)
	case isKnown && !isNamespaced && scope == admissionv1.NamespacedScope:
		return fmt.Sprintf("the scope Namespaced, though %s are in no namespace", name)
	case len(operations) == 0 && len(possible) < len(everyOperation):
		return fmt.Sprintf("the operations %v, though %s comes only as %v", rule.Operations, listed.Resource, possible)
	case hasNamespaceLabels && selectsNothing(e.NamespaceSelector, corev1.LabelMetadataName):
		return "a namespaceSelector that no namespace can match"
	case selectsNothing(e.ObjectSelector, ""):
		return "an objectSelector that no object can match"
	case slices.Equal(operations, connecting) && e.ObjectSelector.Size() > 0:
		return "an objectSelector, which never matches a CONNECT request"
	case len(operations) > 0 && !slices.ContainsFunc(operations, e.mayMeetConditions):
		return fmt.Sprintf("matchConditions that are false for every request of %v", operations)
	}
	return ""
}

var (
	everyOperation = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}
	connecting     = []admissionv1.OperationType{admissionv1.Connect}
)

// operationsOn lists those that can reach admission for a subresource, or with none for the resource itself.
func operationsOn(subresource string) []admissionv1.OperationType {
	switch subresource {
	case "":
		return []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete}
	case "status", "scale":
		return []admissionv1.OperationType{admissionv1.Update}
	case "exec", "attach", "portforward", "proxy":
		return connecting
	}
	return everyOperation
}

// selectsNothing holds if a selector's terms on some key contradict each other. alwaysSet is a key that every candidate has.
func selectsNothing(selector *metav1.LabelSelector, alwaysSet string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, everything))
	if err != nil {
		return false // the API server refuses it
	}
	terms, _ := parsed.Requirements()
	byKey := map[string]labels.Requirements{}
	for _, term := range terms {
		byKey[term.Key()] = append(byKey[term.Key()], term)
	}
	for key, terms := range byKey {
		candidates := []labels.Set{{key: "a value that no term can name"}}
		if key != alwaysSet {
			candidates = append(candidates, labels.Set{})
		}
		for _, term := range terms {
			candidates = append(candidates, lists.Map(term.ValuesUnsorted(), func(value string) labels.Set { return labels.Set{key: value} })...)
		}
		together := labels.NewSelector().Add(terms...)
		if !slices.ContainsFunc(candidates, func(set labels.Set) bool { return together.Matches(set) }) {
			return true
		}
	}
	return false
}

// mayMeetConditions knows only a request's operation. It passes over a plain false, which switches an entry off on purpose.
func (e Entry) mayMeetConditions(operation admissionv1.OperationType) bool {
	variables := map[string]any{
		"request": partlyKnown(map[string]any{"operation": string(operation)}), "object": unknown, "oldObject": unknown, "authorizer": unknown,
	}
	return !slices.ContainsFunc(e.MatchConditions, func(condition admissionv1.MatchCondition) bool {
		compiled := compile(condition.Expression)
		if compiled.Error != nil || strings.TrimSpace(condition.Expression) == "false" {
			return false
		}
		result, _, _ := compiled.Program.Eval(variables) // an error is not false
		return result == types.False
	})
}
