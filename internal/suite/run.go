package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
)

// Run is a plan under way. Finish must be called, whatever happens.
type Run struct {
	caller   context.Context // which ends at Ctrl-C
	ctx      context.Context // which also ends when the cluster does
	cancel   context.CancelCauseFunc
	plan     *Plan
	platform *Platform
	shared   bool
	terminal *render.Terminal
	executor *checks.Executor // nil until the set-up has succeeded
	report   *report.Report
	pulse    pulse

	broken    error // the host's or the cluster's fault
	preserved bool  // an existing operator's objects are stored, to be put back
	diagnosed []string
	secrets   [][]byte
}

// Start sets the cluster up. With a nil platform the run has a cluster of its own; a given one is
// cleared afterwards instead of deleted.
func (p *Plan) Start(ctx context.Context, out io.Writer, platform *Platform) *Run {
	r := &Run{
		caller: ctx, plan: p, platform: cmp.Or(platform, &Platform{}), shared: platform != nil,
		terminal: render.NewTerminal(out), report: p.newReport(), secrets: p.secrets(),
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	where := "Kubernetes " + p.options.Kubernetes
	if p.host != nil {
		where = "the cluster at " + p.host.Config.Host
	}
	r.terminal.Begin(r.report, redact.Text(where))
	if r.broken = cmp.Or(p.writeFirst(r.report), ctx.Err()); r.broken != nil {
		return r
	}
	r.noteSource()
	if r.broken = r.setUp(); r.broken != nil && r.platform.Kube != nil && r.ctx.Err() == nil && (p.host == nil || r.platform.ledger != nil && r.platform.ledger.Len() > 0) {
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
	if r.plan.options.Disrupt && r.plan.existing() && check.Disturbs() && !r.preserved && r.broken == nil {
		r.broken = r.preserve(r.ctx)
		r.preserved = r.broken == nil
	}
	if r.broken != nil || r.ctx.Err() != nil {
		*result = report.Check{ID: result.ID, Level: result.Level, Status: report.NotRun, Message: "the run ended first"}
		return *result
	}
	r.terminal.CheckStarted(check.ID)
	// Every wait has a limit of its own. This one is for a request that never returns.
	limits := r.Subject().Timeouts()
	limit := 5*limits.Install + 10*limits.Converge + 20*limits.Repair + 2*limits.Idle + 5*time.Minute
	watchdog := time.AfterFunc(limit, func() { r.cancel(fmt.Errorf("%s did not end within %s", check.ID, limit)) })
	defer watchdog.Stop()
	*result = r.executor.Execute(r.ctx, check)
	redactCheck(result, r.secrets)
	r.terminal.CheckEnded(*result)
	if result.Status == report.Error {
		r.broken = r.platform.Kube.Alive(r.ctx)
	} else if check.Effect == checks.Installs {
		r.broken = r.noteInstall()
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

// Finish removes the cluster, or what the run made on it, and writes the reports.
func (r *Run) Finish() Result {
	result := Result{Report: r.report, Err: r.broken, Interrupted: r.caller.Err() != nil, Refused: errors.As(r.broken, &refusal{})}
	result.Err = cmp.Or(r.interruption(), context.Cause(r.ctx), result.Err)
	r.closeChecks(result.Err != nil)
	r.closeRecord()
	uncleaned := r.cleanUp(&result)
	// Asked again, since an interrupt during the clean-up is one too.
	interruption := r.interruption()
	result.Interrupted, result.Err = interruption != nil, errors.Join(cmp.Or(result.Err, interruption), uncleaned)
	r.cancel(nil)
	if r.report.Error = ""; result.Err != nil {
		result.Err = errors.New(redact.Text(result.Err.Error(), r.secrets...))
		r.report.Error = result.Err.Error()
	}
	r.report.Notes = append(r.report.Notes, checks.ReviewWaivers(r.plan.Scenario.Waivers, r.report.Checks, time.Now())...)
	if err := r.plan.write(r.report); err != nil && (result.Err == nil || !strings.Contains(result.Err.Error(), err.Error())) {
		result.Err = errors.Join(result.Err, err)
		r.report.Error = result.Err.Error()
		_ = r.plan.write(r.report) // so that the one file that could be written holds no pass
	}
	r.terminal.End(r.report, r.plan.Dir())
	return result
}

func (r *Run) interruption() error {
	if r.caller.Err() == nil {
		return nil
	}
	return fmt.Errorf("interrupted: %w", context.Cause(r.caller))
}

// closeChecks says of each check that was never asked for why not.
func (r *Run) closeChecks(endedEarly bool) {
	for i, check := range r.plan.Checks {
		if result := &r.report.Checks[i]; result.Message == notReached {
			result.Message = "the run ended first"
			if result.Filtered = !endedEarly || !r.plan.Selects(check); r.plan.withholds(check) {
				result.Message = "it disturbs a running operator, so it needs --disrupt"
			} else if result.Filtered {
				result.Message = "left out by the filter"
			}
		}
	}
	if r.plan.existing() && !r.plan.options.Disrupt {
		r.report.Notes = append(r.report.Notes, "the checks that disturb a running operator were left out; --disrupt runs them")
	}
}

// closeRecord copies into the report what the platform and the subject have gathered.
func (r *Run) closeRecord() {
	environment := r.platform.environment
	environment.Hookproof, environment.Addons, environment.Images = Version(), maps.Clone(environment.Addons), maps.Clone(environment.Images)
	environment.Kubernetes = cmp.Or(environment.Kubernetes, r.report.Environment.Kubernetes)
	r.report.Environment, r.report.Tested.Changes = environment, r.plan.Edits.Changes()
	if s := r.Subject(); s != nil {
		r.report.Cases = s.Verdicts
	}
	redactChains(r.report.Chains, r.secrets)
}

func (r *Run) cleanUp(result *Result) error {
	platform := r.platform
	switch {
	case r.plan.host != nil && platform.ledger != nil:
		return errors.Join(r.phase("leave the cluster as it was", func() error { return r.leave(r.caller) }), platform.Close(r.ctx, false))
	case platform.node == nil:
		return nil
	case r.shared && result.Err == nil:
		// A cluster that cannot be cleared is replaced, which is no fault of this run.
		if r.phase("clear the cluster", func() error { return r.Subject().Purge(r.ctx) }) == nil {
			return nil
		}
	case r.plan.options.Keep && !result.Interrupted:
		result.Kubeconfig = platform.node.Kubeconfig()
		r.report.Notes = append(r.report.Notes, "the cluster is kept, with its kubeconfig at "+result.Kubeconfig+"; `hookproof down` removes it")
		return platform.Close(r.ctx, true)
	}
	return r.phase("delete the cluster", func() error { return platform.Close(r.caller, false) })
}
