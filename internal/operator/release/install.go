package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Step is one request to the install path.
type Step struct {
	// What names it in a message.
	What string
	run  func(context.Context, *kube.Client) error
}

// BeginInstall makes the release's namespaces, once the last ones have gone, and returns the step that installs.
func (r *Release) BeginInstall(ctx context.Context, action check.Install) (Step, error) {
	if action.Elsewhere {
		moved, err := detach.Call(ctx, r.definition.Path.Relocated) // which may fetch a remote base again
		if err != nil {
			return Step{}, check.NotRun(err.Error())
		}
		r.Path = moved
	}
	step, set := Step{"the install", r.Path.Install}, r.definition.Owners
	switch {
	case action.Earlier:
		step, set = Step{"the earlier release's install", r.Path.InstallEarlier}, r.definition.EarlierOwners
	case action.Wait:
		step = Step{"`helm install --wait`", r.chart().InstallAndWait}
	}
	if err := r.awaitCleared(ctx); err != nil {
		return Step{}, err
	}
	r.change(set)
	return step, r.makeNamespaces(ctx)
}

// BeginApply returns the step that applies a release over the one that is installed.
func (r *Release) BeginApply(ctx context.Context, action check.Apply) (Step, error) {
	switch action {
	case check.Reapply:
		return Step{"applying the same release again", r.Path.Reapply}, nil
	case check.Force:
		return Step{"applying the release by force", r.chart().ReapplyByForce}, nil
	case check.Sync:
		return Step{"applying a render that was made with no cluster", r.chart().Sync}, nil
	case check.Upgrade:
		var err error
		r.earlierStorage, err = r.storageVersions(ctx)
		r.change(r.definition.Owners)
		return Step{"the upgrade", r.Path.Upgrade}, err
	}
	if err := r.canRollBack(ctx); err != nil {
		return Step{}, err
	}
	// A Secret that the harness supplied stays as it was last written. One from the chart's values goes back with them.
	set := r.definition.EarlierOwners
	if present := r.definition.Owners; present.Certificates.Owner == set.Certificates.Owner && set.Certificates.Values == nil {
		set = present
	}
	r.change(set)
	return Step{"the rollback", r.Path.(install.Reversible).Rollback}, nil
}

func (r *Release) canRollBack(ctx context.Context) error {
	now, err := r.storageVersions(ctx)
	if err != nil {
		return err
	}
	for _, crd := range slices.Sorted(maps.Keys(now)) {
		if before := r.earlierStorage[crd]; before != "" && before != now[crd] {
			return check.Skipped(fmt.Sprintf("the new release moves the storage version of %s from %s to %s, and Kubernetes has no way back from that", crd, before, now[crd]))
		}
	}
	return nil
}

// storageVersions maps the operator's CRDs to theirs.
func (r *Release) storageVersions(ctx context.Context) (map[string]string, error) {
	crds, err := r.Observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for _, crd := range crds {
		live, err := r.Client.ReadCRD(ctx, crd.Name)
		if err != nil {
			return nil, err
		}
		versions[crd.Name], _ = apihelpers.GetCRDStorageVersion(live) // the API server insists on one
	}
	return versions, nil
}

// change forgets what is known of the last release.
func (r *Release) change(set *owners.Set) {
	r.State, r.Owners = Unsettled, set
	r.ForgetSecrets()
}

// ForgetSecrets has each backend's Secret and owner looked for anew.
func (r *Release) ForgetSecrets() {
	r.Observer.ForgetSecrets()
	if r.Owners != nil {
		r.Owners.Forget()
	}
}

// chart is for the checks that skip unless Facts.IsChart is set.
func (r *Release) chart() install.Chart { return r.Path.(install.Chart) }

// Render renders a chart with no cluster to look into.
func (r *Release) Render(ctx context.Context) ([]*unstructured.Unstructured, error) {
	rendered, err := r.chart().RenderAlone(ctx, r.Client)
	if err != nil {
		return nil, install.Blame("the chart to render with no cluster", err)
	}
	return rendered, nil
}

// Attempt takes a step once, and then waits for its goal.
func (r *Release) Attempt(ctx context.Context, step Step, awaitGoal func(context.Context) error) error {
	return r.unlessStuck(ctx, func(ctx context.Context) error {
		began := time.Now()
		err := step.run(ctx, r.Client)
		// Helm's wait for a hook may have run out over a slow pull.
		if err != nil && time.Since(began) >= r.Timeouts.Install {
			if lack := r.Observer.StuckPod(ctx); lack != nil {
				return await.Final{Err: lack}
			}
		}
		switch {
		case errors.As(err, &install.Mistake{}):
			return await.Final{Err: err}
		case err != nil:
			return install.Blame(step.What+" to succeed at the first attempt", err)
		}
		return awaitGoal(ctx)
	})
}

// unlessStuck ends some work as soon as a pod cannot run on this cluster, which is no fault of the operator.
func (r *Release) unlessStuck(ctx context.Context, work func(context.Context) error) error {
	// A pod that is stuck may then be a stored object's. The waits still see the operator's own.
	if r.Stored.IsHeld() {
		return work(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	stuck := make(chan error, 1)
	go func() {
		stuck <- r.Observer.AwaitStuckPod(ctx)
		stop()
	}()
	err := work(ctx)
	stop()
	if reason := <-stuck; err != nil && reason != nil {
		return await.Final{Err: reason}
	}
	return err
}
