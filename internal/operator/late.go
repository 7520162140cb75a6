package operator

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

// mayRegisterLate holds for a new release that has only admission policies so far, and pods that may yet add a webhook.
// Of the earlier release the rights are not known, so any workload may.
func (o *Operator) mayRegisterLate(action check.Action) bool {
	install, installs := action.(check.Install)
	latest := o.Observer.Latest()
	if !installs || !latest.HasOnlyPolicies() {
		return false
	}
	if install.Earlier {
		return len(latest.Workloads) > 0
	}
	if o.First.isDescribed || !o.definition.Scenario.Webhooks {
		return false
	}
	shipped, err := inventory.Read(inventory.Source{Objects: o.Release.Shipped(), Namespace: o.Release.Namespace()})
	return err == nil && shipped.MayRegister()
}

// awaitAnEntry reports whether one comes within timeouts.repair.
func (o *Operator) awaitAnEntry(ctx context.Context) bool {
	hasEntry := func(snapshot *webhooks.Snapshot) error {
		return webhooks.Routed(&webhooks.Snapshot{Entries: snapshot.Entries})
	}
	_, err := o.Await(ctx, check.Wait{For: "a webhook", Until: []webhooks.Rule{hasEntry}, Timeout: o.Timeouts.Repair, NoMountRefresh: true, OneLook: true})
	return err == nil
}
