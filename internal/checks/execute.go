package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/stopwatch"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

// Executor runs checks on one subject.
type Executor struct {
	Subject *subject.Subject
	// PlatformAlive returns nil if the API server and the add-ons answer.
	PlatformAlive func(context.Context) error
	// OnFailure is called before anything is restored, while the evidence is still there.
	OnFailure func(ctx context.Context, id string, result *report.Check)

	failed     []string // whatever their level, and waived or not
	noInstall  bool     // the install could not be judged
	lastPassed string   // the last check to touch the install, if it passed
}

// Execute runs a check, unless a premise has failed.
func (e *Executor) Execute(ctx context.Context, check *Check) report.Check {
	began := time.Now()
	result := e.execute(ctx, check)
	result.ID, result.Level, result.Seconds = check.ID, string(check.Level), stopwatch.Since(began)
	if slices.Contains([]report.Status{report.Fail, report.Warn, report.Waived}, result.Status) {
		result.Remedy = check.Remedy
		e.failed = append(e.failed, check.ID)
	}
	e.noInstall = e.noInstall || check.Effect == Installs && result.Status == report.Error
	return result
}

func (e *Executor) execute(ctx context.Context, check *Check) report.Check {
	if reason := skipReason(check.Skip, e.Subject); reason != "" {
		return report.Check{Status: report.Skip, Message: reason}
	}
	if reason := e.missingPremise(check); reason != "" {
		return report.Check{Status: report.NotRun, Message: reason}
	}
	if check.Run != nil {
		return e.trial(ctx, check, Step{Run: check.Run})
	}
	steps := check.Steps
	if check.EachEntry != nil {
		snapshot, err := e.restore(ctx, check.Scales)
		if err != nil {
			var result report.Check
			classify(&result, err)
			return result
		}
		for _, entry := range snapshot.Called() {
			steps = append(steps, check.EachEntry(entry))
		}
	}
	var results []report.Check
	for _, step := range steps {
		began := time.Now()
		result := e.trial(ctx, check, step)
		result.ID, result.Seconds = step.Name, stopwatch.Since(began)
		results = append(results, result)
	}
	return combine(results)
}

func (e *Executor) missingPremise(check *Check) string {
	if e.noInstall {
		return "the install could not be judged"
	}
	for _, premise := range check.Needs {
		if slices.Contains(e.failed, premise) {
			return "it needs " + premise + ", which failed"
		}
	}
	if unsettled := e.Subject.Unsettled; unsettled != nil && slices.Contains([]Effect{Disrupts, Plants, Replaces}, check.Effect) {
		if len(e.failed) > 0 {
			return "it needs working admission, and " + e.failed[0] + " failed"
		}
		return "the install never became healthy: " + unsettled.Error()
	}
	return ""
}

func skipReason(skip func(*subject.Subject) string, s *subject.Subject) string {
	if skip == nil {
		return ""
	}
	return skip(s)
}

func (e *Executor) trial(ctx context.Context, check *Check, step Step) report.Check {
	if reason := skipReason(step.Skip, e.Subject); reason != "" {
		return report.Check{Status: report.Skip, Message: reason}
	}
	trial := &Trial{Subject: e.Subject, result: &report.Check{}}
	err := e.begin(ctx, trial, check)
	if err == nil {
		trial.result.Message, err = step.Run(ctx, trial)
	}
	if ctx.Err() != nil {
		return report.Check{Status: report.NotRun, Message: "the run ended first"}
	}
	result := trial.result
	classify(result, err)
	if result.Status == report.Fail || result.Status == report.Error {
		// With the API server or an add-on down, everything looks like the operator's fault, and an error is only a symptom.
		if err := e.PlatformAlive(ctx); err != nil {
			*result = report.Check{Status: report.Error, Message: err.Error()}
		}
	}
	if check.Effect != Reads {
		if e.lastPassed = ""; result.Status == report.Pass {
			e.lastPassed = check.ID
		}
	}
	soften(result, check, step.Name, e.Subject.Scenario, time.Now())
	if e.OnFailure != nil && slices.Contains([]report.Status{report.Fail, report.Warn, report.Error}, result.Status) {
		e.OnFailure(ctx, check.ID, result)
	}
	return *result
}

func (e *Executor) begin(ctx context.Context, t *Trial, check *Check) (err error) {
	switch check.Effect {
	case Reads:
		t.Start, err = t.Observer.Snapshot(ctx)
	case Disrupts, Plants:
		// The watch stays paused until the install is restored, past whatever the last fault left behind.
		t.Start, err = e.restore(ctx, check.Scales)
		t.Readiness.Pause(check.Effect == Plants || err != nil)
	case Replaces:
		err = t.Purge(ctx)
		t.Readiness.Pause(false)
	}
	return err
}

// restore returns a snapshot of a healthy install. Its errors are given as text, since they are no
// failure of the check that is about to start.
func (e *Executor) restore(ctx context.Context, anyScale bool) (*probe.Snapshot, error) {
	s, patience := e.Subject, e.Subject.Timeouts().Repair
	if e.lastPassed != "" {
		patience = s.Timeouts().Converge
	}
	snapshot, err := s.Recover(ctx, patience, anyScale)
	if err != nil && e.lastPassed != "" && !errors.Is(err, subject.ErrNotInstalled) {
		// A quiet reinstall would hide damage that came late.
		s.Discard()
		return nil, fmt.Errorf("the install broke after %s had passed: %s", e.lastPassed, err.Error())
	}
	// After a failure it is reinstalled, so that one defect does not fail every check that follows.
	if err != nil {
		if err = s.Reinstall(ctx); err == nil {
			snapshot, err = s.Recover(ctx, s.Timeouts().Converge, anyScale)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("no healthy install to start from: %s", err.Error())
	} else if len(snapshot.Backends) == 0 {
		return nil, errNoBackend
	}
	return snapshot, nil
}

func classify(result *report.Check, err error) {
	var mismatch *assert.Mismatch
	switch {
	case err == nil:
		result.Status = report.Pass
		return
	case errors.As(err, &mismatch):
		result.Status, result.Wanted, result.Found = report.Fail, mismatch.Wanted, mismatch.Found
	case errors.As(err, new(skipped)):
		result.Status = report.Skip
	case errors.As(err, new(notRun)), errors.As(err, new(owners.NoTrigger)), errors.Is(err, subject.ErrNoCanary), errors.Is(err, subject.ErrNoSecret):
		result.Status = report.NotRun
	default:
		result.Status = report.Error
	}
	result.Message = err.Error()
}

// From best to worst. A skipped step counts only if all are.
var severity = []report.Status{report.Skip, report.Pass, report.Waived, report.Warn, report.NotRun, report.Error, report.Fail}

// combine gives a check the status of its worst step.
func combine(steps []report.Check) report.Check {
	worst := slices.MaxFunc(steps, func(a, b report.Check) int {
		return slices.Index(severity, a.Status) - slices.Index(severity, b.Status)
	})
	result := report.Check{Status: worst.Status, Message: worst.ID + ": " + worst.Message, Wanted: worst.Wanted, Found: worst.Found, Steps: steps}
	switch worst.Status {
	case report.Skip:
		result.Message = worst.Message
	case report.Pass:
		passed := slices.DeleteFunc(slices.Clone(steps), func(step report.Check) bool { return step.Status != report.Pass })
		result.Message = fmt.Sprintf("%s passed, %d skipped", count(len(passed), "step", "steps"), len(steps)-len(passed))
	}
	return result
}
