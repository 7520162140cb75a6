package checks

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

func leavesAlone(map[string]any) {}

// crowded gives the last ten requests of a burst an outcome.
func crowded(outcome cases.Outcome) func(*operator) {
	return func(o *operator) {
		o.Answers.Crowded = func(i int, answer *check.Timed) {
			if i >= burstSize-10 {
				answer.Outcome = outcome
			}
		}
	}
}

// oldVersion adds a conversion entry, and a version v1alpha1 that is not served.
func oldVersion(unknown string) func(*operator) {
	return func(o *operator) {
		entry := o.Entry(checktest.Widgets.GroupResource().String())
		entry.Holder.Resource, entry.Rules = objects.CRDs, nil
		entry.Kind, entry.StorageVersion = o.Kinds[0].GroupKind(), "v1"
		o.Entries = append(o.Entries, entry)
		o.Rebase()
		o.Answers.Unserved, o.Answers.Unknown = []string{"v1alpha1"}, unknown
	}
}

// statusWithout gives both versions a status, of which the way to the second drops a field.
func statusWithout(field string) func(*operator) {
	return together(secondVersion("v2", leavesAlone), func(o *operator) {
		text := map[string]any{"type": "string"}
		status := map[string]any{"type": "object", "properties": map[string]any{"phase": text, "conditions": map[string]any{"type": "array", "items": text}}}
		for _, kind := range o.Kinds {
			kind.Schema, _ = generate.FromCRD(map[string]any{"properties": map[string]any{"spec": kind.Schema.Properties["spec"], "status": status}})
			kind.Subresources = []string{"status"}
		}
		o.Convert = func(object map[string]any) {
			if status, present := object["status"].(map[string]any); present && object["apiVersion"] == checktest.Widgets.Group+"/v2" {
				delete(status, field)
			}
		}
	})
}

func sampleHasColour(colour string) func(*operator) {
	return func(o *operator) { o.Known.Cases[0].Object.Object["spec"].(map[string]any)["colour"] = colour }
}

func mutatorCameLater(o *operator) { o.Known.Baseline.Installed = o.Entries[:1] }

var evidenceExamples = []example{
	{id: "entries-act", script: mutates(paintsRed), status: report.Pass, says: "2 of 2 entries", notes: "mutate.example.com changed"},
	{id: "entries-act", name: "an idle mutator", script: mutates(leavesAlone), status: report.Fail, says: "mutate.example.com changed no object", advises: "annotation"},
	{id: "entries-act", name: "an idle entry that came later and stays", status: report.Fail, says: "mutate.example.com changed no object",
		script: together(mutates(leavesAlone), mutatorCameLater)},
	{id: "entries-act", name: "an idle entry that came later and went", status: report.Pass, says: "1 of 2 entries", notes: "has gone again",
		script: func(o *operator) {
			together(mutates(func(map[string]any) { o.Entries = o.Entries[:1] }), mutatorCameLater)(o)
		}},
	{id: "entries-act", name: "only empty values", status: report.Fail, says: "changed no object",
		script: mutates(func(spec map[string]any) { spec["resources"] = map[string]any{} })},
	{id: "entries-act", name: "a default of false", script: mutates(func(spec map[string]any) { spec["paused"] = false }), status: report.Pass, says: "2 of 2"},
	{id: "entries-act", name: "an idle validator", script: together(noCases, deniesNothing), status: report.Fail, says: "denied no object", advises: "hookproof/expect: denied"},
	{id: "entries-act", name: "it only fails to decode", status: report.Fail, says: "denied no object",
		script: together(noCases, deniesNothing, func(o *operator) {
			o.Validate = func(r review) cases.Outcome {
				if hasNegativeCount(r) {
					return cases.Outcome{Verdict: cases.Denied, Message: "cannot unmarshal number"}
				}
				return cases.Outcome{}
			}
		})},
	{id: "entries-act", name: "it denies only updates", status: report.Pass, says: "1 of 1 entry",
		script: together(noCases, func(o *operator) {
			o.Validate = func(r review) cases.Outcome {
				if r.Operation != admissionv1.Update {
					return cases.Outcome{}
				}
				return checktest.DenyLarge(r)
			}
		})},
	{id: "entries-act", name: "another project's kind", status: report.Pass, says: "1 of 2 entries changed or denied an object; the rest is unproven", notes: "`prerequisites`",
		script: together(withSecondEntry, func(o *operator) { o.Entries[1].Rules[0].APIGroups = []string{"other.io"} }, (*operator).Rebase)},
	{id: "entries-act", name: "never called", status: report.Fail, says: "second.example.com denied no object", advises: "never called",
		script: together(withSecondEntry, func(o *operator) { o.Entries[1].NamespaceSelector = optIn }, (*operator).Rebase)},
	{id: "entries-act", name: "somebody else's cluster", script: readOnly, status: report.Skip, says: "--disrupt"},
	{id: "mutation-idempotent", name: "an idle mutator", script: mutates(leavesAlone), status: report.Skip, says: "changed no new object"},
	{id: "mutation-keeps-fields", name: "an idle mutator", script: mutates(leavesAlone), status: report.Skip, says: "changed no new object"},

	{id: "survives-bursts", status: report.Pass, says: "1 of 1 entry answered 50 requests at once; the median took 26ms, and the slowest 50ms"},
	{id: "survives-bursts", name: "timeouts", status: report.Fail, says: "that 10 were not", advises: "rate limit",
		script: crowded(cases.Outcome{Verdict: cases.CallFailed, Webhook: checktest.EntryName, Message: "context deadline exceeded"})},
	{id: "survives-bursts", name: "a limit's denials", status: report.Fail, says: "rate limiter",
		script: crowded(cases.Outcome{Verdict: cases.Denied, Webhook: checktest.EntryName, Message: "client rate limiter Wait returned an error"})},
	{id: "survives-bursts", name: "Ignore", script: func(o *operator) { o.FailsOpen = true }, status: report.Fail, says: "Ignore hid"},
	{id: "survives-bursts", name: "a restart", status: report.Fail, says: "restarted", advises: "memory",
		script: func(o *operator) { o.Answers.Crowded = func(int, *check.Timed) { o.ReplacePods(1) } }},
	{id: "survives-bursts", name: "another's webhook", status: report.NotRun, says: "not at the operator",
		script: crowded(cases.Outcome{Verdict: cases.CallFailed, Webhook: "other.io"})},
	{id: "survives-bursts", name: "somebody else's cluster", script: readOnly, status: report.Skip, says: "--disrupt"},

	{id: "entries-answer", name: "an old version", script: oldVersion(""), status: report.Pass, says: "2 of 2 entries answered, on 3 of 3 operations, and for 1 version that is not served"},
	{id: "entries-answer", name: "a forgotten version", script: oldVersion("v1alpha1"), status: report.Fail, says: "to convert from v1alpha1", advises: "migrate"},

	{id: "conversion-round-trips/current", name: "a whole status", script: statusWithout(""), status: report.Pass, says: "4 of 4 fields of their status"},
	{id: "conversion-round-trips/current", name: "lost conditions", script: statusWithout("conditions"), status: report.Fail, says: "status.conditions is gone"},
	{id: "conversion-round-trips/current", name: "a version as a number", status: report.Fail, says: `spec.colour is "1.1", and was "1.10"`,
		script: together(sampleHasColour("2.5"), secondVersion("v2", func(spec map[string]any) {
			if colour, present := spec["colour"].(string); present {
				spec["colour"] = strings.TrimSuffix(colour, "0")
			}
		}))},
}
