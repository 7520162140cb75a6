package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var errNoWorkload = errors.New("no Deployment, StatefulSet or DaemonSet runs the webhook's pods, so they cannot be scaled or restarted")

// controlled is a workload that the harness stops and restarts.
type controlled struct {
	webhooks.Workload
	// serves is not set for a certificate controller.
	serves bool
}

// findControlled lists the workloads that serve webhooks, and the operator's others that may write their Secrets.
func (o *Operator) findControlled(ctx context.Context, snapshot *webhooks.Snapshot) (found []controlled, err error) {
	for _, workload := range snapshot.Workloads {
		if webhooks.Serves(snapshot.Backends, workload) {
			found = append(found, controlled{workload, true})
			continue
		}
		keeps, err := o.keepsCertificates(ctx, workload, snapshot)
		if err != nil {
			return nil, err
		}
		if keeps {
			found = append(found, controlled{workload, false})
		}
	}
	return found, nil
}

func (o *Operator) keepsCertificates(ctx context.Context, workload webhooks.Workload, snapshot *webhooks.Snapshot) (bool, error) {
	// Beside an existing operator, a workload with wide rights may be anybody's.
	if workload.Managed || o.definition.Existing() {
		return false, nil
	}
	for _, backend := range snapshot.BySecret() {
		if backend.Secret == nil || backend.Owner.Name != webhooks.OwnerOperator {
			continue
		}
		for _, verb := range []string{"update", "patch"} {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + workload.Namespace + ":" + workload.ServiceAccount,
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "secrets", Namespace: backend.Namespace, Name: backend.SecretName},
			}}
			review, err := o.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
			if err != nil || review.Status.Allowed {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func (o *Operator) hasServingWorkload() bool {
	return slices.ContainsFunc(o.release.workloads, func(workload controlled) bool { return workload.serves })
}

// restart replaces the pods, by a rollout where there is room for one.
func (o *Operator) restart(ctx context.Context) error { return o.roll(ctx, false) }

func (o *Operator) roll(ctx context.Context, mustRoll bool) error {
	if !o.hasServingWorkload() {
		return errNoWorkload
	}
	for _, workload := range o.release.workloads {
		rolls, err := o.canRoll(ctx, workload, mustRoll)
		if err == nil && rolls {
			err = o.release.path.Restart(ctx, o.client, workload.Ref)
		}
		if err != nil {
			return err
		}
		if rolls && !workload.RollsOnDelete {
			continue
		}
		pods, err := o.observer.PodsOf(ctx, []webhooks.Workload{workload.Workload})
		if err != nil {
			return err
		}
		if err := o.deletePods(ctx, pods); err != nil {
			return err
		}
	}
	return nil
}

// canRoll reports whether to begin a rollout. Where one must be, a lack of nodes for it is the error.
func (o *Operator) canRoll(ctx context.Context, workload controlled, mustRoll bool) (bool, error) {
	replicas := workload.Replicas
	if index := slices.IndexFunc(o.latest.Workloads, func(now webhooks.Workload) bool { return now.Ref == workload.Ref }); index >= 0 {
		replicas = o.latest.Workloads[index].Replicas
	}
	placement := workload.Placement
	// A port that the package's own replicas hold against their successors is for the rollout to show.
	if mustRoll && placement.ByPort && replicas <= workload.Replicas {
		return true, nil
	}
	what := fmt.Sprintf("a rollout of %s at %s", workload.Ref, check.Count(int(replicas), "replica", "replicas"))
	err := o.lacksNodes(ctx, webhooks.TooFewNodes{For: what, Needed: placement.NodesToRoll(replicas), ByPort: placement.ByPort})
	if !mustRoll && errors.As(err, &webhooks.TooFewNodes{}) {
		return false, nil
	}
	return err == nil, err
}

func (o *Operator) deletePods(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := o.client.Delete(ctx, objects.PodRef(pod)); err != nil {
			return err
		}
	}
	return nil
}

// noteLeases finds how long a new pod may have to wait for one that has not let go of its lease.
func (o *Operator) noteLeases(ctx context.Context) error {
	leases, err := o.client.CoordinationV1().Leases(o.namespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, lease := range leases.Items {
		if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
			o.longestLease = max(o.longestLease, time.Duration(*seconds)*time.Second)
		}
	}
	return nil
}

// stop scales to zero, and waits until every pod has ended.
func (o *Operator) stop(ctx context.Context) error {
	if !o.hasServingWorkload() {
		return errNoWorkload
	}
	o.state = stopped
	if err := o.setReplicas(ctx, func(controlled) int32 { return 0 }); err != nil {
		return err
	}
	var workloads []webhooks.Workload
	for _, workload := range o.release.workloads {
		workloads = append(workloads, workload.Workload)
	}
	return o.awaitNoPods(ctx, workloads)
}

// start returns to the replicas of the install.
func (o *Operator) start(ctx context.Context) error {
	o.state = running
	return o.setReplicas(ctx, func(workload controlled) int32 { return workload.Replicas })
}

// scale sets the replicas of those that serve. The others have those of the install.
func (o *Operator) scale(ctx context.Context, replicas int32) error {
	if !o.hasServingWorkload() {
		return errNoWorkload
	}
	for _, workload := range o.release.workloads {
		if !workload.serves || replicas <= workload.Replicas {
			continue
		}
		what := fmt.Sprintf("%d replicas of %s", replicas, workload.Ref)
		if err := o.lacksNodes(ctx, webhooks.TooFewNodes{For: what, Needed: workload.Placement.NodesToRun(replicas), ByPort: workload.Placement.ByPort}); err != nil {
			return err
		}
	}
	o.state = running
	return o.setReplicas(ctx, func(workload controlled) int32 {
		if workload.serves && workload.Scalable() {
			return replicas
		}
		return workload.Replicas
	})
}

// setReplicas returns once the workloads themselves have been told, which under OLM takes a moment.
func (o *Operator) setReplicas(ctx context.Context, replicasOf func(controlled) int32) error {
	asked := map[objects.Ref]bool{}
	return o.client.Await(ctx, "the workloads to be scaled", o.timeouts().Converge, func(ctx context.Context) (pending error) {
		live, err := o.observer.Workloads(ctx, o.latest.Backends)
		if err != nil {
			return err
		}
		for _, workload := range o.release.workloads {
			wanted := replicasOf(workload)
			if slices.ContainsFunc(live, func(now webhooks.Workload) bool { return now.Ref == workload.Ref && now.Replicas == wanted }) {
				continue
			}
			if !asked[workload.Ref] {
				if err := o.release.path.Scale(ctx, o.client, workload.Ref, wanted); err != nil {
					return await.Final{Err: err}
				}
				asked[workload.Ref] = true
			}
			pending = fmt.Errorf("%s does not have %d replicas", workload.Ref, wanted)
		}
		return pending
	})
}

func (o *Operator) awaitNoPods(ctx context.Context, workloads []webhooks.Workload) error {
	// The install's limit, since a pod may take its whole grace period.
	return o.client.Await(ctx, "the operator's pods to end", o.timeouts().Install, func(ctx context.Context) error {
		pods, err := o.observer.PodsOf(ctx, workloads)
		if err == nil && len(pods) > 0 {
			return assert.Wanted("no pods", "pod %s still running", pods[0].Name)
		}
		return err
	})
}
