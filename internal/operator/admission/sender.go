package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/admit"
)

const inFlight = 8

// Sender is the one way by which a case reaches the API server.
type Sender struct {
	*observe.Site
	Namespaces *Namespaces
	Stored     *Stored
	Bypass     *Bypass
	// Verdicts are those that the user's cases got when they were first sent, by their keys.
	Verdicts map[string]string

	restraint *Restraint
	// lastCount is the API server's, after the last requests that were to be unmasked.
	lastCount *webhooks.Coverage
}

// Admit sends the requests, and says of each of the user's cases which entries it was due to reach.
func (s *Sender) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	outcomes, err := s.sendPatiently(ctx, requests)
	if err != nil {
		return nil, err
	}
	answers := make([]cases.Answer, len(requests))
	newSelector := sync.OnceValues(func() (*selector, error) { return s.Namespaces.newSelector(ctx) })
	for i, request := range requests {
		answers[i].Outcome = outcomes[i]
		if request.Verb != cases.DryRun || request.Namespace != "" || request.Case.Generated {
			continue
		}
		selector, err := newSelector()
		if err != nil {
			return nil, err
		}
		answers[i].Selection, err = selector.selectionOf(ctx, request.Case)
		if err != nil {
			return nil, err
		}
		if request.Until == "" && !request.Unchecked && !request.Unmask {
			key := request.Case.Key()
			s.Verdicts[key] = cmp.Or(s.Verdicts[key], string(answers[i].Verdict))
		}
	}
	return answers, nil
}

// errCallFails ends no wait by itself.
var errCallFails = errors.New("the call fails")

// sendPatiently repeats the requests while the call of a patient one fails, and returns the last outcomes.
func (s *Sender) sendPatiently(ctx context.Context, requests []cases.Request) (outcomes []cases.Outcome, err error) {
	if !slices.ContainsFunc(requests, func(request cases.Request) bool { return request.Patient }) {
		return s.sendUnmasked(ctx, requests)
	}
	err = s.Client.Await(ctx, "an answer", s.Timeouts.Converge, func(ctx context.Context) (err error) {
		outcomes, err = s.sendUnmasked(ctx, requests)
		if err != nil {
			return await.Final{Err: err}
		}
		failed := slices.IndexFunc(outcomes, func(outcome cases.Outcome) bool { return outcome.Verdict == cases.CallFailed })
		switch {
		case failed < 0:
			return nil
		case outcomes[failed].IsConvertersAnswer():
			return await.Final{Err: errCallFails}
		case outcomes[failed].Definite():
			return await.Definite{Err: errCallFails}
		}
		return errCallFails
	})
	if errors.Is(err, errCallFails) {
		return outcomes, nil
	}
	return outcomes, err
}

// sendAll sends the dry runs that store nothing side by side, and then the other requests in their
// order. Those with a base to store go one at a time, since bases may share a name or exclude each other.
func (s *Sender) sendAll(ctx context.Context, requests []cases.Request) (_ []cases.Outcome, err error) {
	for _, request := range requests {
		if err := cmp.Or(s.Namespaces.ensureOwn(ctx, request.Case), s.Namespaces.awaitServiceAccount(ctx, request)); err != nil {
			return nil, err
		}
	}
	lift, err := s.Stored.openForEarlier(ctx, requests)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lift(ctx)) }()
	outcomes := make([]cases.Outcome, len(requests))
	var rest []int
	var plain errgroup.Group
	plain.SetLimit(inFlight)
	for i, request := range requests {
		storesBase := request.Case.Base != nil && !slices.Contains(s.Stored.held, request.Case.Base)
		if request.Verb != cases.DryRun || storesBase || request.Until != "" {
			rest = append(rest, i)
			continue
		}
		plain.Go(func() (err error) {
			outcomes[i], err = s.sendRepeatedly(ctx, request)
			return err
		})
	}
	err = plain.Wait()
	for _, i := range rest {
		if err == nil {
			outcomes[i], err = s.sendRepeatedly(ctx, requests[i])
		}
	}
	return outcomes, err
}

func (s *Sender) sendRepeatedly(ctx context.Context, request cases.Request) (outcome cases.Outcome, err error) {
	if request.Until == "" {
		return s.send(ctx, request)
	}
	err = s.Client.Await(ctx, "the API server to follow the entries", s.Timeouts.Converge, func(ctx context.Context) (err error) {
		outcome, err = s.send(ctx, request)
		if err == nil && outcome.Verdict != request.Until {
			return fmt.Errorf("the object should be %s; found %s", request.Until, outcome)
		}
		return err
	})
	return outcome, err
}

func (s *Sender) send(ctx context.Context, request cases.Request) (cases.Outcome, error) {
	c, admitter := request.Case, s.Namespaces.admitter()
	if request.Namespace != "" {
		moved := *c
		moved.Namespace = request.Namespace
		c = &moved
	}
	if request.Unchecked {
		if s.Bypass.unchecked == nil {
			return cases.Outcome{}, errors.New("no bypass is planted")
		}
		admitter.Kube = s.Bypass.unchecked
	}
	switch request.Verb {
	case cases.DryRun:
		return s.try(ctx, admitter, c)
	case cases.Store:
		outcome, err := s.Stored.put(ctx, admitter, c)
		if outcome.Verdict == cases.Accepted {
			s.Stored.held = append(s.Stored.held, c)
		}
		return outcome, err
	case cases.Remove:
		s.Stored.held = slices.DeleteFunc(s.Stored.held, c.IsSame)
		waited, err := s.Stored.remove(ctx, c)
		return cases.Outcome{Verdict: cases.Accepted, Message: waited}, err
	}
	return s.sendToStored(ctx, admitter, request.Verb, c)
}

// sendToStored touches only what the run has stored, in whichever version.
func (s *Sender) sendToStored(ctx context.Context, admitter admit.Admitter, verb cases.Verb, c *cases.Case) (cases.Outcome, error) {
	ref, err := admitter.Locate(ctx, c)
	if err != nil {
		return cases.Outcome{}, err
	}
	switch {
	case !slices.ContainsFunc(s.Stored.refs, ref.IsSame):
		return cases.Outcome{}, fmt.Errorf("%s has not been stored", c)
	case verb == cases.List:
		return admitter.List(ctx, c)
	case verb == cases.Read:
		return admitter.Read(ctx, c)
	case verb == cases.ReadPast:
		return admitter.ReadPast(ctx, c)
	case verb == cases.WriteStatus:
		return admitter.WriteStatus(ctx, c)
	case verb == cases.Replace:
		return admitter.Replace(ctx, c)
	case verb == cases.Apply:
		return admitter.Apply(ctx, c)
	case verb == cases.Label:
		return admitter.Patch(ctx, c, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, objects.TouchedLabel))
	case verb == cases.RemoveFinalizers:
		return admitter.Patch(ctx, c, []byte(`{"metadata":{"finalizers":null}}`))
	}
	return admitter.Delete(ctx, c)
}

// try stores the case's base meanwhile, unless a check has.
func (s *Sender) try(ctx context.Context, admitter admit.Admitter, c *cases.Case) (cases.Outcome, error) {
	if c.Base == nil || slices.Contains(s.Stored.held, c.Base) {
		return admitter.Try(ctx, c)
	}
	if c.Deletes && s.restraint.Holds() {
		return cases.Outcome{}, check.NotRun(fmt.Sprintf("%s is a deletion, and an object that the webhook keeps could not be removed again; it needs --disrupt", c))
	}
	put := s.Stored.put
	if c.Base.StoredAs != nil {
		put = s.Stored.putAsEarlier
	}
	stored, err := put(ctx, admitter, c.Base)
	if err == nil && admit.AlreadyExists(stored, c.Base) {
		return tryOnExisting(ctx, admitter, c)
	}
	if err != nil || stored.Verdict != cases.Accepted {
		return cases.WithoutBase(c.Base, stored), err
	}
	outcome, err := admitter.Try(ctx, c)
	_, removeErr := s.Stored.remove(ctx, c.Base)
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
