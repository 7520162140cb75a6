package checks

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

func TestOnlyAnotherVersionOfTheSameKindForestallsAMutator(t *testing.T) {
	rules := func(version, resource string) []admissionv1.RuleWithOperations {
		return []admissionv1.RuleWithOperations{{Rule: admissionv1.Rule{APIGroups: []string{"g"}, APIVersions: []string{version}, Resources: []string{resource}}}}
	}
	own := rules("v2", "widgets")
	if !differOnlyInVersion(own, rules("v1", "widgets")) {
		t.Error("another version does not")
	}
	if differOnlyInVersion(own, own) || differOnlyInVersion(own, rules("v1", "gadgets")) || differOnlyInVersion(nil, nil) {
		t.Error("the same version, another kind or no rule does")
	}
}
