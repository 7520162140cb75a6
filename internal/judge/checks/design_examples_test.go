package checks

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

func ships(manifest string) func(*operator) {
	return func(o *operator) {
		shipped, err := objects.Parse([]byte(manifest))
		if err != nil {
			panic(err)
		}
		o.Known.Shipped, o.Known.IsChart = shipped, true
		o.Service.Spec.Ports[0].TargetPort.IntVal = 9443
	}
}

func shipsJob(hook, app string) func(*operator) {
	return ships(`{apiVersion: batch/v1, kind: Job, metadata: {name: patch, namespace: widgets, annotations: {helm.sh/hook: "` + hook +
		`"}}, spec: {template: {metadata: {labels: {app: ` + app + `}}}}}`)
}

var shipsCRD = ships(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com}}`)

func leavesConversion(isEnding bool) func(*operator) {
	return func(o *operator) {
		entry := o.Entry("gadgets.example.com")
		entry.Holder, entry.Rules = objects.Ref{Resource: objects.CRDs, Name: entry.Name}, nil
		o.Entries = append(o.Entries, entry)
		entry.Ending = isEnding
		after[check.Uninstall](func(o *operator) { o.Entries = append(o.Entries, entry) })(o)
	}
}

func takesVariable(key string) func(*operator) {
	return func(o *operator) {
		from := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "serving"}, Key: key}
		o.Pods[0].Pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PEM", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: from}}}
	}
}

func demandsClientCert(nodes int) func(*operator) {
	return func(o *operator) { o.Pods[0].DemandsClientCert, o.Known.Nodes = true, nodes }
}

// answersDeletion lets the next deletion through, as a bypass would.
func answersDeletion(outcome cases.Outcome) func(*operator) {
	return func(o *operator) {
		hasAnswered := false
		o.Verdict = func(request cases.Request) cases.Outcome {
			if request.Verb != cases.Delete || hasAnswered {
				return cases.Outcome{}
			}
			hasAnswered = true
			return outcome
		}
	}
}

var designExamples = []example{
	{id: "service-selects-own-pods/jobs", name: "its own labels", script: shipsJob("post-install", "patch"), status: report.Pass, says: "no selector matches"},
	{id: "service-selects-own-pods/jobs", name: "before there is a Service", script: shipsJob("pre-install", "widgets"), status: report.Pass},
	{id: "service-selects-own-pods/jobs", name: "the same labels", script: shipsJob("pre-install, pre-upgrade", "widgets"),
		status: report.Fail, says: "the pods of Job patch", advises: "labels of their own"},

	{id: "uninstall-clean/entries", name: "a kept CRD", script: together(shipsCRD, leavesConversion(false)), status: report.Pass, says: "but in the CRDs that the chart keeps"},
	{id: "uninstall-clean/entries", name: "a CRD that never goes", script: together(shipsCRD, leavesConversion(true)), status: report.Fail, advises: "Do not have the CRD deleted"},
	{id: "uninstall-clean/entries", name: "the operator's own CRD", script: leavesConversion(false), status: report.Fail, advises: "Do not have the CRD deleted"},
	{id: "uninstall-clean/kept-crds", status: report.Pass, says: "no CRD that a chart keeps"},
	{id: "uninstall-clean/kept-crds", name: "kept", script: together(shipsCRD, leavesConversion(false)), status: report.Fail, says: "still converting", advises: "Keep the CRD"},

	{id: "secret-mounted", name: "the key in a variable", script: together(noMount, takesVariable("tls.key")), status: report.Fail, says: "secretKeyRef", advises: "as a volume"},
	{id: "secret-mounted", name: "the CA in a variable", script: together(noMount, takesVariable("ca.crt")), status: report.Pass},
	{id: "secret-mounted", name: "a variable beside the mount", script: takesVariable("tls.key"), status: report.Pass},

	{id: "served-chain-trusted", name: "a client certificate", script: demandsClientCert(1), status: report.Fail, says: "demands a client certificate", advises: "authentication off"},
	{id: "served-chain-trusted", name: "an API server that has one", script: demandsClientCert(0), status: report.Pass},

	{id: "finalizer-removable", name: "a deletion is denied", script: answersDeletion(cases.Outcome{Verdict: cases.Denied, Message: "it is in use"}),
		status: report.Pass, says: "shed its finalizer", notes: "the operator's policy"},
	{id: "finalizer-removable", name: "a deletion is not decoded", script: answersDeletion(cases.Outcome{Verdict: cases.Denied, Message: "there is no content to decode"}),
		status: report.Fail, advises: "oldObject"},
}
