package checks

import (
	"errors"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

func starting(change func(*webhooks.Start)) func(*operator) {
	return func(o *operator) { o.Answers.Starting = change }
}

func stopping(stop webhooks.Stop) func(*operator) {
	return func(o *operator) {
		if len(o.Record.Stops) > 0 {
			o.Record.Stops[0] = stop
		}
	}
}

var (
	endsAtOnce = stopping(webhooks.Stop{Pod: "pod-2", Failure: "nothing listening", After: 20 * time.Millisecond})
	notYet     = assert.Wanted("a TLS handshake", "nothing listening")
	noBundle   = assert.Wanted("a trusted chain", "an empty caBundle")
)

// writesItsBundle ships a blank one, which only the pod may fill.
func writesItsBundle(o *operator) {
	o.Answers.OwnsBundle = true
	o.Known.Baseline.Shipped = slices.Clone(o.Known.Baseline.Shipped)
	o.Known.Baseline.Shipped[0].ClientConfig.CABundle = nil
}

var raceExamples = []example{
	{id: "ready-implies-serving", name: "forced", status: report.Pass, says: "answered reviews as soon as its probes said yes, with the API server held"},
	{id: "ready-implies-serving", name: "only forcing shows it", status: report.Fail, says: "after its probes said yes, with the API server held", advises: "listens",
		script: together(sighted(func(*operator) {}), starting(func(s *webhooks.Start) { s.Answered, s.Failure = false, notYet }))},
	{id: "ready-implies-serving", name: "it fills its bundle later", status: report.Fail, says: "empty caBundle", advises: "caBundle",
		script: together(writesItsBundle, starting(func(s *webhooks.Start) { s.Failure, s.AwaitsBundle = noBundle, true }))},
	{id: "ready-implies-serving", name: "it never fills that bundle", status: report.NotRun, says: "no new pod came far enough",
		script: together(writesItsBundle, starting(func(s *webhooks.Start) { s.Answered, s.Failure, s.AwaitsBundle = false, noBundle, true }))},
	{id: "ready-implies-serving", name: "the pod cannot be asked", status: report.NotRun, says: "no port-forward",
		script: starting(func(s *webhooks.Start) { s.Answered, s.Err = false, errors.New("no port-forward") })},
	{id: "ready-implies-serving", name: "no new pod says yes", status: report.NotRun, says: "still say no",
		script: starting(func(s *webhooks.Start) { s.SaidYes, s.Answered = false, false })},
	{id: "ready-implies-serving", name: "nothing to send", status: report.Pass, says: "a handshake, for want of", script: starting(func(s *webhooks.Start) { s.Reviews = 0 })},
	{id: "ready-implies-serving", name: "not slowed", status: report.Pass, says: "could not be slowed", notes: "a firewall",
		script: func(o *operator) { o.Answers.NotSlowed = errors.New("a firewall") }},
	{id: "ready-implies-serving", name: "a guest", status: report.Pass, says: "forcing a start needs --disrupt",
		script: together(sighted(func(*operator) {}), func(o *operator) { o.Known.ReadOnly = true })},
	{id: "ready-implies-serving", name: "a guest that saw no pod", status: report.NotRun, says: "no pod was seen", script: func(o *operator) { o.Known.ReadOnly = true }},

	{id: "unready-without-trust", status: report.Pass, says: "said no"},
	{id: "unready-without-trust", name: "yes before the kubelet asks", status: report.Fail, says: "no caBundle trusts it", advises: `trusted(mgr, "ValidatingWebhookConfiguration", "widgets", 9443)`,
		script: starting(func(s *webhooks.Start) { s.SaidYes = true })},
	{id: "unready-without-trust", name: "the owner's risk", status: report.Fail, says: "say yes", advises: "cainjector",
		script: together(func(o *operator) { o.Owner.Name = webhooks.OwnerCertManager }, after[check.DeletePods](func(o *operator) { o.SetReady(true) }))},
	{id: "unready-without-trust", name: "no pod was timed", status: report.Pass, notes: "so a new pod was",
		script: func(o *operator) { o.Known.ProbeTimes = map[types.UID]time.Duration{} }},
	{id: "unready-without-trust", name: "no new pod", script: after[check.DeletePods](func(o *operator) { o.Pods = nil }), status: report.NotRun, says: "no new pod was started"},

	{id: "rotation-no-gap", name: "only forcing shows the early leaf", status: report.Fail, says: "a new leaf before the bundle trusted it", advises: "only once",
		script: together(writesItsBundle, starting(func(s *webhooks.Start) { s.EarlyLeaf = noBundle }))},
	{id: "rotation-no-gap", name: "not slowed", status: report.Pass, says: "may be missed",
		script: together(writesItsBundle, func(o *operator) { o.Answers.NotSlowed = errors.New("a firewall") })},

	{id: "rollout-no-drops", name: "it ends at once", script: after[check.Restart](endsAtOnce), status: report.Fail, says: "0.02s after its deletion, nothing listening", advises: "preStop"},
	{id: "rollout-no-drops", name: "it closes a kept connection as it exits", status: report.Fail, says: "1 of 1 failed", advises: "Connection: close",
		script: after[check.Restart](func(o *operator) { o.Record.Traffic.Requests[0] = check.Sent{Failure: "EOF", HungUp: true} })},
	{id: "rollout-no-drops", name: "it could not be called", status: report.Error, says: "no port-forward",
		script: after[check.Restart](stopping(webhooks.Stop{Err: errors.New("no port-forward")}))},
	{id: "rollout-no-drops", name: "no pod was seen to stop", script: after[check.Restart](func(o *operator) { o.Record.Stops = nil }), status: report.NotRun, says: "no pod was seen"},
}

func TestAStartIsForcedOnceInARun(t *testing.T) {
	both := []string{readyImpliesServing.ID, unreadyWithoutTrust.ID}
	for name, test := range map[string]struct {
		planned, elsewhere []string
		script             func(*operator)
		starts             int
	}{
		"a probe that waits for trust shows it": {planned: both, script: together()},
		"one that does not shows too little":    {planned: both, script: starting(func(s *webhooks.Start) { s.SaidYes = true }), starts: 1},
		"it is another shard's":                 {planned: both[:1], elsewhere: both[1:], script: sighted(func(*operator) {})},
		"it is asked for by itself":             {planned: both[:1], script: sighted(func(*operator) {}), starts: 1},
	} {
		o := checktest.New(t)
		test.script(o)
		executor := &check.Executor{Operator: o, Planned: test.planned, Elsewhere: test.elsewhere}
		if len(test.planned) > 1 {
			executor.Execute(t.Context(), unreadyWithoutTrust)
		}
		got := executor.Execute(t.Context(), readyImpliesServing)
		starts := slices.DeleteFunc(o.Done, func(event any) bool {
			_, isRestart := event.(check.Restart)
			return !isRestart
		})
		if got.Status != report.Pass || len(starts) != test.starts {
			t.Errorf("%s: %d starts, and %s: %s", name, len(starts), got.Status, got.Message)
		}
	}
}
