package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/diagnostics"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
)

// More than this many sets of diagnostics would only repeat each other.
const maxDiagnostics = 3

// Run is a plan under way. Finish must be called, whatever happens.
type Run struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	plan     *Plan
	platform *Platform
	shared   bool
	terminal *render.Terminal
	executor *checks.Executor // nil until the set-up has succeeded
	report   *report.Report

	broken    error // the host's or the cluster's fault
	diagnosed []string
}

// Start sets the cluster up. With a nil platform the run has a cluster of its own; a given one is
// cleared afterwards instead of deleted.
func (p *Plan) Start(ctx context.Context, out io.Writer, platform *Platform) *Run {
	r := &Run{plan: p, platform: cmp.Or(platform, &Platform{}), shared: platform != nil, terminal: render.NewTerminal(out), report: p.newReport()}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.terminal.Begin(r.report, p.options.Kubernetes)
	// Written at once, so that a killed run cannot leave an earlier run's pass in place.
	if r.broken = errors.Join(os.RemoveAll(r.diagnosticsDir()), r.write()); r.broken != nil {
		return r
	}
	if r.broken = r.setUp(); r.broken != nil && r.platform.Kube != nil && ctx.Err() == nil {
		r.diagnose(ctx, "setup")
	}
	return r
}

// Execute runs the whole plan.
func (p *Plan) Execute(ctx context.Context, out io.Writer) Result {
	run := p.Start(ctx, out, nil)
	// Finish has closed it, unless a check panics.
	defer func() { _ = run.platform.Close(ctx, false) }()
	for _, check := range p.InOrder() {
		if p.Selects(check) {
			run.Check(check)
		}
	}
	return run.Finish()
}

// Check runs one of the plan's checks, or returns its result if it has run.
func (r *Run) Check(check *checks.Check) report.Check {
	result := &r.report.Checks[slices.Index(r.plan.Checks, check)]
	if result.Message != notReached {
		return *result
	}
	if r.broken != nil || r.ctx.Err() != nil {
		*result = report.Check{ID: result.ID, Level: result.Level, Status: report.NotRun, Message: "the run ended first"}
		return *result
	}
	r.terminal.CheckStarted(check.ID)
	// Every wait has a limit of its own. This one is for a request that never returns.
	limits := r.plan.Scenario.Timeouts
	limit := 5*limits.Install + 10*limits.Converge + 20*limits.Repair + 2*limits.Idle + 5*time.Minute
	watchdog := time.AfterFunc(limit, func() { r.cancel(fmt.Errorf("%s did not end within %s", check.ID, limit)) })
	*result = r.executor.Execute(r.ctx, check)
	watchdog.Stop()
	redactCheck(result)
	r.terminal.CheckEnded(*result)
	if result.Status == report.Error {
		r.broken = r.platform.Kube.Alive(r.ctx)
	}
	return *result
}

// Subject is the operator under test, or nil if the set-up failed.
func (r *Run) Subject() *subject.Subject {
	if r.executor == nil {
		return nil
	}
	return r.executor.Subject
}

// Finish removes the cluster and writes the reports.
func (r *Run) Finish() Result {
	result := Result{Report: r.report, Err: r.broken}
	if result.Interrupted = r.ctx.Err() != nil; result.Interrupted {
		result.Err = fmt.Errorf("interrupted: %w", context.Cause(r.ctx))
	}
	r.closeChecks(result.Err != nil)
	environment := r.platform.environment
	environment.Hookproof, environment.Addons, environment.Images = Version(), maps.Clone(environment.Addons), maps.Clone(environment.Images)
	r.report.Environment = environment
	if r.platform.Node != nil {
		result.Err = errors.Join(result.Err, r.cleanUp(&result))
	}
	r.cancel(nil)
	if result.Err != nil {
		result.Err = errors.New(redact.Text(result.Err.Error()))
		r.report.Error = result.Err.Error()
	} else {
		r.report.Error = ""
	}
	r.report.Notes = append(r.report.Notes, checks.ReviewWaivers(r.plan.Scenario.Waivers, r.report.Checks, time.Now())...)
	if err := r.write(); err != nil && (result.Err == nil || !strings.Contains(result.Err.Error(), err.Error())) {
		result.Err = errors.Join(result.Err, err)
		r.report.Error = result.Err.Error()
		r.report.Verdict = r.report.Judge()
	}
	r.terminal.End(r.report, r.dir())
	return result
}

// closeChecks says of each check that was never asked for why not.
func (r *Run) closeChecks(endedEarly bool) {
	for i, check := range r.plan.Checks {
		if result := &r.report.Checks[i]; result.Message == notReached {
			result.Message = "the run ended first"
			if result.Filtered = !endedEarly || !r.plan.Selects(check); result.Filtered {
				result.Message = "left out by the filter"
			}
		}
	}
}

func (r *Run) cleanUp(result *Result) error {
	switch keep := r.plan.options.Keep && !result.Interrupted; {
	case r.shared && result.Err == nil:
		// A cluster that cannot be cleared is replaced, which is no fault of this run.
		if r.phase("clear the cluster", func() error { return r.Subject().Purge(r.ctx) }) == nil {
			return nil
		}
	case keep:
		result.Kubeconfig = r.platform.Node.Kubeconfig()
		r.report.Notes = append(r.report.Notes, "the cluster is kept, with its kubeconfig at "+result.Kubeconfig+"; `hookproof down` removes it")
		return r.platform.Close(r.ctx, true)
	}
	return r.phase("delete the cluster", func() error { return r.platform.Close(r.ctx, false) })
}

func (r *Run) diagnose(ctx context.Context, name string) {
	if len(r.diagnosed) == maxDiagnostics || slices.Contains(r.diagnosed, name) {
		return
	}
	r.diagnosed = append(r.diagnosed, name)
	if err := diagnostics.Collect(ctx, r.platform.Kube, filepath.Join(r.diagnosticsDir(), name)); err != nil {
		r.report.Notes = append(r.report.Notes, "the diagnostics could not be written: "+err.Error())
	}
}
