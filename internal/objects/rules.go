package objects

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// RuleMatches reports whether a rule covers a resource, which may be written resource/subresource.
func RuleMatches(rule admissionv1.Rule, resource schema.GroupVersionResource) bool {
	covers := func(listed []string, value string) bool {
		return slices.Contains(listed, "*") || slices.Contains(listed, value)
	}
	name, sub, _ := strings.Cut(resource.Resource, "/")
	return covers(rule.APIGroups, resource.Group) && covers(rule.APIVersions, resource.Version) &&
		slices.ContainsFunc(rule.Resources, func(listed string) bool {
			listedName, listedSub, _ := strings.Cut(listed, "/")
			return (listedName == "*" || listedName == name) && (listedSub == "*" || listedSub == sub)
		})
}

// CallsOnCreate reports whether creating a resource matches one of the rules.
func CallsOnCreate(rules []admissionv1.RuleWithOperations, resource schema.GroupVersionResource) bool {
	return slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
		return RuleMatches(rule.Rule, resource) &&
			(slices.Contains(rule.Operations, admissionv1.Create) || slices.Contains(rule.Operations, admissionv1.OperationAll))
	})
}
