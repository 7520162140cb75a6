package checktest_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/check/checktest"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/webhooks"
)

var deniesAfterARestart = check.Check{
	ID: "x-denies-after-a-restart", Disturbs: true, Remedy: "Keep the limit.",
	Run: func(ctx context.Context, operator check.Operator) (string, error) {
		if err := operator.Restart(ctx); err != nil {
			return "", err
		}
		answer, err := operator.Admit(ctx, &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}})
		if err == nil && answer.Verdict != check.Denied {
			err = assert.Wanted("a denial", "that it was %s", answer.Verdict)
		}
		return "it was denied", err
	},
}

func TestEachOutcome(t *testing.T) {
	deny := func(*unstructured.Unstructured) check.Answer { return check.Answer{Verdict: check.Denied} }
	changed := func(change func(*check.Check)) check.Check {
		c := deniesAfterARestart
		change(&c)
		return c
	}
	ending := func(err error) check.Check {
		return changed(func(c *check.Check) { c.Run = func(context.Context, check.Operator) (string, error) { return "", err } })
	}
	for name, test := range map[string]struct {
		operator checktest.Operator
		check    check.Check
		status   report.Status
		says     string
	}{
		"it holds":            {checktest.Operator{Admit: deny}, deniesAfterARestart, report.Pass, "it was denied"},
		"it does not":         {checktest.Operator{}, deniesAfterARestart, report.Fail, "Keep the limit."},
		"only recommended":    {checktest.Operator{}, changed(func(c *check.Check) { c.Recommended = true }), report.Warn, "accepted"},
		"no cluster":          {checktest.Operator{Admit: deny, Unreachable: true}, deniesAfterARestart, report.Error, "does not answer"},
		"an undeclared start": {checktest.Operator{Admit: deny}, changed(func(c *check.Check) { c.Disturbs = false }), report.Error, "Disturbs"},
		"a skip":              {checktest.Operator{}, ending(check.Skip("no such kind")), report.Skip, "no such kind"},
		"any other error":     {checktest.Operator{}, ending(errors.New("lost")), report.Error, "lost"},
	} {
		if got := test.operator.Run(t, test.check); got.Status != test.status || !strings.Contains(got.Message+got.Remedy, test.says) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARenewalShowsInSnapshotsThatAreCopies(t *testing.T) {
	operator := &checktest.Operator{}
	operator.Edit = func(snapshot *webhooks.Snapshot) {
		snapshot.Backends[0].Secret.Data["tls.crt"][0] = byte(operator.Renewals)
	}
	got := operator.Run(t, check.Check{ID: "x-renews", Disturbs: true, Run: func(ctx context.Context, operator check.Operator) (string, error) {
		before, err := operator.Observe(ctx)
		if err := errors.Join(err, operator.Renew(ctx)); err != nil {
			return "", err
		}
		operator.Notef("%s", before.Entries[0].Type)
		return "renewed", operator.Await(ctx, "a new leaf", func(now *webhooks.Snapshot) error {
			if now.Backends[0].Servers[0].Chain[0].Equal(before.Backends[0].Servers[0].Chain[0]) || now.Backends[0].Secret.Data["tls.crt"][0] != 1 {
				return assert.Wanted("a new leaf", "the old one")
			}
			return nil
		})
	}})
	if got.Status != report.Pass || len(got.Evidence) != 1 || got.Evidence[0] != webhooks.Validating {
		t.Errorf("got %+v", got)
	}
}
