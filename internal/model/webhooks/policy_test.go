package webhooks

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func policyRule(resource, more string) string {
	return fmt.Sprintf(`[{apiGroups: [g], apiVersions: [v1], operations: [CREATE], resources: [%q], %s}]`, resource, more)
}

func boundPolicy(t *testing.T, kind, constraints, binding string) Entries {
	t.Helper()
	all, err := objects.Parse(fmt.Appendf(nil, `
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: %[1]s, metadata: {name: p}, spec: {mutations: [], matchConstraints: {resourceRules: %s, %s}}}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: %[1]sBinding, metadata: {name: b}, spec: {%[4]s}}`, kind, policyRule("*", ""), constraints, binding))
	if err != nil {
		t.Fatal(err)
	}
	policies, err := PoliciesOf(all...)
	if err != nil {
		t.Fatal(err)
	}
	return policies
}

func TestAPolicyActsOnlyThroughABindingThatEnforcesIt(t *testing.T) {
	for _, c := range []struct{ kind, binding, want string }{
		{ValidatingPolicyKind, "policyName: p, validationActions: [Audit, Deny]", "[validating policy p]"},
		{ValidatingPolicyKind, "policyName: p, validationActions: [Warn]", "[]"},
		{ValidatingPolicyKind, "policyName: other, validationActions: [Deny]", "[]"},
		{MutatingPolicyKind, "policyName: p", "[mutating policy p]"},
		{MutatingPolicyKind, "policyName: other", "[]"},
	} {
		policies := boundPolicy(t, c.kind, "", c.binding)
		if got := fmt.Sprint(policies.InUse()); got != c.want || len(policies) != 1 {
			t.Errorf("%s with %s: got %s of %s", c.kind, c.binding, got, policies)
		}
	}
}

func TestAPolicySelectsWhatBothItAndItsBindingDo(t *testing.T) {
	request := Request{
		Operation: admissionv1.Create, Resource: schema.GroupVersionResource{Group: "g", Version: "v2", Resource: "things"},
		Namespace: "n", NamespaceLabels: map[string]string{"a": "1"}, Labels: map[string]string{"b": "1"},
	}
	for _, c := range []struct {
		own, bound string
		want       Match
	}{
		{"", "", Selected},
		{"matchPolicy: Exact", "", OtherResource},
		{"namespaceSelector: {matchLabels: {a: '1'}}", "objectSelector: {matchLabels: {b: '1'}}", Selected},
		{"namespaceSelector: {matchLabels: {a: '2'}}", "namespaceSelector: {matchLabels: {a: '1'}}", OtherNamespace},
		{"", "objectSelector: {matchLabels: {b: '2'}}", OtherLabels},
		{"", "resourceRules: " + policyRule("things", ""), Selected},
		{"", "resourceRules: " + policyRule("others", ""), OtherResource},
		{"excludeResourceRules: " + policyRule("things", ""), "", OtherResource},
		{"", "excludeResourceRules: " + policyRule("things", ""), OtherResource},
		{"", "matchPolicy: Exact, excludeResourceRules: " + policyRule("things", ""), Selected},
		{"excludeResourceRules: " + policyRule("things", "resourceNames: [one]"), "", Selected},
	} {
		policies := boundPolicy(t, ValidatingPolicyKind, c.own, "policyName: p, validationActions: [Deny], matchResources: {"+c.bound+"}")
		if got := policies[0].Match(request); got != c.want {
			t.Errorf("{%s} with {%s}: got %d, want %d", c.own, c.bound, got, c.want)
		}
	}
}

func TestAReportTellsAPolicyFromAWebhook(t *testing.T) {
	described := Describe(boundPolicy(t, ValidatingPolicyKind, "", "policyName: p, validationActions: [Deny]"))
	if got := fmt.Sprintf("%q %q %q", described[0].Type, described[0].Path, described[0].Rules); got != `"validating policy" "" ["CREATE g/v1 *"]` {
		t.Errorf("got %s", got)
	}
}
