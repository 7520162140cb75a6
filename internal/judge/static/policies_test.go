package static

import (
	"fmt"
	"testing"
)

func policyOn(rule, action string) string {
	return fmt.Sprintf(`
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: rules},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], %s}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: rules}, spec: {policyName: rules, validationActions: [%s]}}`, rule, action)
}

func TestAdmissionPolicies(t *testing.T) {
	const onUpdate, onBoth = "operations: [UPDATE], resources: [widgets]", "operations: [CREATE, UPDATE], resources: [widgets]"
	createOnly, webhook := []string{"[CREATE, UPDATE]", "[CREATE]"}, []string{"ValidatingWebhookConfiguration"}
	judgeAll(t, map[string]example{
		"one covers updates":         {edits: createOnly, add: policyOn(onUpdate, "Deny")},
		"one that warns covers none": {edits: createOnly, add: policyOn(onUpdate, "Warn"), want: "risk no-bypass: on an update"},
		"one for some names":         {edits: createOnly, add: policyOn(onUpdate+", resourceNames: [a]", "Deny"), want: "unseen no-bypass: resourceNames"},
		"in place of the webhook":    {without: webhook, add: policyOn(onBoth, "Deny")},
		"not enforced":               {without: webhook, add: policyOn(onBoth, "Audit"), want: "fault webhooks-registered: at least one webhook"},
		"on CREATE alone":            {without: webhook, add: policyOn("operations: [CREATE], resources: [widgets]", "Deny"), want: "risk no-bypass: validating policy rules"},
		"with the singular":          {add: policyOn("operations: [CREATE], resources: [widget]", "Deny"), want: "fault webhooks-registered: validating policy rules"},
	})
}
