// Package checktest runs a check in a unit test, on a scripted operator with no cluster.
package checktest

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/command/own"
	scripted "github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/webhooks"
)

// Operator is the script. The zero value is a healthy operator with one validating entry and one pod, which accepts everything.
type Operator struct {
	// Edit changes each snapshot before the check sees it.
	Edit func(*webhooks.Snapshot)
	// Admit answers in place of the API server.
	Admit func(*unstructured.Unstructured) check.Answer
	// Unreachable has every request of the check fail, as when the cluster is lost.
	Unreachable bool

	// Restarts and Renewals count those so far, so that Edit and Admit can go by them.
	Restarts, Renewals int
}

// Run executes a check as a run would, in a scenario that is not strict. No time passes: a wait looks once.
func (o *Operator) Run(t testing.TB, c check.Check) report.Check {
	t.Helper()
	inner := scripted.New(t)
	inner.Known.Scenario.Strict = false
	if body := c.Run; body != nil {
		c.Run = func(ctx context.Context, healthy check.Operator) (string, error) {
			if o.Unreachable {
				inner.LostAfter = inner.Requests + 1
			}
			return body(ctx, played{healthy, o})
		}
	}
	adapted, err := own.Adapt(c)
	if err != nil {
		t.Fatal(err)
	}
	return inner.Run(t.Context(), adapted[0])
}

// played is the healthy operator as the script changes it.
type played struct {
	check.Operator
	script *Operator
}

func (p played) edited(snapshot *webhooks.Snapshot) *webhooks.Snapshot {
	if snapshot != nil && p.script.Edit != nil {
		p.script.Edit(snapshot)
	}
	return snapshot
}

func (p played) Observe(ctx context.Context) (*webhooks.Snapshot, error) {
	snapshot, err := p.Operator.Observe(ctx)
	return p.edited(snapshot), err
}

func (p played) Await(ctx context.Context, what string, holds func(*webhooks.Snapshot) error) error {
	return p.Operator.Await(ctx, what, func(snapshot *webhooks.Snapshot) error { return holds(p.edited(snapshot)) })
}

func (p played) Admit(ctx context.Context, object *unstructured.Unstructured) (check.Answer, error) {
	sent, err := own.AsSent(object)
	if err == nil {
		_, err = p.Operator.Admit(ctx, sent) // for the sake of a lost cluster
	}
	switch {
	case err != nil:
		return check.Answer{}, err
	case p.script.Admit != nil:
		return p.script.Admit(sent), nil
	}
	return check.Answer{Verdict: check.Accepted, Selected: true, Object: sent}, nil
}

func (p played) Restart(ctx context.Context) error {
	p.script.Restarts++
	return p.Operator.Restart(ctx)
}

func (p played) Renew(ctx context.Context) error {
	p.script.Renewals++
	return p.Operator.Renew(ctx)
}
