package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator"
	"github.com/hookproof/hookproof/internal/platform/target"
	"github.com/hookproof/hookproof/pkg/report"
)

// Run is a plan under way. Finish must be called, whatever happens.
type Run struct {
	caller   context.Context // which ends at Ctrl-C
	ctx      context.Context // which also ends when the cluster does
	cancel   context.CancelCauseFunc
	plan     *Plan
	target   target.Target
	operator *operator.Operator // nil unless the set-up has succeeded
	executor check.Executor
	output   *output
	report   *report.Report
	// reached has the checks that were asked for.
	reached map[*check.Check]bool
	// kept counts the files of cases that each check has written.
	kept map[string]int

	// restraint is why checks were left out for want of --disrupt, or nothing.
	restraint string

	// hasTwin is set if an image has coverage, and twinFailure says why one from Go has none.
	hasTwin     bool
	twinFailure string

	broken error // the host's or the cluster's fault
	// wrongArch names an image that is not for the cluster's architecture, or is nil.
	wrongArch error
}

// Start sets up the cluster that the options ask for.
func (p *Plan) Start(ctx context.Context, out io.Writer) *Run { return p.StartOn(ctx, out, p.target) }

// StartOn is Start on a target of the caller's, such as one that several runs share.
func (p *Plan) StartOn(ctx context.Context, out io.Writer, where target.Target) *Run {
	r := &Run{caller: ctx, plan: p, target: where, output: p.newOutput(out), report: p.newReport(), reached: map[*check.Check]bool{}, kept: map[string]int{}}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	if place := redact.Text(where.Labels(p.needs()).Where); p.options.Errand != "" {
		r.output.terminal.BeginSearch(p.Scenario.Name, string(p.options.Errand), place)
	} else if !p.isPart {
		r.output.terminal.Begin(r.report, place)
	}
	r.broken = cmp.Or(r.output.writeFirst(r.report), r.noteSource(), ctx.Err())
	if r.broken != nil {
		return r
	}
	r.broken = r.setUp()
	if _, hasBegun := where.Made(); r.broken != nil && hasBegun && r.ctx.Err() == nil {
		r.diagnose(ctx, "setup", "")
	}
	return r
}

// Execute runs the whole plan, on one cluster.
func (p *Plan) Execute(ctx context.Context, out io.Writer) Result {
	return p.Start(ctx, out).complete(func(*check.Check, report.Check) {})
}

// complete runs the plan's checks, tells each result, and finishes.
func (r *Run) complete(tell func(*check.Check, report.Check)) Result {
	defer func() {
		// The cluster must go even if a check panics.
		if cause := recover(); cause != nil {
			r.cancel(fmt.Errorf("hookproof crashed: %v", cause))
			r.Finish()
			panic(cause)
		}
	}()
	for _, c := range r.plan.InOrder() {
		tell(c, r.Check(c))
	}
	return r.Finish()
}

// Check runs one of the plan's checks, or returns its result if it has run.
func (r *Run) Check(c *check.Check) report.Check {
	result := &r.report.Checks[slices.Index(r.plan.Checks, c)]
	if r.reached[c] {
		return *result
	}
	r.reached[c] = true
	// Even a check that only sends cases may have to go past the webhooks, to remove a stored one.
	mayDisturb := c.Effect != check.Installs && r.plan.Existing() && r.plan.options.Disrupt
	if guest, isGuest := r.target.(*target.Guest); isGuest && mayDisturb && r.broken == nil && r.ctx.Err() == nil {
		r.broken = guest.Preserve(r.ctx, r.operator.Release.Namespace(), r.operator.Originals)
	}
	if r.broken != nil || r.ctx.Err() != nil {
		result.Message = endedFirst
		return *result
	}
	if r.withholds(c, result) {
		return *result
	}
	r.output.terminal.CheckStarted(c.ID)
	// Every wait has a limit of its own. This one is for a request that never returns.
	limits := r.operator.Facts().Timeouts
	limit := 5*limits.Install + 10*limits.Converge + 20*limits.Repair + 2*limits.Idle + 5*time.Minute
	limit += time.Duration(r.plan.Scenario.Generate.Requests) * time.Second / 10
	watchdog := time.AfterFunc(limit, func() { r.cancel(fmt.Errorf("%s did not end within %s", c.ID, limit)) })
	defer watchdog.Stop()
	*result = r.executor.Execute(r.ctx, c)
	r.operator.Logs.Forget()
	r.learnSecrets()
	r.output.checkEnded(result)
	if result.Status == report.Error {
		r.broken = r.target.Cluster().Kube.Alive(r.ctx)
	} else if c.Effect == check.Installs {
		r.broken = r.noteInstall()
	}
	return *result
}

// withholds leaves a check out if it could fail other people's requests, which for an install is known only once its entries are.
func (r *Run) withholds(c *check.Check, result *report.Check) bool {
	if !c.Disturbs() || c.Effect == check.Concludes {
		return false
	}
	reason, err := r.operator.Restraint(r.ctx)
	switch {
	case err != nil:
		r.broken, result.Message = err, endedFirst
	case reason == "", c.Skip != nil && c.Skip(r.operator.Facts()) != "":
		return false
	default:
		// A check that was asked for by name leaves the run incomplete.
		result.Filtered, result.Message = !slices.Contains(r.plan.options.Only, c.ID), "it disturbs the operator, so it needs --disrupt"
		r.restraint = reason
	}
	return true
}

// Healthy returns the cluster's credentials once admission works, for somebody else's use of it.
func (r *Run) Healthy() (*rest.Config, error) {
	if err := cmp.Or(r.broken, context.Cause(r.ctx)); err != nil {
		return nil, r.output.redacted(err)
	}
	err := r.operator.Facts().Unsettled
	if err == nil && r.plan.Scenario.Webhooks && !r.operator.Facts().ReadOnly {
		// Otherwise no report would show damage that came after the last check.
		err = r.executor.HandOver(r.ctx)
		r.broken = err
	}
	return rest.CopyConfig(r.target.Cluster().Kube.Config), r.output.redacted(err)
}

// RemoveCases leaves the cluster with the operator alone, so that another run can use it.
func (r *Run) RemoveCases() {
	if r.broken == nil && r.ctx.Err() == nil {
		r.broken = cmp.Or(r.operator.RemoveStored(r.ctx), r.operator.Admission.Namespaces.DeleteMade(r.ctx))
	}
}

// Operator is the one under test, or nil if the set-up failed.
func (r *Run) Operator() *operator.Operator { return r.operator }

// Finish removes the cluster, or what the run made on it, and writes the reports.
func (r *Run) Finish() Result {
	result := Result{Report: r.report, Refused: errors.As(r.broken, &target.Refusal{}) || errors.As(r.broken, &artifact.Foreign{})}
	endedEarly := cmp.Or(r.interruption(), context.Cause(r.ctx), r.broken)
	r.closeChecks(endedEarly != nil)
	r.closeRecord(&result)
	ending := target.Ending{Broken: endedEarly != nil, Interrupted: r.caller.Err() != nil, Live: r.ctx, Phase: r.phase}
	if r.operator != nil {
		ending.Operator = r.operator
	}
	left, uncleaned := r.target.CleanUp(r.caller, r.plan.needs(), ending)
	r.cancel(nil)
	// Asked again, since an interrupt during the clean-up is one too.
	interruption := r.interruption()
	result.Interrupted, result.Kubeconfig = interruption != nil, left.Kubeconfig
	r.report.Notes = slices.Concat(r.report.Notes, left.Notes, check.ReviewWaivers(r.plan.Scenario.Waivers, r.report.Checks, time.Now()))
	result.Err = r.output.writeLast(r.report, errors.Join(cmp.Or(endedEarly, interruption), uncleaned))
	return result
}

func (r *Run) interruption() error {
	if r.caller.Err() == nil {
		return nil
	}
	return fmt.Errorf("interrupted: %w", context.Cause(r.caller))
}

const endedFirst = "the run ended first"

// closeChecks says of each check that was never asked for why not.
func (r *Run) closeChecks(endedEarly bool) {
	for i, c := range r.plan.Checks {
		result := &r.report.Checks[i]
		switch {
		case r.reached[c]:
		case r.plan.isInAnotherShard(c):
			result.Filtered, result.Message = true, "it is in another shard"
		case r.plan.withholds(c):
			result.Filtered, result.Message = true, "it disturbs a running operator, so it needs --disrupt"
		case endedEarly && r.plan.Selects(c):
			result.Message = endedFirst
		default:
			result.Filtered, result.Message = true, "left out by the filter"
		}
	}
	if r.plan.isReadOnly() {
		r.note("the checks that disturb a running operator were left out; --disrupt runs them")
	} else if r.restraint != "" {
		r.note("the checks that disturb the operator were left out, since " + r.restraint + "; --disrupt runs them")
	}
}

// closeRecord copies into the report what the target and the operator have gathered.
func (r *Run) closeRecord(result *Result) {
	environment := r.target.Cluster().Environment()
	environment.Hookproof = Version()
	environment.Kubernetes = cmp.Or(environment.Kubernetes, r.report.Environment.Kubernetes)
	r.report.Environment = environment
	r.report.Tested.Changes, r.report.Tested.Removed = r.plan.Edits.Changes(), r.plan.Edits.Removed()
	if r.operator == nil || r.plan.options.Errand != "" {
		return
	}
	r.noteCalls()
	r.noteGenerated()
	r.noteUnusedImages()
	r.noteTriggers()
	unsettled := r.operator.Facts().Unsettled
	if unsettled == nil || r.ctx.Err() != nil {
		return
	}
	result.Unsettled = r.output.redacted(unsettled)
	// With a filter, no check that ran need have named it.
	if r.report.Judge() != report.Failed {
		r.note("admission never worked: " + unsettled.Error())
	}
}
