package check_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var mismatch = assert.Wanted("this", "that")

func returns(err error) check.Body {
	return func(context.Context, *check.T) (string, error) { return "fine", err }
}

func expect(t *testing.T, got report.Check, status report.Status, words string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Message, words) {
		t.Errorf("%s: got %s: %s; want %s: %s", got.ID, got.Status, got.Message, status, words)
	}
}

func TestStatuses(t *testing.T) {
	waiver := []scenario.Waiver{{Check: "a", Reason: "known"}}
	for name, test := range map[string]struct {
		level    check.Level
		revision int
		scenario scenario.Scenario
		err      error
		want     report.Status
	}{
		"required":                        {level: check.Required, err: mismatch, want: report.Fail},
		"recommended":                     {level: check.Recommended, err: mismatch, want: report.Warn},
		"strict":                          {level: check.Recommended, scenario: scenario.Scenario{Strict: true}, err: mismatch, want: report.Fail},
		"waived":                          {level: check.Required, scenario: scenario.Scenario{Waivers: waiver}, err: mismatch, want: report.Waived},
		"a waiver hides no error":         {level: check.Required, scenario: scenario.Scenario{Waivers: waiver}, err: errors.New("x"), want: report.Error},
		"an old waiver":                   {level: check.Required, scenario: scenario.Scenario{Waivers: []scenario.Waiver{{Check: "a", Until: "2020-01-01"}}}, err: mismatch, want: report.Fail},
		"skipped":                         {level: check.Required, err: check.Skipped("x"), want: report.Skip},
		"newer and required":              {level: check.Required, revision: 2, err: mismatch, want: report.Fail},
		"newer and recommended, strict":   {level: check.Recommended, revision: 2, scenario: scenario.Scenario{Strict: true}, err: mismatch, want: report.Warn},
		"newer and not judged":            {level: check.Required, revision: 2, err: errors.New("x"), want: report.Error},
		"newer and not run":               {level: check.Required, revision: 2, err: check.NotRun("x"), want: report.NotRun},
		"of the scenario's revision":      {level: check.Required, revision: 2, scenario: scenario.Scenario{Revision: 2}, err: check.NotRun("x"), want: report.NotRun},
		"of its revision, under a strict": {level: check.Recommended, revision: 2, scenario: scenario.Scenario{Revision: 2, Strict: true}, err: mismatch, want: report.Fail},
	} {
		o := checktest.New(t)
		o.Known.Scenario = &test.scenario
		if got := o.Run(t.Context(), &check.Check{ID: "a", Level: test.level, Revision: test.revision, Run: returns(test.err)}); got.Status != test.want {
			t.Errorf("%s: got %s", name, got.Status)
		}
	}
}

func TestANewStepOfAnOldCheckHasItsOwnRevision(t *testing.T) {
	o := checktest.New(t)
	o.Known.Scenario.Revision = 1
	got := o.Run(t.Context(), &check.Check{ID: "a", Level: check.Recommended, Steps: []check.Step{
		{Name: "old", Run: returns(nil)}, {Name: "new", Revision: 2, Run: returns(mismatch)}, {Name: "unjudged", Revision: 2, Run: returns(errors.New("x"))},
	}})
	expect(t, got.Steps[1], report.Warn, "wanted this")
	expect(t, got, report.Error, "unjudged: x")
}

func TestTheCausesRemedyComesBeforeTheChecks(t *testing.T) {
	for err, want := range map[error]string{mismatch: "general", remedy.With(mismatch, "particular"): "particular"} {
		if got := checktest.New(t).Run(t.Context(), &check.Check{Remedy: "general", Run: returns(err)}); got.Remedy != want {
			t.Errorf("got %q, want %q", got.Remedy, want)
		}
	}
}

func TestAFailedPremiseBlocksUnlessItIsWaived(t *testing.T) {
	for waived, want := range map[string]report.Status{"premise": report.Pass, "other": report.NotRun} {
		o := checktest.New(t)
		o.Known.Scenario.Waivers = []scenario.Waiver{{Check: waived}}
		executor := check.Executor{Operator: o}
		executor.Execute(t.Context(), &check.Check{ID: "premise", Run: returns(mismatch)})
		expect(t, executor.Execute(t.Context(), &check.Check{ID: "next", Effect: check.Disrupts, Needs: []string{"premise"}, Run: returns(nil)}), want, "")
	}
}

func TestNothingIsDisturbedWhereAdmissionNeverWorked(t *testing.T) {
	o := checktest.New(t)
	o.Known.Unsettled = errors.New("a 404")
	expect(t, o.Run(t.Context(), &check.Check{Effect: check.Disrupts, Run: returns(nil)}), report.NotRun, "never became healthy: a 404")
	expect(t, o.Run(t.Context(), &check.Check{Run: returns(nil)}), report.Pass, "")
}

func TestAWarningIsNotGivenAsTheReasonWhyAdmissionNeverWorked(t *testing.T) {
	o := checktest.New(t)
	o.Known.Unsettled = errors.New("a 404")
	executor := check.Executor{Operator: o}
	disturbing := &check.Check{Effect: check.Disrupts, Run: returns(nil)}
	executor.Execute(t.Context(), &check.Check{ID: "advice", Level: check.Recommended, Run: returns(mismatch)})
	expect(t, executor.Execute(t.Context(), disturbing), report.NotRun, "a 404")
	executor.Execute(t.Context(), &check.Check{ID: "must", Level: check.Required, Run: returns(mismatch)})
	expect(t, executor.Execute(t.Context(), disturbing), report.NotRun, "must failed")
}

func TestADeadPlatformIsNotTheOperatorsFault(t *testing.T) {
	executor := check.Executor{Operator: checktest.New(t), PlatformAlive: func(context.Context, time.Time) error { return errors.New("OLM is down") }}
	expect(t, executor.Execute(t.Context(), &check.Check{Run: returns(mismatch)}), report.Error, "OLM is down")
}

func TestAnOutageExcusesNothingOnceTheInstallHasBeenHealthyAgain(t *testing.T) {
	outage := time.Now()
	executor := check.Executor{Operator: checktest.New(t), PlatformAlive: func(_ context.Context, since time.Time) error {
		if outage.After(since) {
			return errors.New("the API server stopped")
		}
		return nil
	}}
	failing := func(effect check.Effect) report.Check {
		return executor.Execute(t.Context(), &check.Check{Level: check.Required, Effect: effect, Run: returns(mismatch)})
	}
	expect(t, failing(check.Reads), report.Error, "stopped")
	expect(t, failing(check.Disrupts), report.Fail, "wanted this")
	expect(t, failing(check.Concludes), report.Error, "stopped")
}

func TestLateDamageIsAnErrorAlsoOfANewerCheck(t *testing.T) {
	o := checktest.New(t)
	o.Known.Scenario.Revision = 1
	executor := check.Executor{Operator: o}
	executor.Execute(t.Context(), breaks(o, nil))
	newer := &check.Check{ID: "newer", Revision: 2, Effect: check.Disrupts, Run: returns(nil)}
	expect(t, executor.Execute(t.Context(), newer), report.Error, "the install broke after breaks had passed")
}

func breaks(o *checktest.Operator, err error) *check.Check {
	return &check.Check{ID: "breaks", Effect: check.Disrupts, Run: func(context.Context, *check.T) (string, error) {
		o.Publish()
		return "", err
	}}
}

func TestDamage(t *testing.T) {
	next := &check.Check{ID: "next", Effect: check.Disrupts, Run: returns(nil)}
	for name, test := range map[string]struct {
		first    error
		existing string
		status   report.Status
		words    string
	}{
		"that was reported is reinstalled away":   {first: mismatch, status: report.Pass},
		"that came after a pass is not hidden":    {status: report.Error, words: "broke after breaks had passed"},
		"of an existing operator is left to stay": {first: mismatch, existing: "not ours", status: report.Error, words: "not hookproof's to reinstall"},
	} {
		t.Run(name, func(t *testing.T) {
			o := checktest.New(t)
			o.Known.CannotInstall = test.existing
			executor := check.Executor{Operator: o}
			executor.Execute(t.Context(), breaks(o, test.first))
			expect(t, executor.Execute(t.Context(), next), test.status, test.words)
		})
	}
}

func TestOneLossFailsOnlyTheFirstCheckAndItsGuards(t *testing.T) {
	o := checktest.New(t)
	checktest.After(o, func(check.Restart) { o.Entries[0].Rules[0].Operations = o.Entries[0].Rules[0].Operations[:1] })
	restart := func(ctx context.Context, t *check.T) (string, error) {
		_, err := t.Act(ctx, check.Restart{})
		return "", err
	}
	executor := check.Executor{Operator: o}
	expect(t, executor.Execute(t.Context(), &check.Check{ID: "first", Effect: check.Disrupts, Run: restart}), report.Fail, "without UPDATE")
	expect(t, executor.Execute(t.Context(), &check.Check{ID: "second", Effect: check.Disrupts, Run: restart}), report.NotRun, "the loss that first failed for")
	expect(t, executor.Execute(t.Context(), &check.Check{ID: "guard", Effect: check.Disrupts, GuardsEntries: true, Run: restart}), report.Fail, "without UPDATE")
}

func TestEveryFailingStepIsDiagnosed(t *testing.T) {
	var diagnosed []string
	executor := check.Executor{Operator: checktest.New(t), OnFailure: func(_ context.Context, id, step string, _ *report.Check) {
		diagnosed = append(diagnosed, id+"/"+step)
	}}
	got := executor.Execute(t.Context(), &check.Check{ID: "a", Steps: []check.Step{
		{Name: "1", Run: returns(errors.New("x"))}, {Name: "2", Run: returns(nil)}, {Name: "3", Run: returns(mismatch)},
	}})
	expect(t, got, report.Fail, "3: wanted this")
	if !slices.Equal(diagnosed, []string{"a/1", "a/3"}) {
		t.Errorf("got %q", diagnosed)
	}
}

func TestAnInterruptedCheckIsNoPass(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	expect(t, checktest.New(t).Run(ctx, &check.Check{Run: returns(nil)}), report.NotRun, "ended first")
}

func TestReviewWaivers(t *testing.T) {
	results := []report.Check{{ID: "a", Status: report.Pass}, {ID: "b", Status: report.Waived, Steps: []report.Check{{ID: "1", Status: report.Waived}}}}
	got := check.ReviewWaivers([]scenario.Waiver{{Check: "a"}, {Check: "b/1"}, {Check: "b/2"}, {Check: "b", Until: "2020-01-01"}}, results, time.Now())
	want := []string{"the waiver for a is no longer needed", "the waiver for b/2 names no step that ran", "the waiver for b ended on 2020-01-01, and counts as absent"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestGapsAreMeasuredByTheClock(t *testing.T) {
	start := checktest.New(t).Snapshot()
	at := func(seconds float64) time.Time { return start.At.Add(time.Duration(seconds * float64(time.Second))) }
	record := check.Record{Traffic: &check.Traffic{Began: at(0), Ended: at(4.5), Requests: []check.Sent{
		// In the order of their answers: the one that hung came back last.
		{At: at(0)}, {At: at(2), Failure: "refused"}, {At: at(3)}, {At: at(4), Failure: "admitted", Slipped: true}, {At: at(1), Failure: "hung"},
	}}}
	record.Start = start
	if got := record.Timeline(); got.Requests != 5 || got.Failed != 2 || got.SlippedThrough != 1 || got.LongestGapSeconds != 2 {
		t.Errorf("got %+v", got)
	}
	if err := record.NoRequestFailed(); err == nil || !strings.HasSuffix(err.Error(), "first hung") {
		t.Errorf("got %v", err)
	}
}
