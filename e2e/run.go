package e2e

import (
	"context"
	"io"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// lazyRun starts with the first feature that the filters let through.
type lazyRun struct {
	*suite.Run // nil until then
	plan       *suite.Plan
	out        io.Writer
	// t.Context ends just before the clean-up, which is no interruption. So caller counts only during a feature.
	caller, running context.Context
	interrupt       context.CancelCauseFunc
	result          suite.Result
}

func newLazyRun(ctx context.Context, t *testing.T, plan *suite.Plan, out io.Writer) *lazyRun {
	r := &lazyRun{plan: plan, out: out, caller: ctx}
	r.running, r.interrupt = context.WithCancelCause(context.WithoutCancel(ctx))
	// Not the framework's teardown, which a fatal error skips.
	t.Cleanup(func() {
		defer r.interrupt(nil)
		switch result := r.finish(); {
		case result.Err != nil:
			t.Error(result.Err)
		case result.Report != nil && result.ExitStatus() != suite.ExitPassed:
			t.Errorf("the verdict is %s", result.Report.Verdict)
		}
	})
	return r
}

// begin is called as a feature starts, and its result as that ends.
func (r *lazyRun) begin() (end func() bool) {
	if r.caller.Err() != nil {
		r.interrupt(context.Cause(r.caller))
	}
	end = context.AfterFunc(r.caller, func() { r.interrupt(context.Cause(r.caller)) })
	if r.Run == nil {
		r.Run = r.plan.Start(r.running, r.out)
		r.Check(r.plan.Checks[0]) // the install, whatever the filter
	}
	return end
}

func (r *lazyRun) finish() suite.Result {
	if r.Run != nil && r.result.Report == nil {
		r.result = r.Finish()
	}
	return r.result
}

func (r *lazyRun) features() (all []features.Feature) {
	for _, check := range r.plan.InOrder() {
		assess := func(assessment context.Context, t *testing.T, _ *envconf.Config) context.Context {
			defer r.begin()()
			switch result := r.Check(check); result.Status {
			case report.Fail, report.Error:
				t.Error(render.Plain(result.Message))
			case report.Pass:
			default:
				// Not a pass. If it leaves the run incomplete, the clean-up fails the test.
				t.Skipf("%s: %s", result.Status, render.Plain(result.Message))
			}
			return assessment
		}
		all = append(all, features.New(check.ID).WithLabel("level", string(check.Level)).WithLabel("profile", checks.ProfileOf(check)).Assess("holds", assess).Feature())
	}
	return all
}
