package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/faults"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// Plant puts a fault in place. After an error nothing of it is left.
func (o *Operator) Plant(ctx context.Context, fault check.Fault) (func(context.Context) error, error) {
	o.first.disturbed = true
	var undos faults.Undos
	for _, step := range o.stepsOf(ctx, fault) {
		undo, err := step()
		undos = append(undos, undo)
		if err != nil {
			return nil, errors.Join(err, undos.Undo(ctx))
		}
	}
	return undos.Undo, nil
}

// plantStep is one write of a fault. Its undo may be nil.
type plantStep func() (faults.Undo, error)

func (o *Operator) stepsOf(ctx context.Context, fault check.Fault) (steps []plantStep) {
	add := func(step plantStep) { steps = append(steps, step) }
	freeze := func(entries webhooks.Entries) {
		add(func() (faults.Undo, error) { return faults.Freeze(ctx, o.client, entries.Holders()) })
	}
	wakeOwners := func() (faults.Undo, error) { return nil, o.wakeOwners(ctx) }
	switch fault := fault.(type) {
	case check.WrongBundle:
		if fault.Frozen {
			freeze(fault.Entries)
		}
		for _, entry := range fault.Entries {
			add(func() (faults.Undo, error) { return faults.ReplaceBundle(ctx, o.client, entry, fault.Bundle) })
		}
		if !fault.Frozen {
			add(wakeOwners)
		}
	case check.Bypass:
		// A stored object may have to be forced out while a check has its own bypass in place.
		entries := fault.Entries.Where(func(entry webhooks.Entry) bool {
			_, hasOne := o.bypassed.Find(entry)
			return !hasOne
		})
		add(func() (faults.Undo, error) { return o.noteBypass(ctx, entries) })
		if len(entries) > 0 {
			freeze(entries)
		}
		for _, entry := range entries {
			add(func() (faults.Undo, error) { return faults.Bypass(ctx, o.client, entry) })
		}
		add(func() (faults.Undo, error) {
			return nil, faults.AwaitInForce(ctx, o.unchecked, entries, o.CaseNamespace())
		})
	case check.DeletedConfigurations:
		for _, holder := range fault.Entries.Holders() {
			add(func() (faults.Undo, error) { return faults.Delete(ctx, o.client, holder) })
		}
		add(wakeOwners)
	case check.MisdirectedRules:
		add(func() (faults.Undo, error) { return faults.MisdirectRules(ctx, o.client, fault.Entry) })
		add(wakeOwners)
	case check.DeletedSecret:
		add(func() (faults.Undo, error) { return faults.DeleteSecret(ctx, o.client, fault.Backend.Secret) })
	case check.DamagedSecret:
		add(func() (faults.Undo, error) {
			return faults.DamageSecret(ctx, o.client, fault.Backend.Secret, fault.Data)
		})
	default:
		add(func() (faults.Undo, error) { return nil, fmt.Errorf("the fault %T is not known", fault) })
	}
	return steps
}

// wakeOwners spares the wait for an owner that looks at the entries only every few minutes.
func (o *Operator) wakeOwners(ctx context.Context) error {
	for _, backend := range o.latest.BySecret() {
		if !o.release.owners.Of(backend).Traits().WakesBySecret {
			continue
		}
		if err := o.client.Touch(ctx, backend.SecretRef()); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) noteBypass(ctx context.Context, entries webhooks.Entries) (_ faults.Undo, err error) {
	if o.unchecked == nil {
		o.unchecked, err = faults.Unchecked(ctx, o.client)
	}
	before := o.bypassed
	o.bypassed = slices.Concat(before, entries)
	return func(context.Context) error {
		o.bypassed = before
		return nil
	}, err
}
