package checktest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Act has the action's usual effect, runs the scripts for it, and judges its goal.
func (o *Operator) Act(ctx context.Context, action check.Action) (record *check.Record, err error) {
	record = &check.Record{}
	record.Start, err = o.Observe(ctx)
	if err != nil {
		return record, err
	}
	o.Record = record
	if traffic, isUnderTraffic := action.(check.UnderTraffic); isUnderTraffic {
		action = traffic.Action
		now := time.Now()
		record.Traffic = &check.Traffic{Began: now, Ended: now.Add(time.Second), Requests: []check.Sent{{At: now}}}
		if _, endsPods := action.(check.Restart); endsPods {
			record.Stops = []webhooks.Stop{{Pod: o.Pods[0].Pod.Name, Answered: 1}}
		}
	}
	o.usualEffect(action)
	if idle, isIdle := action.(check.Idle); isIdle && idle.Meanwhile != nil {
		if err := idle.Meanwhile(ctx); err != nil {
			return record, err
		}
	}
	o.ActErr = nil
	o.happened(action)
	if o.ActErr != nil {
		return record, o.ActErr
	}
	if goal := action.Goal(record, o.Known.Timeouts); goal.For != "" {
		record.End, err = o.Await(ctx, goal)
	}
	return record, err
}

func (o *Operator) usualEffect(action check.Action) {
	switch action := action.(type) {
	case check.Install:
		if action.Elsewhere {
			o.Known.Namespace, o.Endpoint.Namespace = "elsewhere", "elsewhere"
		}
		o.install()
	case check.Uninstall:
		o.Entries, o.Pods, o.installed = nil, nil, false
	case check.Apply:
		if action == check.Upgrade || action == check.Rollback {
			o.ReplacePods(len(o.Pods))
		}
	case check.Restart:
		o.ReplacePods(len(o.Pods))
	case check.DeletePods:
		o.ReplacePods(len(o.Pods))
		snapshot := o.Snapshot()
		o.SetReady(len(snapshot.Backends) == 0 || snapshot.Backends[0].Trusts(o.Pods[0].Chain, snapshot.At) == nil)
	case check.Stop:
		o.Pods = nil
	case check.Start:
		o.Issue(o.CA)
		o.ReplacePods(1)
	case check.Scale:
		o.ReplacePods(int(action.Replicas))
	case check.Renew:
		o.renew(action.NewCA)
	}
}

// install registers the first install's entries, with a new CA.
func (o *Operator) install() {
	o.installed, o.Entries = true, nil
	for _, entry := range o.Known.Baseline.Installed {
		entry.ValidatingWebhook = *entry.DeepCopy()
		entry.ClientConfig.Service.Namespace = o.Endpoint.Namespace
		o.Entries = append(o.Entries, entry)
	}
	o.Issue(o.NewCA())
	o.Publish(o.CA.Cert)
	o.ReplacePods(1)
}

// renew publishes a new CA beside the old one.
func (o *Operator) renew(newCA bool) {
	o.Record.Renewals = map[objects.Ref]webhooks.Renewal{o.Record.Start.Backends[0].SecretRef(): {NewCA: newCA}}
	ca := o.CA
	if newCA {
		ca = o.NewCA()
		o.Publish(ca.Cert, o.CA.Cert)
	}
	o.Issue(ca)
	o.Serve(o.Leaf.Cert)
}

// Plant has the operator repair the fault at once, unless it is frozen. A script can call Suffer to leave it in place.
func (o *Operator) Plant(_ context.Context, fault check.Fault) (func(context.Context) error, error) {
	if err := o.request(); err != nil {
		return nil, err
	}
	entries, secret := o.Snapshot().Entries, maps.Clone(o.Secret)
	switch fault.(type) {
	case check.Bypass, check.NarrowBypass:
		o.bypassed = true
	case check.ClosedPolicies:
		o.closed = true
	}
	if wrong, isBundle := fault.(check.WrongBundle); isBundle && wrong.Frozen {
		o.Suffer(fault)
	}
	o.happened(fault)
	return func(context.Context) error {
		o.Entries, o.Secret, o.bypassed, o.closed = entries, secret, false, false
		o.SetReady(true)
		return o.request()
	}, nil
}

// Suffer does a fault's damage to the state.
func (o *Operator) Suffer(fault check.Fault) {
	switch fault := fault.(type) {
	case check.WrongBundle:
		for i, entry := range o.Entries {
			if fault.Entries.Has(entry) {
				o.Entries[i].ClientConfig.CABundle = fault.Bundle
			}
		}
	case check.DeletedConfigurations:
		o.Entries = slices.DeleteFunc(o.Entries, fault.Entries.Has)
	case check.MisdirectedRules:
		o.Entries[slices.IndexFunc(o.Entries, webhooks.Entries{fault.Entry}.Has)].Rules = nil
	case check.DeletedSecret:
		o.Secret = nil
	case check.DamagedSecret:
		maps.Copy(o.Secret, fault.Data)
	}
}
