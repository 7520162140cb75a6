package checktest

import (
	"context"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// Case makes a widget. The healthy operator gives it the verdict that it expects.
func Case(name string, expect cases.Verdict) *cases.Case {
	return &cases.Case{Position: "cases.yaml:1", Expect: expect, Object: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": Widgets.GroupVersion().String(), "kind": "Widget", "metadata": map[string]any{"name": name},
	}}}
}

// Admit answers as the API server would, with the entries and pods as they are.
func (o *Operator) Admit(_ context.Context, requests ...check.Request) (answers []check.Answer, err error) {
	if err := o.request(); err != nil {
		return nil, err
	}
	for _, request := range requests {
		answers = append(answers, o.answer(request))
	}
	return answers, nil
}

func (o *Operator) answer(request check.Request) check.Answer {
	resource, _ := meta.UnsafeGuessKindToResource(request.Case.Object.GroupVersionKind())
	sent := webhooks.Request{Operation: admissionv1.Create, Resource: resource, Namespace: "cases", Labels: request.Case.Object.GetLabels()}
	if request.Case.Base != nil {
		sent.Operation = admissionv1.Update
	}
	answer := check.Answer{Selection: o.Entries.Select(sent)}
	if o.Verdict != nil {
		answer.Outcome = o.Verdict(request)
	}
	if answer.Verdict == "" {
		answer.Outcome = o.usualOutcome(request, answer.Selection)
	}
	return answer
}

func (o *Operator) usualOutcome(request check.Request, selection webhooks.Selection) cases.Outcome {
	accepted := cases.Outcome{Verdict: cases.Accepted, Object: request.Case.Object.Object}
	if request.Case.Expect == cases.Refused {
		return cases.Outcome{Verdict: cases.Refused}
	}
	if !selection.Reaches() || o.bypassed || !slices.Contains([]check.Verb{check.DryRun, check.Store}, request.Verb) {
		return accepted
	}
	entry := selection.Entries[0]
	switch {
	case len(o.Pods) == 0 && entry.FailsOpen():
		return accepted
	case len(o.Pods) == 0:
		return cases.Outcome{Verdict: cases.CallFailed, Webhook: entry.Name, Message: "no endpoints available"}
	}
	o.calls[webhooks.Call{Type: entry.Type(), Name: entry.Name, Operation: string(selection.Request.Operation)}]++
	if request.Case.Expect == cases.Denied {
		return cases.Outcome{Verdict: cases.Denied, Webhook: entry.Name}
	}
	return accepted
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
