package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/admission"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/operator/release"
)

// An install that takes longer than slowStart earns the time for a restart of two pods in each later wait.
const slowStart = 30 * time.Second

func (o *Operator) install(ctx context.Context, action check.Install, record *check.Record) error {
	if o.definition.Existing() {
		o.Release.State = release.Unsettled
		return o.Admission.Namespaces.EnsureUsual(ctx)
	}
	o.readiness.SetPaused(action.Earlier || action.Elsewhere || action.OverLeftovers)
	began := time.Now()
	err := o.attemptInstall(ctx, action, record)
	switch {
	case action.Earlier:
		o.readiness.SetPaused(false)
	case o.First.isDescribed:
	case err != nil:
		o.First.unsettled = err
	default:
		o.Certs.Startup = time.Since(began)
		if o.Certs.Startup > slowStart {
			o.Timeouts.Converge = o.definition.Scenario.Timeouts.Converge + 2*o.Certs.Startup
		}
	}
	return err
}

func (o *Operator) attemptInstall(ctx context.Context, action check.Install, record *check.Record) error {
	step, err := o.Release.BeginInstall(ctx, action)
	if err != nil {
		return err
	}
	o.Admission.Namespaces.Reset(o.home())
	for _, prepare := range []func(context.Context) error{o.Admission.Namespaces.EnsureUsual, o.Release.ApplyPrerequisites, o.Certs.Prepare} {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	return o.attempt(ctx, step, action, record)
}

func (o *Operator) home() admission.Home {
	return admission.Home{
		Namespace:      webhooks.Namespace{Name: o.Release.Namespace(), Labels: o.Release.NamespaceLabels()},
		Shipped:        o.definition.Path.Describe().Namespace,
		IsAllItWatches: o.Release.Path.Describe().WatchesOwnNamespace,
	}
}

// apply leaves the cases' namespaces as they are, since objects may be stored there.
func (o *Operator) apply(ctx context.Context, action check.Apply, record *check.Record) error {
	// The earlier release may have other entries than the present one.
	reason, err := o.Restraint(ctx)
	if err != nil {
		return err
	}
	if reason != "" {
		return check.NotRun("it needs --disrupt, since " + reason)
	}
	step, err := o.Release.BeginApply(ctx, action)
	switch {
	case err != nil:
	case action == check.Upgrade:
		if present, earlier := o.definition.Owners, o.definition.EarlierOwners; present != nil && earlier != nil {
			present.UpgradeFrom(earlier)
		}
		err = o.Certs.Prepare(ctx)
	case action == check.Rollback:
		o.readiness.SetPaused(true)
	}
	if err != nil {
		return err
	}
	return o.attempt(ctx, step, action, record)
}

func (o *Operator) attempt(ctx context.Context, step release.Step, action check.Action, record *check.Record) error {
	o.tellObserver()
	before := o.Observer.Latest().Policies
	return o.Release.Attempt(ctx, step, func(ctx context.Context) error {
		if err := o.awaitGoal(ctx, action, record); err != nil {
			return err
		}
		if o.mayRegisterLate(action) && o.awaitAnEntry(ctx) {
			if err := o.awaitGoal(ctx, action, record); err != nil {
				return err
			}
		}
		return faults.AwaitPolicies(ctx, o.Client, slices.Concat(before, o.Observer.Latest().Policies).InUse())
	})
}

// settle waits until a new install works, and notes its workloads as they are meant to be.
func (o *Operator) settle(ctx context.Context, action check.Settle, record *check.Record) (err error) {
	first, canaries := o.First, o.Admission.Canaries
	o.Release.ForgetSecrets() // an upgrade's old pods may have served another
	canaries.Restart()
	// The cases are prepared anew at each look, since more entries may come, with other selectors.
	record.End, err = o.await(ctx, action.Goal(record, o.Timeouts), o.Observe, o.Admission.Prepare)
	if _, restraintErr := o.Restraint(ctx); restraintErr != nil {
		return cmp.Or(err, restraintErr)
	}
	isFirst := first.snapshot == nil
	if isFirst && err == nil {
		err = canaries.Generate(ctx)
	}
	if isFirst && !first.isDescribed {
		first.unsettled, canaries.HasHadItsTime = err, errors.As(err, &await.Final{})
	}
	if record.End == nil {
		return err
	}
	// Under a waiver, checks go on with the cases that the first install does get right.
	isUsable := err == nil || isFirst && cmp.Or(webhooks.Trusted(record.End), webhooks.RolledOut(record.End)) == nil
	if isFirst && (isUsable || !first.isDescribed) {
		if err := first.describe(ctx, record.End, o.Release.Path); err != nil {
			return err
		}
	}
	if !isUsable {
		return err
	}
	if err := o.pods.Adopt(ctx, record.End, o.Release.Path); err != nil {
		return err
	}
	o.Release.State = release.Settled
	if isFirst {
		first.snapshot, canaries.IsFinal = record.End, true
	}
	return err
}

func (o *Operator) uninstall(ctx context.Context) error {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return err
	}
	o.Logs.Follow(ctx, snapshot.Pods())
	if err := o.RemoveStored(ctx); err != nil {
		return err
	}
	o.First.close(ctx)
	return o.Release.Uninstall(ctx, func(ctx context.Context) error { return o.pods.AwaitNone(ctx, snapshot.Workloads) })
}
