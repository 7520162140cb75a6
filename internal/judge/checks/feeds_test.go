package checks

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// runPlanned returns each check's status, and how often the operator met an action of one type.
func runPlanned(t *testing.T, o *checktest.Operator, action check.Action, planned ...*check.Check) (statuses []report.Status, times int) {
	executor := &check.Executor{Operator: o}
	for _, c := range planned {
		executor.Planned = append(executor.Planned, c.ID)
	}
	for _, c := range planned {
		statuses = append(statuses, executor.Execute(t.Context(), c).Status)
	}
	return statuses, len(slices.DeleteFunc(o.Done, func(event any) bool { return reflect.TypeOf(event) != reflect.TypeOf(action) }))
}

func TestOneDisturbanceFeedsEveryCheckThatCanJudgeIt(t *testing.T) {
	const pass, fail = report.Pass, report.Fail
	dropsARequest := func(o *checktest.Operator) {
		if o.Record.Traffic != nil {
			o.Record.Traffic.Requests[0].Failure = "EOF"
		}
	}
	restarts, renewals := []*check.Check{restartKeepsTrust, rolloutCompletes, rolloutNoDrops}, []*check.Check{rotationConverges, rotationNoGap}
	outages := []*check.Check{coldStartRecovers, outageFailsClosed, sparesControlPlane}
	for name, test := range map[string]struct {
		planned []*check.Check
		script  func(*checktest.Operator)
		action  check.Action
		times   int
		want    []report.Status
	}{
		"restarts":                          {restarts, nil, check.Restart{}, 2, []report.Status{pass, pass, pass}},
		"renewals":                          {renewals, func(o *operator) { o.Owner.Name = webhooks.OwnerCertManager }, check.Renew{}, 2, []report.Status{pass, pass}},
		"an operator's own order is forced": {renewals, nil, check.Renew{}, 3, []report.Status{pass, pass}},
		"idle beside the variations":        {[]*check.Check{survivesVariations, quietAtRest}, nil, check.Idle{}, 1, []report.Status{pass, pass}},
		"a write beside them gets a look of its own": {[]*check.Check{survivesVariations, quietAtRest}, after[check.Idle](func(o *operator) {
			o.Record.Writes = []webhooks.Write{{Before: &webhooks.Content{}}}
		}), check.Idle{}, 2, []report.Status{pass, fail}},
		"outages": {outages, nil, check.Stop{}, 1, []report.Status{pass, pass, pass}},

		"a pod that ends too soon needs no dropped request": {restarts, after[check.Restart](endsAtOnce), check.Restart{}, 2, []report.Status{pass, pass, fail}},

		"a dropped request gets no second try": {restarts, func(o *checktest.Operator) {
			checktest.After(o, func(check.Restart) { dropsARequest(o) })
		}, check.Restart{}, 2, []report.Status{pass, pass, fail}},
		"lost traffic is the later check's trouble": {renewals, func(o *checktest.Operator) {
			checktest.After(o, func(check.Renew) {
				if o.Record.Traffic != nil {
					o.Record.End, o.ActErr = o.Snapshot(), check.NoTraffic{Err: checktest.ErrUnreachable}
				}
			})
		}, check.Renew{}, 3, []report.Status{pass, report.Error}},
		"a gap gets no second try": {renewals, func(o *checktest.Operator) {
			checktest.After(o, func(check.Renew) { dropsARequest(o) })
		}, check.Renew{}, 2, []report.Status{pass, fail}},
		"a refused heartbeat is the later check's": {outages, func(o *checktest.Operator) {
			o.Answers.Heartbeat = func(write *check.VitalWrite) { write.Verdict, write.Webhook = "call failed", checktest.EntryName }
		}, check.Stop{}, 1, []report.Status{pass, pass, fail}},
		"a restart that fails feeds nothing": {restarts[:2], func(o *checktest.Operator) {
			checktest.After(o, func(restart check.Restart) {
				if !restart.MustRoll {
					o.Record.Writes = []webhooks.Write{{Before: &webhooks.Content{Entries: o.Entries}}}
				}
			})
		}, check.Restart{}, 3, []report.Status{fail, pass}},
	} {
		o := checktest.New(t)
		if test.script != nil {
			test.script(o)
		}
		if statuses, times := runPlanned(t, o, test.action, test.planned...); !slices.Equal(statuses, test.want) || times != test.times {
			t.Errorf("%s: got %v, after %d of %T", name, statuses, times, test.action)
		}
	}
}

func TestOnlyARolloutAtOneReplicaStandsForOne(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*webhooks.Workload)
		stands bool
	}{
		"as it is":      {func(*webhooks.Workload) {}, true},
		"two replicas":  {func(workload *webhooks.Workload) { workload.Replicas = 2 }, false},
		"a host's port": {func(workload *webhooks.Workload) { workload.Placement.ByPort = true }, false},
	} {
		snapshot := checktest.New(t).Snapshot()
		if test.change(&snapshot.Workloads[0]); rollsOneFreely(snapshot) != test.stands {
			t.Error(name)
		}
	}
}
