package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/detach"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// pathStep is one request to the install path.
type pathStep func(context.Context, *kube.Client) error

func (o *Operator) install(ctx context.Context, action check.Install, record *check.Record) error {
	if o.definition.Existing() {
		o.state = unsettled
		return o.ensureCaseNamespace(ctx)
	}
	if action.OverLeftovers {
		o.JudgeReadiness(false)
	}
	what, step := "the install", o.release.path.Install
	if action.Wait {
		what, step = "`helm install --wait`", o.chart().InstallAndWait
	}
	began := time.Now()
	err := o.apply(ctx, what, o.definition.Owners, step, action, record)
	switch {
	case o.first.described:
	case err == nil:
		o.first.startup = time.Since(began)
	default:
		o.first.unsettled = err
	}
	return err
}

func (o *Operator) installElsewhere(ctx context.Context, action check.InstallElsewhere, record *check.Record) error {
	moved, err := detach.Call(ctx, o.definition.Path.Relocated) // which may fetch a remote base again
	if err != nil {
		return check.NotRun(err.Error())
	}
	o.release.path = moved
	o.JudgeReadiness(false)
	return o.apply(ctx, "the install", o.definition.Owners, moved.Install, action, record)
}

// apply prepares the cluster for a release, and makes one attempt.
func (o *Operator) apply(ctx context.Context, what string, set *owners.Set, step pathStep, action check.Action, record *check.Record) error {
	if err := o.awaitCleared(ctx); err != nil {
		return err
	}
	o.cases.ownNamespaces, o.cases.accounts = map[string]map[string]string{}, nil
	o.change(set)
	o.useCaseNamespace(o.usualCaseNamespace())
	if err := o.client.EnsureNamespace(ctx, o.namespace(), o.namespaceLabelsWanted()); err != nil {
		return err
	}
	if err := o.ensureCaseNamespace(ctx); err != nil {
		return err
	}
	if err := o.applyPrerequisites(ctx); err != nil {
		return err
	}
	if err := o.prepareOwner(ctx); err != nil {
		return err
	}
	return o.attempt(ctx, what, step, action, record)
}

// change forgets what is known of the last release.
func (o *Operator) change(set *owners.Set) {
	o.state = unsettled
	o.release = release{path: o.release.path, owners: set}
	o.forgetSecrets()
	o.useCaseNamespace(o.CaseNamespace())
}

func (o *Operator) prepareOwner(ctx context.Context) error {
	if o.release.owners == nil {
		return nil
	}
	return o.release.owners.Declared.Prepare(ctx, o.env())
}

// chart is for the actions of checks that skip unless Facts.IsChart is set.
func (o *Operator) chart() install.Chart { return o.release.path.(install.Chart) }

func (o *Operator) render(ctx context.Context, record *check.Record) (err error) {
	record.Rendered, err = o.chart().RenderAlone(ctx, o.client)
	if err != nil {
		return install.Blame("the chart to render with no cluster", err)
	}
	return nil
}

func (o *Operator) forgetSecrets() {
	o.observer.ForgetSecrets()
	if o.release.owners != nil {
		o.release.owners.Forget()
	}
}

func (o *Operator) attempt(ctx context.Context, what string, step pathStep, action check.Action, record *check.Record) error {
	return o.unlessStuck(ctx, func(ctx context.Context) error {
		began := time.Now()
		err := step(ctx, o.client)
		// Helm's wait for a hook may have run out over a slow pull.
		if err != nil && time.Since(began) >= o.timeouts().Install {
			if lack := o.observer.StuckPod(ctx); lack != nil {
				return await.Final{Err: lack}
			}
		}
		switch {
		case errors.As(err, &install.Mistake{}):
			return await.Final{Err: err}
		case err != nil:
			return install.Blame(what+" to succeed at the first attempt", err)
		}
		return o.awaitGoal(ctx, action, record)
	})
}

// unlessStuck ends some work as soon as a pod cannot run on this cluster, which is no fault of the operator.
func (o *Operator) unlessStuck(ctx context.Context, work func(context.Context) error) error {
	// A pod that is stuck may then be a stored object's. The waits still see the operator's own.
	if o.cases.holdsAny() {
		return work(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	stuck := make(chan error, 1)
	go func() {
		stuck <- o.observer.AwaitStuckPod(ctx)
		stop()
	}()
	err := work(ctx)
	stop()
	if reason := <-stuck; err != nil && reason != nil {
		return await.Final{Err: reason}
	}
	return err
}

// settle waits until a new install works, and notes its workloads as they are meant to be.
func (o *Operator) settle(ctx context.Context, action check.Settle, record *check.Record) error {
	o.forgetSecrets() // an upgrade's old pods may have served another
	o.cases.wrongSince = time.Time{}
	err := o.awaitGoal(ctx, action, record)
	if _, restraintErr := o.Restraint(ctx); restraintErr != nil {
		return cmp.Or(err, restraintErr)
	}
	isFirst := o.first.snapshot == nil
	hasValidCase := slices.ContainsFunc(o.cases.all, func(c *cases.Case) bool { return c.Expect == cases.Accepted && c.Base == nil })
	if err == nil && isFirst && !hasValidCase {
		err = o.generateCanaries(ctx)
	}
	if isFirst && !o.first.described {
		o.first.unsettled = err
	}
	if record.End == nil {
		return err
	}
	// Under a waiver, checks go on with the cases that the first install does get right.
	usable := err == nil || isFirst && cmp.Or(webhooks.Trusted(record.End), webhooks.RolledOut(record.End)) == nil
	if isFirst && (usable || !o.first.described) {
		if err := o.describeFirst(ctx, record.End); err != nil {
			return err
		}
	}
	if !usable {
		return err
	}
	workloads, findErr := o.findControlled(ctx, record.End)
	if findErr != nil {
		return findErr
	}
	o.state, o.release.workloads = running, workloads
	if isFirst {
		o.first.snapshot, o.cases.chosen = record.End, true
	}
	return err
}

// uninstall removes the release as its users would, and waits until its pods have ended.
func (o *Operator) uninstall(ctx context.Context) error {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return err
	}
	if err := o.RemoveStored(ctx); err != nil {
		return err
	}
	o.state = removed
	o.closeFirst(ctx)
	return o.unlessStuck(ctx, func(ctx context.Context) error {
		if err := o.release.path.Uninstall(ctx, o.client); err != nil {
			return install.Blame("the uninstall to succeed", err)
		}
		return o.awaitNoPods(ctx, snapshot.Workloads)
	})
}

// closeFirst keeps the count of the first install's calls, before that install goes.
func (o *Operator) closeFirst(ctx context.Context) {
	o.first.disturbed = true
	if o.first.calls != nil {
		return
	}
	if calls, err := o.Coverage(ctx); err == nil { // FirstCoverage tries again, and reports
		o.first.calls = &calls
	}
}
