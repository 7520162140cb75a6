package checktest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Case makes a widget. The healthy operator gives it the verdict that it expects.
func Case(name string, expect cases.Verdict) *cases.Case {
	size := int64(1)
	if expect == cases.Denied {
		size = LargestSize + 1
	}
	return &cases.Case{Position: "cases.yaml:1", Expect: expect, Object: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": Widgets.GroupVersion().String(), "kind": "Widget", "metadata": map[string]any{"name": name}, "spec": map[string]any{"size": size},
	}}}
}

// Admit answers as the API server would, with the entries and pods as they are.
func (o *Operator) Admit(_ context.Context, requests ...cases.Request) (answers []cases.Answer, err error) {
	if err := o.request(); err != nil {
		return nil, err
	}
	for _, request := range requests {
		// A patient request gives a pod that has gone down the time to come back.
		if request.Patient && request.Verb == cases.DryRun && len(o.Pods) == 0 {
			o.ReplacePods(1)
		}
		answers = append(answers, o.answer(request))
	}
	return answers, nil
}

func (o *Operator) answer(request cases.Request) cases.Answer {
	c := request.Case
	resource, _ := meta.UnsafeGuessKindToResource(cmp.Or(c.Base, c).Object.GroupVersionKind())
	if c.Subresource != "" {
		resource.Resource += "/" + c.Subresource
	}
	sent := webhooks.Request{Operation: c.Operation(), Resource: resource, Namespace: caseNamespace, Labels: c.Object.GetLabels()}
	if request.Verb == cases.Delete {
		sent.Operation = admissionv1.Delete
	} else if request.Verb != cases.DryRun && request.Verb != cases.Store {
		sent.Operation = admissionv1.Update
	}
	answer := cases.Answer{Selection: slices.Concat(o.Policies.InUse(), o.Entries).Select(sent)}
	if o.Verdict != nil {
		answer.Outcome = o.Verdict(request)
	}
	if answer.Verdict == "" {
		answer.Outcome = o.usualOutcome(request, answer.Selection)
	}
	return answer
}

func (o *Operator) usualOutcome(request cases.Request, selection webhooks.Selection) cases.Outcome {
	name, version := request.Case.Name(), request.Case.Object.GroupVersionKind().Version
	switch {
	case request.Case.Expect == cases.Refused:
		return cases.Outcome{Verdict: cases.Refused}
	case request.Verb == cases.Remove:
		delete(o.Stored, name)
		return cases.Outcome{Verdict: cases.Accepted}
	case request.Verb == cases.List && o.Stored[name] == nil:
		return cases.Outcome{Verdict: cases.Other, Message: "not found"}
	case request.Verb == cases.Read, request.Verb == cases.ReadPast, request.Verb == cases.List:
		return cases.Outcome{Verdict: cases.Accepted, Object: o.convert(o.Stored[name], version)}
	}
	var entries webhooks.Entries
	if goesPast := o.bypassed && request.Unchecked; selection.Reaches() && !goesPast {
		entries = selection.Entries
	}
	outcome := o.admit(request, selection.Request.Operation, entries)
	if outcome.Verdict != cases.Accepted {
		return outcome
	}
	stored := o.convert(outcome.Object, Widgets.Version)
	if request.Verb != cases.DryRun {
		o.Stored[name] = stored
	}
	outcome.Object = o.convert(stored, version)
	return outcome
}

// admit goes in the API server's order: mutation, the schema, validation.
func (o *Operator) admit(request cases.Request, operation admissionv1.OperationType, entries webhooks.Entries) cases.Outcome {
	object := request.Case.Object.DeepCopy().Object
	for _, entry := range entries.OfType(webhooks.Mutating) {
		if outcome := o.call(request, entry, operation, object, o.Mutate); outcome.Verdict != "" {
			return outcome
		}
	}
	if size, _ := (generate.Path{"spec", "size"}).Get(object); size == int64(0) {
		return cases.Outcome{Verdict: cases.Refused, Message: "spec.size: must not be 0"}
	}
	if colour, _ := (generate.Path{"spec", "colour"}).Get(object); colour == "" {
		return cases.Outcome{Verdict: cases.Refused, Message: "spec.colour: must not be empty"}
	}
	for _, entry := range entries.OfType(webhooks.Validating) {
		if outcome := o.call(request, entry, operation, object, o.Validate); outcome.Verdict != "" {
			return outcome
		}
	}
	return cases.Outcome{Verdict: cases.Accepted, Object: object}
}

// call returns nothing if the request goes on.
func (o *Operator) call(request cases.Request, entry webhooks.Entry, operation admissionv1.OperationType, object map[string]any, handler Handler) cases.Outcome {
	if entry.IsPolicy() {
		return o.evaluate(entry, Review{Entry: entry.Name, Operation: operation, Verb: request.Verb, Object: object})
	}
	outcome := cases.Outcome{Verdict: cases.CallFailed, Message: "no endpoints available"}
	if len(o.Pods) > 0 {
		outcome = handler(Review{Entry: entry.Name, Operation: operation, Verb: request.Verb, Object: object})
	}
	if outcome.ConversionFailed() {
		return outcome // the entry was never called
	}
	outcome.Webhook = entry.Name
	switch {
	case outcome.Verdict != cases.CallFailed:
		o.calls[webhooks.Call{Type: entry.Type(), Name: entry.Name, Operation: string(operation)}]++
	case entry.FailsOpen() && !request.Unmask:
		return cases.Outcome{}
	}
	outcome.Hidden = outcome.Verdict == cases.CallFailed && entry.FailsOpen()
	return outcome
}

// evaluate is call for an admission policy, which needs no pod and is not counted.
func (o *Operator) evaluate(policy webhooks.Entry, review Review) cases.Outcome {
	outcome := o.Evaluate(review)
	outcome.Webhook, outcome.ByPolicy = policy.Name, true
	outcome.Hidden = outcome.Verdict == cases.Unevaluated && policy.FailsOpen()
	if outcome.Hidden && !o.closed {
		return cases.Outcome{}
	}
	return outcome
}

// Coverage counts the answers that the healthy operator has given.
func (o *Operator) Coverage(context.Context) (webhooks.Coverage, error) {
	coverage := webhooks.Coverage{Answered: maps.Clone(o.calls), FailedOpen: map[webhooks.Call]int{}}
	for call, count := range o.calls {
		if o.FailsOpen {
			coverage.FailedOpen[webhooks.Call{Type: call.Type, Name: call.Name}] += count
		}
	}
	return coverage, o.request()
}
