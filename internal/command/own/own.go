// Package own turns the checks of an operator's own suite into ones that the executor can run.
package own

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	public "github.com/hookproof/hookproof/pkg/check"
	view "github.com/hookproof/hookproof/pkg/webhooks"
)

// Adapt fails for a check with a wrong or repeated id, or with no body.
func Adapt(list ...public.Check) (adapted []*check.Check, err error) {
	for _, c := range list {
		switch {
		case !checks.IsOwn(c.ID):
			return nil, fmt.Errorf("the id %q must begin with x-, and have only lower-case letters, digits and hyphens", c.ID)
		case c.Run == nil:
			return nil, fmt.Errorf("the check %s has no Run", c.ID)
		case slices.ContainsFunc(adapted, func(other *check.Check) bool { return other.ID == c.ID }):
			return nil, fmt.Errorf("two checks have the id %s", c.ID)
		}
		adapted = append(adapted, adapt(c))
	}
	return adapted, nil
}

func adapt(c public.Check) *check.Check {
	adapted := &check.Check{ID: c.ID, Level: check.Required, Effect: check.Probes, Needs: checks.Working(), Remedy: c.Remedy}
	if c.Recommended {
		adapted.Level = check.Recommended
	}
	if c.Disturbs {
		adapted.Effect = check.Disrupts
	}
	adapted.Run = func(ctx context.Context, t *check.T) (string, error) {
		message, err := c.Run(ctx, operator{t: t, mayDisturb: c.Disturbs})
		if errors.As(err, new(public.Skip)) {
			return "", check.Skipped(err.Error())
		}
		return message, err
	}
	return adapted
}

type operator struct {
	public.Operator // nil, for the method that seals it
	t               *check.T
	mayDisturb      bool
}

func (o operator) Observe(ctx context.Context) (*view.Snapshot, error) {
	snapshot, err := o.t.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return viewOf(snapshot), nil
}

func (o operator) Await(ctx context.Context, what string, holds func(*view.Snapshot) error) error {
	rule := func(snapshot *webhooks.Snapshot) error { return holds(viewOf(snapshot)) }
	_, err := o.t.Await(ctx, check.Wait{For: what, Until: []webhooks.Rule{rule}})
	return err
}

var verdicts = map[cases.Verdict]public.Verdict{
	cases.Accepted: public.Accepted, cases.Denied: public.Denied, cases.CallFailed: public.CallFailed, cases.Panicked: public.CallFailed, cases.Unevaluated: public.CallFailed,
	cases.Refused: public.Refused, cases.Other: public.Refused,
}

// AsSent copies an object through JSON, since one that is written in Go has ints, which client-go cannot copy.
func AsSent(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	text, err := object.MarshalJSON()
	sent := &unstructured.Unstructured{}
	if err := cmp.Or(err, sent.UnmarshalJSON(text)); err != nil {
		return nil, fmt.Errorf("an object needs a kind, and values that JSON has: %w", err)
	}
	return sent, nil
}

func (o operator) Admit(ctx context.Context, object *unstructured.Unstructured) (public.Answer, error) {
	sent, err := AsSent(object)
	if err != nil {
		return public.Answer{}, err
	}
	answers, err := o.t.Admit(ctx, cases.Request{Case: &cases.Case{Object: sent, Expect: cases.Accepted}, Unmask: true})
	if err != nil {
		return public.Answer{}, err
	}
	got := answers[0]
	answer := public.Answer{Verdict: verdicts[got.Verdict], Selected: got.Selection.Reaches(), Webhook: got.Webhook, Message: got.Message, Warnings: got.Warnings}
	if got.Verdict == cases.Accepted && got.Object != nil {
		answer.Object = &unstructured.Unstructured{Object: got.Object}
	}
	return answer, nil
}

func (o operator) Restart(ctx context.Context) error { return o.act(ctx, check.Restart{}) }

func (o operator) Renew(ctx context.Context) error {
	if reason := checks.CannotRenew(o.t.Facts()); reason != "" {
		return public.Skip(reason)
	}
	return o.act(ctx, check.Renew{})
}

func (o operator) act(ctx context.Context, action check.Action) error {
	if !o.mayDisturb {
		return errors.New("a check that restarts or renews must set Disturbs")
	}
	_, err := o.t.Act(ctx, action)
	return err
}

func (o operator) Notef(format string, args ...any) { o.t.Notef(format, args...) }

func viewOf(snapshot *webhooks.Snapshot) *view.Snapshot {
	seen := &view.Snapshot{At: snapshot.At, Entries: entriesOf(snapshot.Entries.InUse())}
	for _, backend := range snapshot.Backends {
		copied := view.Backend{
			DNSName: backend.DNSName(), Port: backend.Port, Entries: entriesOf(backend.Entries),
			Service: backend.Service.DeepCopy(), Secret: backend.Secret.DeepCopy(),
		}
		for _, server := range backend.Servers {
			copied.Servers = append(copied.Servers, view.Server{Pod: server.Pod.DeepCopy(), Port: server.Port, Chain: slices.Clone(server.Chain), Err: server.Err})
		}
		seen.Backends = append(seen.Backends, copied)
	}
	return seen
}

func entriesOf(entries webhooks.Entries) (copied []view.Entry) {
	for _, entry := range entries {
		copied = append(copied, view.Entry{ValidatingWebhook: *entry.DeepCopy(), Type: entry.Type(), Holder: entry.Holder.Name})
	}
	return copied
}
