package webhookcert

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestAnEntrySpellsOutTheDefaultOfItsRule(t *testing.T) {
	if got := (Hook{}).Entry("system", "webhook").Rules[0].Scope; got == nil || *got != admissionv1.AllScopes {
		t.Errorf("the scope is %v", got)
	}
}

func TestAHookOnBuiltInKindsSparesTheClusterAndTheOperator(t *testing.T) {
	for group, isSpared := range map[string]bool{"": true, "apps": true, "*": true, "coordination.k8s.io": true, "example.com": false, "cluster.x-k8s.io": false} {
		hook := Hook{NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"checked": "true"}}}
		hook.Rule.APIGroups = []string{group}
		entry := hook.Entry("ops", "hook")
		selector := must(metav1.LabelSelectorAsSelector(entry.NamespaceSelector))
		for namespace, want := range map[string]bool{"kube-system": !isSpared, "kube-node-lease": !isSpared, "ops": !isSpared, "team": true} {
			if got := selector.Matches(labels.Set{corev1.LabelMetadataName: namespace, "checked": "true"}); got != want {
				t.Errorf("the group %q in %s: selected is %t", group, namespace, got)
			}
		}
		if selector.Matches(labels.Set{corev1.LabelMetadataName: "team"}) || (len(entry.MatchConditions) > 0) != isSpared {
			t.Errorf("the group %q: got %v with %v", group, selector, entry.MatchConditions)
		}
	}
}

func TestAHookFailsClosedUnlessItSaysOtherwise(t *testing.T) {
	for failsOpen, want := range map[bool]admissionv1.FailurePolicyType{false: admissionv1.Fail, true: admissionv1.Ignore} {
		if got := *(Hook{FailsOpen: failsOpen}).Entry("ops", "hook").FailurePolicy; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
