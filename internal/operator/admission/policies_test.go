package admission

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cases"
)

const sizePolicy = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: sizes, labels: {}},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: sizes}, spec: {policyName: sizes, validationActions: [Deny]}}`

func TestAPolicysDenialIsListedAsACanaryOnlyWithNoWebhook(t *testing.T) {
	for name, c := range map[string]struct {
		keepsWebhook       bool
		labels             string
		listed, ofPolicies int
	}{
		"beside a webhook": {keepsWebhook: true, ofPolicies: 1},
		"by itself":        {listed: 1},
		"somebody else's":  {keepsWebhook: true, labels: "hookproof/own: other"},
	} {
		a, cluster := installed(t, &Restraint{})
		cluster.Apply(strings.Replace(sizePolicy, "labels: {}", "labels: {"+c.labels+"}", 1))
		if !c.keepsWebhook {
			must(t, a.Client.Delete(t.Context(), a.Observer.Latest().Entries[0].Holder))
		}
		must(t, a.Canaries.Judge(t.Context(), a.Observer.Latest()))
		if listed := a.Canaries.expecting(cases.Denied); len(listed) != c.listed || len(a.Canaries.ofPolicies) != c.ofPolicies {
			t.Errorf("%s: got %s, and of policies %s", name, listed, a.Canaries.ofPolicies)
		}
	}
}
