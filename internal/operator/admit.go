package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

const inFlight = 8

// caseSet is the scenario's cases, and what has become of them.
type caseSet struct {
	all      []*cases.Case
	admitter admit.Admitter
	verdicts map[string]string
	// madeNamespaces are those that the run has made or labelled for them.
	madeNamespaces []string

	// prepared is set once this install has the cases' namespace and prerequisites.
	prepared bool
	stored   []objects.Ref

	// canaries are the best so far, until chosen is set.
	canaries []*cases.Case
	chosen   bool
	// wrongSince is when the answers began to be clear and wrong, while canaries are being chosen.
	wrongSince time.Time
}

// Admit sends the dry runs of creations side by side, and then the other requests in their order.
// Updates go one at a time, since their bases may share a name or exclude each other.
func (o *Operator) Admit(ctx context.Context, requests ...check.Request) ([]check.Answer, error) {
	// With webhooks off no wait for admission has done it.
	if !o.definition.Scenario.Webhooks {
		if err := o.prepareCases(ctx, nil); err != nil {
			return nil, err
		}
	}
	selector, err := o.newSelector(ctx)
	if err != nil {
		return nil, err
	}
	answers := make([]check.Answer, len(requests))
	isPlain := func(request check.Request) bool {
		return request.Verb == check.DryRun && request.Case.Base == nil && request.Until == ""
	}
	var plain errgroup.Group
	plain.SetLimit(inFlight)
	for i, request := range requests {
		if isPlain(request) {
			plain.Go(func() (err error) {
				answers[i].Outcome, err = o.send(ctx, request)
				return err
			})
		}
	}
	if err := plain.Wait(); err != nil {
		return nil, err
	}
	for i, request := range requests {
		if !isPlain(request) {
			answers[i].Outcome, err = o.sendUntil(ctx, request)
			if err != nil {
				return nil, err
			}
		}
		if request.Verb != check.DryRun || request.Namespace != "" {
			continue
		}
		answers[i].Selection, err = selector.selectionOf(ctx, request.Case)
		if err != nil {
			return nil, err
		}
		if request.Until == "" {
			key := request.Case.Key()
			o.cases.verdicts[key] = cmp.Or(o.cases.verdicts[key], string(answers[i].Verdict))
		}
	}
	return answers, nil
}

func (o *Operator) sendUntil(ctx context.Context, request check.Request) (outcome cases.Outcome, err error) {
	if request.Until == "" {
		return o.send(ctx, request)
	}
	err = o.client.Await(ctx, "the API server to follow the entries", o.timeouts().Converge, func(ctx context.Context) (err error) {
		outcome, err = o.send(ctx, request)
		if err == nil && outcome.Verdict != request.Until {
			return fmt.Errorf("the object should be %s; found %s", request.Until, outcome)
		}
		return err
	})
	return outcome, err
}

func (o *Operator) send(ctx context.Context, request check.Request) (cases.Outcome, error) {
	c, admitter := request.Case, o.cases.admitter
	switch request.Verb {
	case check.Store:
		return o.store(ctx, c.Object)
	case check.RemoveFinalizers:
		return admitter.Patch(ctx, c.Object, []byte(`{"metadata":{"finalizers":null}}`))
	case check.Delete:
		return cases.Outcome{Verdict: cases.Accepted}, o.deleteStored(ctx, c.Object)
	case check.Remove:
		return cases.Outcome{Verdict: cases.Accepted}, o.remove(ctx, c.Object)
	}
	if c.Base != nil {
		return o.sendUpdate(ctx, c)
	}
	admitter.Namespace = cmp.Or(request.Namespace, admitter.Namespace)
	return admitter.Try(ctx, c.Object)
}

func (o *Operator) sendUpdate(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	stored, err := o.store(ctx, c.Base.Object)
	if err == nil && admit.AlreadyExists(stored, c.Base.Object) {
		return o.sendUpdateOfExisting(ctx, c)
	}
	if err != nil || stored.Verdict != cases.Accepted {
		return cases.Outcome{Verdict: cases.Other, Message: fmt.Sprintf("its base %s could not be stored: found %s", c.Base, stored)}, err
	}
	outcome, err := o.cases.admitter.TryUpdate(ctx, c.Base.Object, c.Object)
	return outcome, errors.Join(err, o.remove(ctx, c.Base.Object))
}

// sendUpdateOfExisting takes an object that is there for the base, if it has all that the base has. A dry run leaves it as it is.
func (o *Operator) sendUpdateOfExisting(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	ref, err := o.cases.admitter.Locate(ctx, c.Base.Object)
	if err != nil {
		return cases.Outcome{}, err
	}
	live, err := o.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return cases.Outcome{}, err
	}
	if !c.Base.IsPartOf(live) {
		return cases.Outcome{}, check.NotRun(fmt.Sprintf("%s, the base of %s, is on the cluster already with other content; give the case another name", c.Base, c))
	}
	return o.cases.admitter.TryUpdate(ctx, c.Base.Object, c.Object)
}

// selector says which entries a case reaches.
type selector struct {
	admitter        admit.Admitter
	entries         webhooks.Entries
	namespaceLabels map[string]string
}

func (o *Operator) newSelector(ctx context.Context) (selector, error) {
	entries, err := o.observer.Entries(ctx)
	if err != nil {
		return selector{}, err
	}
	namespace, err := o.client.CoreV1().Namespaces().Get(ctx, o.CaseNamespace(), metav1.GetOptions{})
	if err != nil {
		return selector{}, err
	}
	return selector{o.cases.admitter, entries, namespace.Labels}, nil
}

// selectionOf is empty for a kind that is not served.
func (s selector) selectionOf(ctx context.Context, c *cases.Case) (webhooks.Selection, error) {
	request, err := requestOf(ctx, s.admitter, c, s.namespaceLabels)
	if meta.IsNoMatchError(err) {
		return webhooks.Selection{}, nil
	}
	return s.entries.Select(request), err
}

func requestOf(ctx context.Context, admitter admit.Admitter, c *cases.Case, namespaceLabels map[string]string) (webhooks.Request, error) {
	ref, err := admitter.Locate(ctx, c.Object)
	request := webhooks.Request{
		Operation: admissionv1.Create, Resource: ref.Resource, Labels: c.Object.GetLabels(),
		Namespace: ref.Namespace, NamespaceLabels: namespaceLabels,
	}
	if c.Base != nil {
		request.Operation, request.OldLabels = admissionv1.Update, c.Base.Object.GetLabels()
	}
	return request, err
}
