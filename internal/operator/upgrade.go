package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/faults"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

func (o *Operator) installEarlier(ctx context.Context, action check.InstallEarlier, record *check.Record) (err error) {
	o.JudgeReadiness(false)
	defer o.JudgeReadiness(true)
	if err := o.apply(ctx, "the earlier release's install", o.definition.EarlierOwners, o.release.path.InstallEarlier, action, record); err != nil {
		return err
	}
	o.earlierStorage, err = o.storageVersions(ctx)
	return err
}

// storageVersions maps the operator's CRDs to theirs.
func (o *Operator) storageVersions(ctx context.Context) (map[string]string, error) {
	crds, err := o.observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for _, crd := range crds {
		stored, _, err := o.client.ReadCRD(ctx, crd)
		if err != nil {
			return nil, err
		}
		versions[crd.Name] = stored.Version
	}
	return versions, nil
}

// upgrade leaves the cases' namespaces as they are, since objects may be stored there.
func (o *Operator) upgrade(ctx context.Context, action check.Upgrade, record *check.Record) error {
	// The earlier release may have other entries than the present one.
	if err := o.mayDisturb(ctx); err != nil {
		return err
	}
	o.change(o.definition.Owners)
	if err := o.prepareOwner(ctx); err != nil {
		return err
	}
	return o.attempt(ctx, "the upgrade", o.release.path.Upgrade, action, record)
}

func (o *Operator) rollBack(ctx context.Context, action check.Rollback, record *check.Record) error {
	now, err := o.storageVersions(ctx)
	if err != nil {
		return err
	}
	for _, crd := range slices.Sorted(maps.Keys(now)) {
		if before := o.earlierStorage[crd]; before != "" && before != now[crd] {
			return check.Skipped(fmt.Sprintf("the new release moves the storage version of %s from %s to %s, and Kubernetes has no way back from that", crd, before, now[crd]))
		}
	}
	// A Secret that the harness supplied stays as it was last written. One from the chart's values goes back with them.
	set := o.definition.EarlierOwners
	if present := o.definition.Owners; present.Certificates.Owner == set.Certificates.Owner && set.Certificates.Values == nil {
		set = present
	}
	o.JudgeReadiness(false)
	o.change(set)
	return o.attempt(ctx, "the rollback", o.release.path.(install.Reversible).Rollback, action, record)
}

// findValid leaves the run's own explorer alone, which knows the first install.
func (o *Operator) findValid(ctx context.Context, record *check.Record) error {
	// A new install's Service may take a moment more to lead to its pods.
	err := o.client.Await(ctx, "what the cases need to be stored", o.timeouts().Converge, func(ctx context.Context) error {
		entries, err := o.observer.Entries(ctx)
		if err != nil {
			return err
		}
		return o.prepareCases(ctx, entries)
	})
	if err != nil {
		return err
	}
	explorer := &explore.Explorer{Cluster: exploredCluster{o}, Targets: o.targets, Cases: o.explorer.Cases, IsGentle: o.isRestrained}
	record.Specimens, err = explorer.Specimens(ctx)
	return err
}

// dropConverted adds an empty line to each bundle. At any change of a CRD's spec, the API server makes its cache anew.
func (o *Operator) dropConverted(ctx context.Context, conversions webhooks.Entries) error {
	for _, entry := range conversions {
		if _, err := faults.ReplaceBundle(ctx, o.client, entry, append(slices.Clone(entry.Bundle()), '\n')); err != nil {
			return err
		}
	}
	return nil
}

// holdsAny reports whether a check has objects stored.
func (s *caseSet) holdsAny() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.held)), func(stored *cases.Case) bool { return s.held[stored] })
}
