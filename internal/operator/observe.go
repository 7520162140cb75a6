package operator

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Observe takes a snapshot, and adds what only the owners and the install path know.
func (o *Operator) Observe(ctx context.Context) (*webhooks.Snapshot, error) {
	// First, so that a snapshot which counts as finished has all that the path made.
	var unfinished error
	if o.state >= unsettled {
		unfinished = o.release.path.Done(ctx, o.client)
	}
	snapshot, err := o.observer.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Unfinished = unfinished
	if o.cases.holdsAny() {
		// What the operator makes for a stored object may never run here.
		snapshot.Workloads = slices.DeleteFunc(snapshot.Workloads, func(workload webhooks.Workload) bool {
			return !webhooks.Serves(snapshot.Backends, workload) && (workload.Managed || workload.Namespace != o.namespace())
		})
	}
	if err := o.addOwners(ctx, snapshot); err != nil {
		return nil, err
	}
	if o.state == running && !o.first.disturbed {
		o.first.earlyLoss = cmp.Or(o.first.earlyLoss, o.first.baseline.KeepsInstalled(snapshot))
		o.first.baseline.Narrow(snapshot)
	}
	o.latest = snapshot
	// An install that broke off may still be starting, and the checks that read must see how far it has come.
	if o.first.unsettled != nil && o.first.snapshot == nil && !o.first.disturbed {
		return snapshot, o.describeFirst(ctx, snapshot)
	}
	return snapshot, nil
}

func (o *Operator) addOwners(ctx context.Context, snapshot *webhooks.Snapshot) (err error) {
	set := o.release.owners
	if set == nil {
		return nil
	}
	for _, backend := range snapshot.Backends {
		if len(backend.StoredChain()) == 0 {
			continue
		}
		backend.Sign = webhooks.SignOfOwner(backend, o.shipped())
		// With no package to read, a Secret without a mark could be anybody's.
		if o.definition.Existing() && backend.Sign.Owners[0] == webhooks.OwnerOperator {
			backend.Sign.Owners = append(backend.Sign.Owners, webhooks.OwnerInstaller, webhooks.OwnerUser)
		}
	}
	set.Assign(snapshot.Backends)
	for _, backend := range snapshot.Backends {
		backend.Authorities, err = set.Of(backend).Authorities(ctx, o.env(), backend)
		if err != nil {
			return err
		}
	}
	return nil
}

// shipped is empty for a package that does not render, which the install reports.
func (o *Operator) shipped() []*unstructured.Unstructured {
	shipped, _ := o.release.path.Objects()
	return shipped
}

// describeFirst notes the first install's entries and owners, from a snapshot of it as it has turned out.
func (o *Operator) describeFirst(ctx context.Context, snapshot *webhooks.Snapshot) (err error) {
	first := &o.first
	first.described = true
	first.baseline.Installed = snapshot.Entries
	first.baseline.Shipped, _ = o.release.path.Entries() // see shipped
	first.owners = nil
	for _, backend := range snapshot.Backends {
		first.owners = append(first.owners, backend.Owner)
	}
	first.served, err = o.client.ServedResources(ctx)
	return err
}

// Coverage reads what the API server has called since it started.
func (o *Operator) Coverage(ctx context.Context) (webhooks.Coverage, error) {
	return observe.Coverage(ctx, o.client)
}

// FirstCoverage is what the API server has called of the first install. Later ones are left out,
// since an earlier release's entries have the same names.
func (o *Operator) FirstCoverage(ctx context.Context) ([]report.Coverage, error) {
	calls := o.first.calls
	if calls == nil {
		now, err := o.Coverage(ctx)
		if err != nil {
			return nil, err
		}
		calls = &now
	}
	return calls.Since(o.first.callsBefore).Describe(o.first.baseline.Installed), nil
}

// EarlyLoss says what the first install's entries lost before anything was disturbed, or is nil.
func (o *Operator) EarlyLoss() error { return o.first.earlyLoss }

// Verdicts are those that the cases got when they were first sent, by their keys.
func (o *Operator) Verdicts() map[string]string { return o.cases.verdicts }

// ImagesRun lists the images of all containers that have started during the run.
func (o *Operator) ImagesRun() []string { return o.readiness.ImagesRun() }

// RunningImages maps the images of a snapshot's containers to the IDs that their node gives them.
func RunningImages(snapshot *webhooks.Snapshot) map[string]string {
	running := map[string]string{}
	for _, pod := range snapshot.AllPods() {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, status := range objects.ContainerStatuses(pod) {
				_, digest, hasDigest := strings.Cut(status.ImageID, "sha256:")
				if hasDigest && status.Name == container.Name {
					running[container.Image] = "sha256:" + digest
				}
			}
		}
	}
	return running
}
