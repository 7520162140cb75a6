package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
)

const inFlight = 8

// caseSet is the scenario's cases, and what has become of them.
type caseSet struct {
	all      []*cases.Case
	admitter admit.Admitter
	verdicts map[string]string
	// madeNamespaces are those that the run has made or labelled for them.
	madeNamespaces []string
	// ownNamespaces has the labels of those that single cases have asked for, during this install.
	ownNamespaces map[string]map[string]string
	// accounts are the default ServiceAccounts that have been waited for.
	accounts []objects.Ref

	// prepared is set once this install has the cases' namespace and prerequisites.
	prepared bool
	stored   []objects.Ref
	// held are the cases that a check has stored, and whose updates need not store them again.
	held map[*cases.Case]bool

	// canaries are the best so far, until chosen is set.
	canaries []*cases.Case
	chosen   bool
	// wrongSince is when the answers began to be clear and wrong, while canaries are being chosen.
	wrongSince time.Time
}

// Admit sends the requests, and says of each of the user's cases which entries it was due to reach.
func (o *Operator) Admit(ctx context.Context, requests ...check.Request) ([]check.Answer, error) {
	// With webhooks off no wait for admission has done it.
	if !o.definition.Scenario.Webhooks {
		if err := o.prepareCases(ctx, nil); err != nil {
			return nil, err
		}
	}
	outcomes, err := o.sendUnmasked(ctx, requests)
	if err != nil {
		return nil, err
	}
	answers := make([]check.Answer, len(requests))
	var selector *selector
	for i, request := range requests {
		answers[i].Outcome = outcomes[i]
		if request.Verb != check.DryRun || request.Namespace != "" || request.Case.Generated {
			continue
		}
		if selector == nil {
			if selector, err = o.newSelector(ctx); err != nil {
				return nil, err
			}
		}
		answers[i].Selection, err = selector.selectionOf(ctx, request.Case)
		if err != nil {
			return nil, err
		}
		if request.Until == "" && !request.Unchecked {
			key := request.Case.Key()
			o.cases.verdicts[key] = cmp.Or(o.cases.verdicts[key], string(answers[i].Verdict))
		}
	}
	return answers, nil
}

// sendAll sends the dry runs that store nothing side by side, and then the other requests in their
// order. Those with a base to store go one at a time, since bases may share a name or exclude each other.
func (o *Operator) sendAll(ctx context.Context, requests []check.Request) ([]cases.Outcome, error) {
	for _, request := range requests {
		if err := cmp.Or(o.ensureOwnNamespace(ctx, request.Case), o.awaitServiceAccount(ctx, request)); err != nil {
			return nil, err
		}
	}
	outcomes := make([]cases.Outcome, len(requests))
	var rest []int
	var plain errgroup.Group
	plain.SetLimit(inFlight)
	for i, request := range requests {
		storesBase := request.Case.Base != nil && !o.cases.held[request.Case.Base]
		if request.Verb != check.DryRun || storesBase || request.Until != "" {
			rest = append(rest, i)
			continue
		}
		plain.Go(func() (err error) {
			outcomes[i], err = o.sendRepeatedly(ctx, request)
			return err
		})
	}
	err := plain.Wait()
	for _, i := range rest {
		if err == nil {
			outcomes[i], err = o.sendRepeatedly(ctx, requests[i])
		}
	}
	return outcomes, err
}

func (o *Operator) sendRepeatedly(ctx context.Context, request check.Request) (outcome cases.Outcome, err error) {
	if request.Patient {
		return o.whileCallFails(ctx, func(ctx context.Context) (cases.Outcome, error) { return o.send(ctx, request) })
	}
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
	if request.Namespace != "" {
		moved := *c
		moved.Namespace = request.Namespace
		c = &moved
	}
	if request.Unchecked {
		if o.unchecked == nil {
			return cases.Outcome{}, errors.New("no bypass is planted")
		}
		admitter.Kube = o.unchecked
	}
	switch request.Verb {
	case check.DryRun:
		return o.try(ctx, admitter, c)
	case check.Store:
		outcome, err := o.store(ctx, admitter, c)
		o.cases.held[c] = outcome.Verdict == cases.Accepted
		return outcome, err
	case check.Remove:
		maps.DeleteFunc(o.cases.held, func(held *cases.Case, _ bool) bool { return held.IsSame(c) })
		waited, err := o.remove(ctx, c)
		return cases.Outcome{Verdict: cases.Accepted, Message: waited}, err
	}
	return o.sendToStored(ctx, admitter, request.Verb, c)
}

// sendToStored touches only what the run has stored, in whichever version.
func (o *Operator) sendToStored(ctx context.Context, admitter admit.Admitter, verb check.Verb, c *cases.Case) (cases.Outcome, error) {
	ref, err := admitter.Locate(ctx, c)
	if err != nil {
		return cases.Outcome{}, err
	}
	switch {
	case !slices.ContainsFunc(o.cases.stored, ref.IsSame):
		return cases.Outcome{}, fmt.Errorf("%s has not been stored", c)
	case verb == check.List:
		return admitter.List(ctx, c)
	case verb == check.Read:
		return admitter.Read(ctx, c)
	case verb == check.Replace:
		return admitter.Replace(ctx, c)
	case verb == check.Apply:
		return admitter.Apply(ctx, c)
	case verb == check.Label:
		return admitter.Patch(ctx, c, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, objects.TouchedLabel))
	case verb == check.RemoveFinalizers:
		return admitter.Patch(ctx, c, []byte(`{"metadata":{"finalizers":null}}`))
	}
	return admitter.Delete(ctx, c)
}

// try stores the case's base meanwhile, unless a check has.
func (o *Operator) try(ctx context.Context, admitter admit.Admitter, c *cases.Case) (cases.Outcome, error) {
	if c.Base == nil || o.cases.held[c.Base] {
		return admitter.Try(ctx, c)
	}
	if c.Deletes && o.isRestrained() {
		return cases.Outcome{}, check.NotRun(fmt.Sprintf("%s is a deletion, and an object that the webhook keeps could not be removed again; it needs --disrupt", c))
	}
	stored, err := o.store(ctx, admitter, c.Base)
	if err == nil && admit.AlreadyExists(stored, c.Base) {
		return tryOnExisting(ctx, admitter, c)
	}
	if err != nil || stored.Verdict != cases.Accepted {
		return cases.Outcome{Verdict: cases.Other, Message: fmt.Sprintf("its base %s could not be stored: found %s", c.Base, stored)}, err
	}
	outcome, err := admitter.Try(ctx, c)
	_, removeErr := o.remove(ctx, c.Base)
	return outcome, errors.Join(err, removeErr)
}

// tryOnExisting takes an object that is there for the base, if it has all that the base has. A dry run leaves it as it is.
func tryOnExisting(ctx context.Context, admitter admit.Admitter, c *cases.Case) (cases.Outcome, error) {
	live, err := admitter.Read(ctx, c.Base)
	if err != nil {
		return cases.Outcome{}, err
	}
	if !c.Base.IsPartOf(live.Object) {
		return cases.Outcome{}, check.NotRun(fmt.Sprintf("%s, the base of %s, is on the cluster already with other content; give the case another name", c.Base, c))
	}
	return admitter.Try(ctx, c)
}

// errCallFails ends no wait by itself.
var errCallFails = errors.New("the call fails")

// sendPatiently repeats a dry run while its call fails, and returns the last outcome.
func (o *Operator) sendPatiently(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return o.whileCallFails(ctx, func(ctx context.Context) (cases.Outcome, error) {
		outcomes, err := o.sendUnmasked(ctx, []check.Request{{Case: c, Unmask: true}})
		if err != nil {
			return cases.Outcome{}, err
		}
		return outcomes[0], nil
	})
}

func (o *Operator) whileCallFails(ctx context.Context, send func(context.Context) (cases.Outcome, error)) (outcome cases.Outcome, err error) {
	err = o.client.Await(ctx, "an answer", o.timeouts().Converge, func(ctx context.Context) (err error) {
		outcome, err = send(ctx)
		switch {
		case err != nil:
			return await.Final{Err: err}
		case outcome.Verdict != cases.CallFailed:
			return nil
		case outcome.Definite():
			return await.Definite{Err: errCallFails}
		}
		return errCallFails
	})
	if errors.Is(err, errCallFails) {
		return outcome, nil
	}
	return outcome, err
}
