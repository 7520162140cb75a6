package checks

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

func allowsAll(checktest.Review) cases.Outcome { return cases.Outcome{} }

// withAdmissionPolicy adds one beside the webhook, and then makes further changes.
func withAdmissionPolicy(changes ...func(*operator)) func(*operator) {
	return func(o *operator) {
		o.Policies = webhooks.Entries{o.Policy("rules")}
		o.Rebase()
		for _, change := range changes {
			change(o)
		}
	}
}

func dropsWebhook(o *operator) {
	o.Entries = nil
	o.Rebase()
}

func hasNoCases(o *operator) { o.Known.Cases, o.Known.Canaries = nil, nil }

func assumesCount(o *operator) {
	o.Evaluate = func(review checktest.Review) cases.Outcome {
		if parts, _ := review.Spec()["parts"].([]any); len(parts) > 0 {
			return cases.Outcome{Verdict: cases.Unevaluated, Message: "expression 'x' resulted in error: no such key: count"}
		}
		return checktest.DenyLarge(review)
	}
}

func deniedByPolicy(name string) func(*operator) {
	return func(o *operator) {
		o.Verdict = func(request cases.Request) cases.Outcome {
			if request.Case.Expect != cases.Denied {
				return cases.Outcome{}
			}
			return cases.Outcome{Verdict: cases.Denied, Webhook: name, ByPolicy: true}
		}
	}
}

func onOperation(entries webhooks.Entries, operation admissionv1.OperationType) {
	entries[0].Rules[0].Operations = []admissionv1.OperationType{operation}
}

func turnsWebhookOff(o *operator) {
	after[check.Install](func(o *operator) { o.Entries, o.Pods[0].Pod.Spec.Volumes = nil, nil })(o)
}

var policyExamples = []example{
	{id: "webhooks-registered", name: "only a policy", script: withAdmissionPolicy(dropsWebhook), status: report.Pass, says: "1 admission policy, and no webhook"},
	{
		id: "webhooks-registered", name: "a policy that is not enforced", status: report.Fail, says: "no binding that enforces it", advises: "Deny",
		script: withAdmissionPolicy(func(o *operator) { o.Policies[0].Unused = true }, dropsWebhook),
	},
	{
		id: "webhooks-registered", name: "a policy in place of a shipped entry", status: report.Fail, says: "at least one webhook",
		script: withAdmissionPolicy(func(o *operator) { o.Entries = nil }),
	},
	{
		id: "webhooks-registered", name: "a policy with the singular", status: report.Fail, says: "validating policy rules",
		script: withAdmissionPolicy(shipsCRD, func(o *operator) { o.Policies[0].Rules[0].Resources = []string{"widget"} }),
	},
	{id: "secret-valid", name: "only a policy", script: withAdmissionPolicy(dropsWebhook), status: report.Skip, says: "only admission policies"},
	{id: "accepts-valid", name: "only a policy", script: withAdmissionPolicy(dropsWebhook), status: report.Pass, says: "1 valid case accepted, selected by 1 admission policy"},
	{id: "accepts-valid", name: "only a policy, and no case", script: withAdmissionPolicy(dropsWebhook, hasNoCases), status: report.Pass, says: "1 generated object accepted"},
	{id: "rejects-invalid", name: "a rule in a policy", script: withAdmissionPolicy(), status: report.Pass, says: "1 denied by a policy, 0 by a webhook"},
	{id: "rejects-invalid", name: "only a policy, and no case", script: withAdmissionPolicy(dropsWebhook, hasNoCases), status: report.Pass, says: "found by varying"},
	{id: "rejects-invalid", name: "somebody else's policy", script: withAdmissionPolicy(deniedByPolicy("theirs")), status: report.Fail, says: "by the operator"},
	{id: "rejects-invalid", name: "a policy with the entry's name", script: deniedByPolicy(checktest.EntryName), status: report.Fail, says: "by the operator"},
	{id: "disabled-cleanly", name: "a policy still denies", script: withAdmissionPolicy(turnsWebhookOff), status: report.Pass, says: "0 invalid objects"},
	{id: "disabled-cleanly", name: "somebody else's policy denies", script: withAdmissionPolicy(turnsWebhookOff, deniedByPolicy("theirs")), status: report.Fail, says: "the policy theirs", hidesCause: true},
	{id: "survives-variations", name: "only a policy", script: withAdmissionPolicy(dropsWebhook), status: report.Pass, says: "variations of 1 kind"},
	{id: "survives-variations", name: "an expression fails", script: withAdmissionPolicy(dropsWebhook, assumesCount), status: report.Fail, says: "no such key", advises: "has()"},
	{
		id: "survives-variations", name: "an expression fails open", status: report.Fail, says: "which failurePolicy Ignore hid", advises: "has()",
		script: withAdmissionPolicy(dropsWebhook, assumesCount, func(o *operator) { o.Policies[0].FailurePolicy = new(admissionv1.Ignore) }),
	},
	{id: "entries-act", name: "only a policy", script: withAdmissionPolicy(dropsWebhook), status: report.Pass, says: "1 of 1 admission policy"},
	{
		id: "entries-act", name: "a policy about other users", status: report.Pass, says: "the rest is unproven", notes: "validating policy rules is unproven",
		script: withAdmissionPolicy(func(o *operator) { o.Evaluate = allowsAll }),
	},
	{
		id: "no-bypass", name: "a policy on UPDATE", status: report.Pass, says: "kept out",
		script: withAdmissionPolicy(func(o *operator) {
			onOperation(o.Entries, admissionv1.Create)
			onOperation(o.Policies, admissionv1.Update)
			o.Rebase()
		}),
	},
	{
		id: "no-bypass", name: "a policy on CREATE alone", status: report.Fail, says: "an update to", advises: "Add UPDATE",
		script: withAdmissionPolicy(func(o *operator) { onOperation(o.Policies, admissionv1.Create) }, dropsWebhook),
	},
	{
		id: "outage-fails-closed", name: "a policy's denial is no proof", status: report.Skip, says: "only its policies denied",
		script: withAdmissionPolicy(hasNoCases, func(o *operator) { o.Validate = allowsAll }),
	},
	{
		id: "reapply-keeps-trust", name: "a policy is lost", status: report.Fail, says: "validating policy rules gone",
		script: withAdmissionPolicy(after[check.Apply](func(o *operator) { o.Policies = nil })),
	},
}
