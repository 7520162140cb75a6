package checks

import (
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

type review = checktest.Review

var (
	panics  = cases.Outcome{Verdict: cases.Panicked, Message: "panic: nil pointer"}
	hangsUp = cases.Outcome{Verdict: cases.CallFailed, Message: `Post "https://webhook": EOF`}
	noPath  = cases.Outcome{Verdict: cases.CallFailed, Message: "the server could not find the requested resource"}
)

func noCases(o *operator) { o.Known.Cases, o.Known.Canaries = nil, nil }

func readOnly(o *operator) { o.Known.ReadOnly, o.Known.CannotStore = true, "it needs --disrupt" }

func ignoresFailures(o *operator) { o.Entries[0].FailurePolicy = new(admissionv1.Ignore) }

func alsoOn(operation admissionv1.OperationType) func(*operator) {
	return func(o *operator) {
		o.Entries[0].Rules[0].Operations = append(o.Entries[0].Rules[0].Operations, operation)
	}
}

// gives has the validator return an outcome for some requests.
func gives(outcome cases.Outcome, when func(review) bool) func(*operator) {
	return func(o *operator) {
		o.Validate = func(r review) cases.Outcome {
			if when(r) {
				return outcome
			}
			return checktest.DenyLarge(r)
		}
	}
}

func always(review) bool { return true }

func onDelete(r review) bool { return r.Operation == admissionv1.Delete }

func hasNegativeCount(r review) bool {
	count, _ := generate.Path{"spec", "parts", 0, "count"}.Get(r.Object)
	return count == int64(-1)
}

func deniesNothing(o *operator) { o.Validate = func(review) cases.Outcome { return cases.Outcome{} } }

// mutates adds a mutating entry that changes the spec in place.
func mutates(change func(spec map[string]any)) func(*operator) {
	return func(o *operator) {
		entry := o.Entry("mutate.example.com")
		entry.Holder.Resource = objects.Mutating
		o.Entries = append(o.Entries, entry)
		o.Rebase()
		o.Mutate = func(r review) cases.Outcome {
			change(r.Spec())
			return cases.Outcome{}
		}
	}
}

// mutatorPanics does so where a field has a value.
func mutatorPanics(field string, value any) func(*operator) {
	return together(mutates(nil), func(o *operator) {
		o.Mutate = func(r review) cases.Outcome {
			if r.Spec()[field] == value {
				return panics
			}
			return cases.Outcome{}
		}
	})
}

func paintsRed(spec map[string]any) { spec["colour"] = "red" }

func dropsColour(spec map[string]any) { delete(spec, "colour") }

// secondVersion has a conversion that changes the spec on the way to one version.
func secondVersion(to string, change func(spec map[string]any)) func(*operator) {
	return func(o *operator) {
		o.Kinds = append(o.Kinds, checktest.Kind("v2"))
		o.Kinds[0].Converted, o.Kinds[1].Converted = true, true
		o.Convert = func(object map[string]any) {
			if strings.HasSuffix(object["apiVersion"].(string), to) {
				change(review{Object: object}.Spec())
			}
		}
	}
}

func shouts(spec map[string]any) {
	if colour, present := spec["colour"].(string); present {
		spec["colour"] = strings.ToUpper(colour)
	}
}

func deprecatesSecond(o *operator) { o.Kinds[1].Deprecated = true }

func scalable(o *operator) {
	o.Kinds[0].Subresources, o.Kinds[0].ScalePath = []string{"scale"}, generate.Path{"spec", "size"}
}

func matchesExactly(o *operator) { o.Entries[0].MatchPolicy = new(admissionv1.Exact) }

var handlerExamples = []example{
	{id: "entries-answer", status: report.Pass, says: "1 of 1 entry answered, on 2 of 2 operations"},
	{id: "entries-answer", name: "no cases", script: together(noCases, alsoOn(admissionv1.Delete)), status: report.Pass, says: "3 of 3 operations"},
	{id: "entries-answer", name: "a denial is an answer", script: together(alsoOn(admissionv1.Delete), gives(panics, onDelete)), status: report.Pass, says: "3 of 3"},
	{id: "entries-answer", name: "CONNECT", script: alsoOn(admissionv1.Connect), status: report.Pass, says: "2 of 3 operations; the rest is unproven", notes: "cannot connect"},
	{id: "entries-answer", name: "nothing is stored", script: readOnly, status: report.Pass, says: "1 of 2 operations", notes: "--disrupt"},
	{id: "entries-answer", name: "another project's kind", status: report.Pass, says: "1 of 2 entries", notes: "`prerequisites`",
		script: together(withSecondEntry, func(o *operator) { o.Entries[1].Rules[0].APIGroups = []string{"other.io"} }, (*operator).Rebase)},
	{id: "entries-answer", name: "its own labels", script: func(o *operator) { o.Entries[0].ObjectSelector = optIn }, status: report.Pass, says: "2 of 2"},
	{id: "entries-answer", name: "a second entry has no handler", status: report.Fail, says: "second.example.com on CREATE", advises: "no handler",
		script: together(withSecondEntry, noCases, gives(noPath, func(r review) bool { return r.Entry != checktest.EntryName }))},
	{id: "entries-answer", name: "Ignore hides a hang-up", status: report.Fail, says: "Ignore hid", advises: "hung up",
		script: together(ignoresFailures, alsoOn(admissionv1.Delete), gives(hangsUp, onDelete))},
	{id: "entries-answer", name: "none is reached", script: together(noCases, func(o *operator) { o.Entries[0].NamespaceSelector = optIn }), status: report.NotRun, says: "no entry was reached"},

	{id: "objects-manageable", script: alsoOn(admissionv1.Delete), status: report.Pass, says: "1 kind stored, labelled, applied and deleted"},
	{id: "objects-manageable", name: "a policy", status: report.Pass, says: "a step was denied", notes: "could not be deleted",
		script: together(alsoOn(admissionv1.Delete), gives(cases.Outcome{Verdict: cases.Denied, Message: "still in use"}, onDelete))},
	{id: "objects-manageable", name: "a decoding error", status: report.Fail, says: "to be deleted", advises: "oldObject",
		script: together(alsoOn(admissionv1.Delete), gives(cases.Outcome{Verdict: cases.Denied, Message: "there is no content to decode"}, onDelete))},
	{id: "objects-manageable", name: "a panic", status: report.Fail, says: "to be labelled", script: gives(panics, func(r review) bool { return r.Verb == cases.Label })},
	{id: "objects-manageable", name: "the mutator spoils an update", status: report.Fail, says: "to be applied again", advises: "add nothing twice",
		script: together(mutates(nil), func(o *operator) {
			o.Mutate = func(r review) cases.Outcome {
				if r.Verb == cases.Apply {
					r.Spec()["colour"] = ""
				}
				return cases.Outcome{}
			}
		})},
	{id: "objects-manageable", name: "the mutator spoils all", status: report.Fail, says: "valid without the mutator",
		script: together(noCases, mutates(func(spec map[string]any) { spec["colour"] = "" }))},
	{id: "objects-manageable", name: "all is denied", script: together(noCases, gives(cases.Outcome{Verdict: cases.Denied}, always)), status: report.NotRun, says: "list a valid sample"},
	{id: "objects-manageable", name: "somebody else's cluster", script: readOnly, status: report.Skip, says: "--disrupt"},

	{id: "survives-variations", status: report.Pass, says: "variations of 1 kind"},
	{id: "survives-variations", name: "a panic", script: gives(panics, hasNegativeCount), status: report.Fail, says: "the Widget {spec: {parts: [{count: -1, name: sample}]}}; found a panic"},
	{id: "survives-variations", name: "hidden", script: together(ignoresFailures, gives(hangsUp, hasNegativeCount)), status: report.Fail, says: "Ignore hid"},
	{id: "survives-variations", name: "only on update", status: report.Fail, says: "the update of the Widget {} to the Widget {spec: {parts: [{count: -1",
		script: gives(panics, func(r review) bool { return r.Operation == admissionv1.Update && hasNegativeCount(r) })},
	{id: "survives-variations", name: "a crash", status: report.Fail, says: "count: -1, name: sample}]}}; found that the webhook went down",
		script: func(o *operator) {
			gives(hangsUp, func(r review) bool {
				if hasNegativeCount(r) {
					o.Pods = nil
				}
				return o.Pods == nil
			})(o)
		}},
	{id: "survives-variations", name: "a call fails once", status: report.Pass, says: "variations",
		script: func(o *operator) {
			failed := false
			gives(hangsUp, func(r review) bool {
				fails := !failed && hasNegativeCount(r)
				failed = failed || fails
				return fails
			})(o)
		}},
	{id: "survives-variations", name: "a restart alone", hidesCause: true, status: report.Fail, says: "OOMKilled",
		script: func(o *operator) {
			end := &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(time.Now().Add(time.Minute))}
			o.Pods[0].Pod.Status.ContainerStatuses = []corev1.ContainerStatus{{LastTerminationState: corev1.ContainerState{Terminated: end}}}
		}},
	{id: "survives-variations", name: "the mutator panics on a valid object", script: mutatorPanics("size", int64(-1)), status: report.Fail, says: "{spec: {size: -1}}"},
	{id: "survives-variations", name: "the mutator panics on an invalid one", script: mutatorPanics("size", int64(0)), status: report.Pass, says: "variations"},
	{id: "survives-variations", name: "somebody else's cluster", script: together(mutatorPanics("size", int64(0)), readOnly), status: report.Skip, says: "--disrupt"},
	{id: "survives-variations", name: "the mutator spoils another field", status: report.Fail, says: "valid without the mutator",
		script: mutates(func(spec map[string]any) {
			if spec["parts"] != nil {
				spec["colour"] = ""
			}
		})},

	{id: "mutation-idempotent", script: mutates(paintsRed), status: report.Pass, says: "came back the same"},
	{id: "mutation-idempotent", name: "a prefix", status: report.Fail, says: `spec.colour is "dark-dark-sample", and was "dark-sample"`,
		script: mutates(func(spec map[string]any) {
			if colour, present := spec["colour"].(string); present {
				spec["colour"] = "dark-" + colour
			}
		})},
	{id: "mutation-idempotent", name: "denied the second time", status: report.Fail, says: "a denial",
		script: mutates(func(spec map[string]any) {
			size, _ := spec["size"].(int64)
			spec["size"] = size + 6
		})},
	{id: "mutation-idempotent", name: "no mutator", status: report.Skip, says: "no mutating entry"},

	{id: "mutation-keeps-fields", name: "a changed value", script: mutates(paintsRed), status: report.Pass, says: "kept their fields"},
	{id: "mutation-keeps-fields", script: mutates(dropsColour), status: report.Fail, says: "{spec: {colour: sample}} to keep its fields"},
	{id: "mutation-keeps-fields", name: "a replaced list", status: report.Fail, says: "spec.parts[0] is gone",
		script: mutates(func(spec map[string]any) { spec["parts"] = []any{map[string]any{"name": "own"}} })},
	{id: "mutation-keeps-fields", name: "a case expects it", status: report.Pass, says: "kept their fields",
		script: together(mutates(dropsColour), func(o *operator) { o.Known.Cases[0].Removes = []generate.Path{{"spec", "colour"}} })},
	{id: "mutation-keeps-fields", name: "the conversion's doing", script: together(mutates(shouts), secondVersion("v1", dropsColour)), status: report.Pass, says: "kept their fields"},

	{id: "conversion-round-trips/current", name: "a spelling", script: secondVersion("v2", shouts), status: report.Pass, says: "left their objects whole"},
	{id: "conversion-round-trips/current", name: "lost on the way out", script: secondVersion("v2", dropsColour), status: report.Fail, says: "{spec: {colour: sample}}, written in v1, and read and written back in v2"},
	{id: "conversion-round-trips/current", name: "a changed value", script: secondVersion("v1", paintsRed), status: report.Fail, says: `spec.colour is "red"`},
	{id: "conversion-round-trips/current", name: "the mutator's doing", script: together(secondVersion("v2", shouts), mutates(dropsColour)), status: report.Pass, says: "whole"},
	{id: "conversion-round-trips/current", name: "one version", status: report.Skip, says: "two served versions"},
	{id: "conversion-round-trips/deprecated", script: together(secondVersion("v2", shouts), deprecatesSecond), status: report.Pass, says: "whole"},
	{id: "conversion-round-trips/deprecated", script: together(secondVersion("v2", dropsColour), deprecatesSecond), status: report.Fail, says: "spec.colour is gone"},
	{id: "conversion-round-trips/deprecated", name: "what is left is denied", status: report.Fail, says: "denies what is left",
		script: together(secondVersion("v2", dropsColour), deprecatesSecond, func(o *operator) {
			o.Verdict = func(request cases.Request) (outcome cases.Outcome) {
				if request.Verb == cases.Replace && !request.Unchecked {
					outcome.Verdict = cases.Denied
				}
				return outcome
			}
		})},
	{id: "conversion-round-trips", name: "a deprecated version only warns", status: report.Warn, says: "deprecated: ",
		script: together(secondVersion("v2", dropsColour), deprecatesSecond, func(o *operator) { o.Known.Scenario.Strict = false })},

	{id: "no-bypass", status: report.Pass, says: "2 denied values kept out: 2 as updates"},
	{id: "no-bypass", name: "no UPDATE", script: together(dropUpdate, (*operator).Rebase), status: report.Fail, says: "an update to the Widget {spec: {size: 100000}}", advises: "Add UPDATE"},
	{id: "no-bypass", name: "scale", script: scalable, status: report.Fail, says: "scaling a Widget to 11", advises: "widgets/scale"},
	{id: "no-bypass", name: "scale is checked", status: report.Pass, says: "2 through scale",
		script: together(scalable, func(o *operator) { o.Entries[0].Rules[0].Resources = []string{"widgets", "widgets/scale"} })},
	{id: "no-bypass", name: "another version", script: together(secondVersion("v2", shouts), matchesExactly), status: report.Fail, says: "in v2", advises: "matchPolicy"},
	{id: "no-bypass", name: "the other version cannot say it", status: report.Pass, says: "0 in other versions",
		script: together(secondVersion("v2", func(spec map[string]any) { delete(spec, "size") }), matchesExactly)},
	{id: "no-bypass", name: "a mutator mends the update", status: report.Pass, says: "kept out",
		script: together(dropUpdate, mutates(func(spec map[string]any) { spec["size"] = int64(1) }), func(o *operator) {
			o.Entries[1].Rules[0].Operations = []admissionv1.OperationType{admissionv1.Update}
			o.Rebase()
		})},
	{id: "no-bypass", name: "no rule", script: together(onlyValidCases, deniesNothing), status: report.Skip, says: "nothing was denied"},
	{id: "no-bypass", name: "somebody else's cluster", script: readOnly, status: report.Skip, says: "--disrupt"},

	{id: "accepts-valid", name: "no case", script: noCases, status: report.Pass, says: "1 generated object accepted"},
	{id: "accepts-valid", name: "no case, and all is denied", script: together(noCases, gives(cases.Outcome{Verdict: cases.Denied}, always)), status: report.NotRun, says: "list a valid sample"},
	{id: "rejects-invalid", name: "no invalid case", script: onlyValidCases, status: report.Pass, says: "1 denial was found by varying valid objects, and not asked for"},
	{id: "rejects-invalid", name: "no rule", script: together(noCases, deniesNothing), status: report.Skip, says: "answers, and denied none"},
	{id: "rejects-invalid", name: "no case, and all is denied", script: together(noCases, gives(cases.Outcome{Verdict: cases.Denied}, always)), status: report.NotRun, says: "no valid object"},
	{id: "outage-fails-closed", name: "no invalid case", script: onlyValidCases, status: report.Pass, says: "kept out"},
	{id: "outage-fails-closed", name: "no invalid case, and Ignore", script: together(onlyValidCases, ignoresFailures), status: report.Fail, says: "fails open"},
	{id: "finalizer-removable", name: "no case", script: noCases, status: report.Pass, says: "shed its finalizer"},
}
