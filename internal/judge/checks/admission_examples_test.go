package checks

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

// answers has the operator give one outcome for the case of a name.
func answers(name string, outcome cases.Outcome) func(*operator) {
	return func(o *operator) {
		o.Verdict = func(request cases.Request) cases.Outcome {
			if request.Case.Object.GetName() == name {
				return outcome
			}
			return cases.Outcome{}
		}
	}
}

func onlyValidCases(o *operator) {
	o.Known.Cases, o.Known.Canaries = o.Known.Cases[:1], o.Known.Cases[:1]
}

func onlyMutates(o *operator) {
	o.Entries[0].Holder.Resource = objects.Mutating
	onlyValidCases(o)
	o.Rebase()
}

func onlyOnDelete(o *operator) {
	o.Entries[0].Rules[0].Operations = []admissionv1.OperationType{admissionv1.Delete}
	o.Known.Cases, o.Known.Canaries = o.Known.Cases[:1], nil
	o.Rebase()
}

var optIn = &metav1.LabelSelector{MatchLabels: map[string]string{"checked": "yes"}}

var admissionExamples = []example{
	{id: "accepts-valid", status: report.Pass, says: "1 valid case accepted, with answers from 1 of 1 entry"},
	{id: "accepts-valid", name: "an entry is never called", status: report.Pass, says: "1 of 2 entries",
		script: together(withSecondEntry, func(o *operator) { o.Entries[1].Rules[0].Resources = []string{"gadgets"} })},
	{id: "accepts-valid", name: "a panic", script: answers("valid", cases.Outcome{Verdict: cases.Panicked}), status: report.Fail, says: "a panic", advises: "stack trace"},
	{id: "accepts-valid", name: "denied", script: answers("valid", cases.Outcome{Verdict: cases.Denied, Webhook: "w"}), status: report.Fail, says: "a denial by w", advises: "Correct its rule"},
	{id: "accepts-valid", name: "a default is missing", status: report.Fail, says: "spec.size",
		script: func(o *operator) {
			o.Known.Cases[0].Defaults = map[string]any{"spec": map[string]any{"size": int64(2)}}
		}},
	{id: "accepts-valid", name: "not selected", script: func(o *operator) { o.Entries[0].NamespaceSelector = optIn }, status: report.NotRun, says: "leaves out the namespace"},
	{id: "accepts-valid", name: "selected and never called", script: answers("valid", cases.Outcome{Verdict: cases.Accepted}), status: report.NotRun, says: "counted no answer"},
	{id: "accepts-valid", name: "a call fails open", script: func(o *operator) { o.FailsOpen = true }, status: report.Fail, says: "failurePolicy Ignore hid"},

	{id: "rejects-invalid", status: report.Pass, says: "1 denied by the webhook"},
	{id: "rejects-invalid", name: "accepted", script: answers("invalid", cases.Outcome{Verdict: cases.Accepted}), status: report.Fail, says: "it was accepted", advises: "Connect the validation"},
	{id: "rejects-invalid", name: "by another webhook", script: answers("invalid", cases.Outcome{Verdict: cases.Denied, Webhook: "theirs"}), status: report.Fail, says: "by the operator", advises: "another webhook"},
	{id: "rejects-invalid", name: "a failed call", status: report.Fail, says: "failed webhook call", advises: "no handler",
		script: answers("invalid", cases.Outcome{Verdict: cases.CallFailed, Message: "the server could not find the requested resource"})},
	{id: "rejects-invalid", name: "not selected", script: func(o *operator) { o.Entries[0].ObjectSelector = optIn }, status: report.Fail, says: "objectSelector", advises: "objectSelector"},
	{id: "rejects-invalid", name: "no UPDATE", status: report.Fail, says: "do not list UPDATE", advises: "Add UPDATE",
		script: together(dropUpdate, func(o *operator) { o.Known.Cases[1].Base = checktest.Case("base", cases.Accepted) })},
	{id: "rejects-invalid", name: "all is denied", script: answers("valid", cases.Outcome{Verdict: cases.Denied}), status: report.NotRun, says: "proves nothing"},
	{id: "rejects-invalid", name: "only on DELETE", script: onlyOnDelete, status: report.Skip, says: "is called on CREATE"},
	{id: "outage-fails-closed", name: "only on DELETE", script: onlyOnDelete, status: report.Skip, says: "on CREATE"},
	{id: "rollout-no-drops", name: "only on DELETE", script: onlyOnDelete, status: report.Skip, says: "on CREATE"},
	{id: "rejects-invalid", name: "it only mutates", script: onlyMutates, status: report.Skip, says: "no validating entry"},

	{id: "outage-fails-closed", status: report.Pass, says: "kept out"},
	{id: "outage-fails-closed", name: "Ignore", script: func(o *operator) { o.Entries[0].FailurePolicy = new(admissionv1.Ignore) }, status: report.Fail, says: "fails open"},
	{id: "outage-fails-closed", name: "it only mutates", script: onlyMutates, status: report.Skip, says: "no validating entry"},

	{id: "cold-start-recovers/returns", status: report.Pass, says: "returned from zero pods"},
	{id: "cold-start-recovers/returns", name: "a webhook on pods", status: report.Fail, says: "kube-system to take pods",
		script: func(o *operator) {
			rule := &o.Entries[0].Rules[0]
			rule.APIGroups, rule.Resources = []string{"*"}, []string{"*"}
		}},
	{id: "cold-start-recovers/installer", status: report.Pass, says: "1 of 1 writes of the installer"},
	{id: "cold-start-recovers/installer", name: "a webhook on Secrets", script: refusesTheInstaller(checktest.EntryName), status: report.Fail,
		says: "a new record to go through", advises: "namespaceSelector"},
	{id: "cold-start-recovers/installer", name: "somebody else's webhook", script: refusesTheInstaller("other"), status: report.NotRun, says: "a reason of its own"},
	{id: "cold-start-recovers/returns", name: "it stays down", hidesCause: true, script: after[check.Start](unready), status: report.Fail, says: "to be Ready"},

	{id: "finalizer-removable", status: report.Pass, says: "shed its finalizer"},
	{id: "finalizer-removable", name: "denied", status: report.Fail, says: "a denial by w",
		script: func(o *operator) {
			o.Verdict = func(request cases.Request) cases.Outcome {
				if request.Verb == cases.RemoveFinalizers {
					return cases.Outcome{Verdict: cases.Denied, Webhook: "w"}
				}
				return cases.Outcome{}
			}
		}},
}
