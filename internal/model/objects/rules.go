package objects

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

// RuleMatches reports whether a rule covers a resource, which may be written resource/subresource. It ignores the rule's scope.
func RuleMatches(rule admissionv1.Rule, resource schema.GroupVersionResource) bool {
	name, subresource, _ := strings.Cut(resource.Resource, "/")
	resource.Resource, rule.Scope = name, nil
	matcher := rules.Matcher{
		Rule: admissionv1.RuleWithOperations{Rule: rule, Operations: []admissionv1.OperationType{admissionv1.OperationAll}},
		Attr: admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, "", "", resource, subresource, "", nil, false, nil),
	}
	return matcher.Matches()
}
