package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// Act does something, waits for its goal, and records what happens meanwhile.
func (o *Operator) Act(ctx context.Context, action check.Action) (*check.Record, error) {
	record := &check.Record{}
	// Objects that stay stored through an action must not become running pods meanwhile.
	if !o.cases.holdsAny() {
		if err := o.releasePods(ctx); err != nil {
			return record, err
		}
	}
	switch action := action.(type) {
	case check.Install:
		return record, o.install(ctx, action, record)
	case check.InstallElsewhere:
		return record, o.installElsewhere(ctx, action, record)
	case check.InstallEarlier:
		return record, o.installEarlier(ctx, action, record)
	case check.Upgrade:
		return record, o.upgrade(ctx, action, record)
	case check.Rollback:
		return record, o.rollBack(ctx, action, record)
	case check.FindValid:
		return record, o.findValid(ctx, record)
	case check.Render:
		return record, o.render(ctx, record)
	case check.Settle:
		return record, o.settle(ctx, action, record)
	case check.Uninstall:
		return record, o.uninstall(ctx)
	case check.DeleteNamespace:
		return record, o.deleteNamespace(ctx)
	case check.UnderTraffic:
		if err := o.seekBeforeTraffic(ctx, action); err != nil {
			return record, err
		}
	case check.Reconnect:
		snapshot, err := o.Observe(ctx)
		if err == nil {
			record.Reconnected, err = o.reconnect(ctx, snapshot, snapshot.Followed())
		}
		return record, err
	}
	return record, o.disturb(ctx, action, record)
}

// disturb does an action on an operator that is in place, with a watch on its Secrets and entries.
func (o *Operator) disturb(ctx context.Context, action check.Action, record *check.Record) (err error) {
	record.Start, err = o.Observe(ctx)
	if err != nil {
		return err
	}
	o.first.disturbed = true
	watch, err := o.observer.WatchWrites(ctx, record.Start)
	if err != nil {
		return err
	}
	o.recording = record
	err = o.perform(ctx, action, record)
	o.recording = nil
	writes, watchErr := watch.Stop()
	record.Writes, record.PodChanges = writes, watch.PodChanges()
	return cmp.Or(err, watchErr)
}

func (o *Operator) perform(ctx context.Context, action check.Action, record *check.Record) (err error) {
	switch action := action.(type) {
	case check.UnderTraffic:
		return o.underTraffic(ctx, record, func() error { return o.perform(ctx, action.Action, record) })
	case check.Reapply:
		return o.attempt(ctx, "applying the same release again", o.release.path.Reapply, action, record)
	case check.Sync:
		return o.attempt(ctx, "applying a render that was made with no cluster", o.chart().Sync, action, record)
	case check.Restart:
		err = o.roll(ctx, action.MustRoll)
	case check.TryEviction:
		err = o.untilEvicted(ctx, []*corev1.Pod{action.Pod}, o.timeouts().Repair, record, metav1.DryRunAll)
	case check.Drain:
		err = o.drain(ctx, action.Node, record)
	case check.TryVitalWrites:
		err = o.tryVitalWrites(ctx, record)
	case check.Stop:
		err = o.stop(ctx)
		if err == nil && action.Cold {
			err = o.dropConverted(ctx, record.Start.Followed().OfType(webhooks.Conversion))
		}
	case check.Start:
		err = o.start(ctx)
	case check.Scale:
		err = o.scale(ctx, action.Replicas)
	case check.DeletePods:
		err = cmp.Or(o.noteLeases(ctx), o.deletePods(ctx, action.Pods))
	case check.Renew:
		if err := o.renew(ctx, action, record); err != nil {
			return err
		}
		if err := o.awaitGoal(ctx, action, record); err != nil {
			return o.undoWedge(ctx, record, err)
		}
		o.hasRenewed = true
		return nil
	case check.Expire:
		err = o.expire(ctx, action, record)
	case check.Supply:
		err = o.supply(ctx, action)
	case check.Idle:
		err = o.idle(ctx, action, record)
	default:
		err = fmt.Errorf("the action %T is not known", action)
	}
	if err != nil {
		return err
	}
	return o.awaitGoal(ctx, action, record)
}

func (o *Operator) awaitGoal(ctx context.Context, action check.Action, record *check.Record) (err error) {
	if goal := action.Goal(record, o.timeouts()); goal.For != "" {
		record.End, err = o.Await(ctx, goal)
	}
	return err
}

func (o *Operator) idle(ctx context.Context, idle check.Idle, record *check.Record) error {
	if !idle.Reconcile {
		return await.Pause(ctx, idle.Period)
	}
	errs := []error{await.Pause(ctx, idle.Period/2)}
	for _, ref := range append(record.Start.Followed().Holders(), record.Start.SecretRefs()...) {
		errs = append(errs, o.client.Touch(ctx, ref))
	}
	valid := slices.DeleteFunc(o.cases.canariesThat(cases.Accepted), func(c *cases.Case) bool {
		return c.Generated && (o.cannotStore != "" || !o.explorer.IsStorable(c))
	})
	for _, c := range valid {
		_, err := o.store(ctx, o.cases.admitter, c)
		errs = append(errs, err)
	}
	errs = append(errs, await.Pause(ctx, idle.Period/2))
	for _, c := range valid {
		_, err := o.remove(ctx, c)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (o *Operator) namespace() string { return o.release.path.Describe().Namespace }

func (o *Operator) namespaceRef() objects.Ref { return objects.NamespaceRef(o.namespace()) }
