package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var installsWithWait = &check.Check{
	ID: "installs-with-wait", Level: check.Recommended, Effect: check.Replaces, Revision: 2, Needs: working,
	Holds:      "`helm install --wait` succeeds.",
	How:        "Installs on a cleared cluster with that flag, within `timeouts.install`. It skips if the operator's pods are Ready, and the chart has something else that a test cluster may never make ready.",
	Why:        "With --wait, Helm runs the post-install hooks only once every pod is Ready. Flux, Terraform and --atomic all wait.",
	InTheField: "The pod needs the Secret or the caBundle that a post-install hook makes.",
	Remedy:     "Make what a pod needs to turn Ready in a pre-install hook or an init container.",
	Skip:       unlessChart,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Install{Wait: true, Again: true}); err != nil {
			return "", whatHelmAwaited(ctx, t, err)
		}
		_, err := t.Act(ctx, check.Settle{})
		return "`helm install --wait` succeeded, and " + works(t), err
	},
}

// whatHelmAwaited adds the cause to Helm's error, which says only that the time ran out.
func whatHelmAwaited(ctx context.Context, t *check.T, failure error) error {
	var helm *assert.Mismatch
	if !errors.As(failure, &helm) {
		return failure
	}
	snapshot, err := t.Observe(ctx)
	if err != nil {
		return err
	}
	var unready *assert.Mismatch
	if errors.As(webhooks.RolledOut(snapshot), &unready) {
		return assert.Wanted(helm.Wanted, "that Helm waited in vain for %s, with %s (%s)", unready.Wanted, unready.Found, helm.Found)
	}
	for _, object := range t.Facts().Shipped {
		if mayNeverBeReady(object, snapshot) {
			return check.Skipped(fmt.Sprintf("the operator's pods are Ready, but Helm also waits for the %s %s, which may need what this cluster lacks", object.GetKind(), object.GetName()))
		}
	}
	return failure
}

// mayNeverBeReady knows a disk, a load balancer, and an agent that is not among the operator's workloads.
func mayNeverBeReady(object *unstructured.Unstructured, snapshot *webhooks.Snapshot) bool {
	switch object.GetKind() {
	case "Service":
		return objects.TextAt(object.Object, "spec", "type") == "LoadBalancer"
	case "DaemonSet":
		isIt := func(workload webhooks.Workload) bool {
			return !workload.Scalable() && workload.Name == object.GetName()
		}
		return !slices.ContainsFunc(snapshot.Workloads, isIt)
	}
	return object.GetKind() == "PersistentVolumeClaim"
}
