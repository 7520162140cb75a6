package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/faults"
)

// Act does something, waits for its goal, and records what happens meanwhile.
func (o *Operator) Act(ctx context.Context, action check.Action) (*check.Record, error) {
	record := &check.Record{}
	// Objects that stay stored through an action must not become running pods meanwhile.
	if stored := o.Admission.Stored; !stored.IsHeld() {
		if err := stored.ReleasePods(ctx); err != nil {
			return record, err
		}
	}
	switch action := action.(type) {
	case check.Install:
		return record, o.install(ctx, action, record)
	case check.Settle:
		return record, o.settle(ctx, action, record)
	case check.Uninstall:
		return record, o.uninstall(ctx)
	case check.Apply:
		if action == check.Upgrade || action == check.Rollback {
			o.followLogs(ctx)
			return record, o.apply(ctx, action, record)
		}
	case check.UnderTraffic:
		if err := o.seekBeforeTraffic(ctx, action); err != nil {
			return record, err
		}
	}
	return record, o.record(ctx, record, func() error { return o.disturb(ctx, action, record) })
}

func (o *Operator) disturb(ctx context.Context, action check.Action, record *check.Record) (err error) {
	switch action := action.(type) {
	case check.UnderTraffic:
		underTraffic := func() error {
			return o.traffic.During(ctx, record, func() error { return o.disturb(ctx, action.Action, record) })
		}
		if _, endsPods := action.Action.(check.Restart); endsPods {
			return o.callingStops(ctx, record, underTraffic)
		}
		return underTraffic()
	case check.Apply:
		return o.apply(ctx, action, record)
	case check.Renew:
		o.readiness.Drain() // so that no handshake straddles the renewal
		return o.Certs.Renew(ctx, action, record)
	case check.Restart:
		err = o.pods.Restart(ctx, action.MustRoll)
	case check.Stop:
		err = o.pods.Stop(ctx)
		if err == nil && action.Cold {
			err = faults.DropConverted(ctx, o.Client, record.Start.Followed())
		}
	case check.FreeLeases:
		err = o.pods.FreeLeases(ctx, record.Start.Leases, action.Pods)
	case check.Start:
		err = o.pods.Start(ctx)
	case check.Scale:
		err = o.pods.Scale(ctx, action.Replicas)
	case check.DeletePods:
		err = o.pods.Delete(ctx, o.Release.Namespace(), action.Pods)
	case check.Idle:
		err = o.idle(ctx, action, record.Start)
	default:
		err = fmt.Errorf("the action %T is not known", action)
	}
	if err != nil {
		return err
	}
	return o.awaitGoal(ctx, action, record)
}

// seekBeforeTraffic keeps the triggers that are tried in vain out of a record of requests.
func (o *Operator) seekBeforeTraffic(ctx context.Context, traffic check.UnderTraffic) error {
	if _, renews := traffic.Action.(check.Renew); !renews || !o.Certs.NeedsSearch() {
		return nil
	}
	if _, err := o.Act(ctx, check.Renew{}); err != nil {
		return err
	}
	_, err := o.Await(ctx, check.CalmAnd(check.Proven))
	return err
}

func (o *Operator) idle(ctx context.Context, idle check.Idle, start *webhooks.Snapshot) error {
	if !idle.Reconcile {
		return await.Pause(ctx, idle.Period)
	}
	if idle.Meanwhile != nil {
		began, bypasses := time.Now(), o.Admission.Bypass.Planted
		if err := cmp.Or(o.wake(ctx, start), idle.Meanwhile(ctx)); err != nil {
			return err
		}
		// A bypass freezes the entries, and so hides their writers.
		if o.Admission.Bypass.Planted == bypasses {
			return o.Admission.Reconcile(ctx, max(idle.Period-time.Since(began), time.Second))
		}
	}
	return errors.Join(await.Pause(ctx, idle.Period/2), o.wake(ctx, start), o.Admission.Reconcile(ctx, idle.Period/2))
}

func (o *Operator) wake(ctx context.Context, snapshot *webhooks.Snapshot) (err error) {
	for _, ref := range append(snapshot.Followed().Holders(), snapshot.SecretRefs()...) {
		err = errors.Join(err, o.Client.Touch(ctx, ref))
	}
	return err
}

// Plant puts a fault in place. After an error nothing of it is left.
func (o *Operator) Plant(ctx context.Context, fault check.Fault) (func(context.Context) error, error) {
	o.First.isDisturbed = true
	var planting faults.Planting
	switch fault := fault.(type) {
	case check.Bypass:
		return o.Admission.Bypass.Plant(ctx, fault.Entries)
	case check.NarrowBypass:
		return o.Admission.Bypass.PlantOnly(ctx, fault.Entries)
	case check.ClosedPolicies:
		planting.Add(faults.ClosePolicies(ctx, o.Client, fault.Policies))
		return planting.Finish(ctx)
	}
	o.readiness.SetPaused(true) // a pod owes no trusted handshake while a fault is in place
	switch fault := fault.(type) {
	case check.WrongBundle:
		if fault.Frozen {
			planting.Add(faults.Freeze(ctx, o.Client, fault.Entries.Holders()))
		}
		for _, entry := range fault.Entries {
			planting.Add(faults.ReplaceBundle(ctx, o.Client, entry, fault.Bundle))
		}
		if !fault.Frozen {
			planting.Add(nil, o.Certs.WakeOwners(ctx))
		}
	case check.DeletedConfigurations:
		for _, holder := range fault.Entries.Holders() {
			planting.Add(faults.Delete(ctx, o.Client, holder))
		}
		planting.Add(nil, o.Certs.WakeOwners(ctx))
	case check.MisdirectedRules:
		planting.Add(faults.MisdirectRules(ctx, o.Client, fault.Entry))
		planting.Add(nil, o.Certs.WakeOwners(ctx))
	case check.PausedOLM:
		planting.Add(faults.PauseOLM(ctx, o.Client))
	case check.DeletedSecret:
		planting.Add(faults.DeleteSecret(ctx, o.Client, fault.Backend.Secret))
	case check.DamagedSecret:
		planting.Add(faults.DamageSecret(ctx, o.Client, fault.Backend.Secret, fault.Data))
	case check.LateSecret:
		secret := fault.Backend.Secret
		if fault.Frozen {
			planting.Add(faults.Freeze(ctx, o.Client, []objects.Ref{fault.Backend.SecretRef()}))
		}
		if fault.Data == nil {
			planting.Add(faults.DeleteSecret(ctx, o.Client, secret))
		} else {
			planting.Add(faults.DamageSecret(ctx, o.Client, secret, fault.Data))
		}
	default:
		return nil, fmt.Errorf("the fault %T is not known", fault)
	}
	return planting.Finish(ctx)
}
