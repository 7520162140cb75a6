package observe

import (
	"fmt"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
)

func policyNamed(name, metadata string) string {
	return fmt.Sprintf(`
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s, %[2]s}, spec: {matchConstraints: {}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`, name, metadata)
}

func TestOnlyTheOperatorsPoliciesAreObserved(t *testing.T) {
	isHome := func(ref objects.Ref) bool { return ref == objects.NamespaceRef("widgets") }
	for want, scope := range map[string]Scope{"[validating policy new]": {}, "[validating policy released]": {Has: isHome, Existing: true}} {
		cluster := testcluster.New(t, testcluster.Operator{})
		cluster.Apply(policyNamed("old", "") + policyNamed("released", "annotations: {meta.helm.sh/release-namespace: widgets}"))
		observer, err := New(t.Context(), cluster.Client, scope)
		if err != nil {
			t.Fatal(err)
		}
		needed, err := objects.Parse([]byte(policyNamed("needed", "")))
		if err != nil {
			t.Fatal(err)
		}
		observer.Expect(Expectation{Prerequisites: needed})
		cluster.Apply(policyNamed("new", "") + policyNamed("needed", "") + policyNamed("frozen", "labels: {hookproof/own: freeze}"))
		policies, err := observer.Policies(t.Context())
		if got := fmt.Sprint(policies.InUse()); err != nil || got != want {
			t.Errorf("wanted %s; got %s, %v", want, got, err)
		}
	}
}
