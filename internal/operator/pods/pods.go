// Package pods stops, scales, restarts and evicts the pods of an operator that is installed.
package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/assert"
)

var errNoWorkload = errors.New("no Deployment, StatefulSet or DaemonSet runs the webhook's pods, so they cannot be scaled or restarted")

// Pods are those of the workloads that serve webhooks or keep their certificates.
type Pods struct {
	*observe.Site
	// IsExisting is set if the operator was there before the run.
	IsExisting bool
	// LongestLease is the length of those in the operator's namespace, as of the last deletion of pods.
	LongestLease time.Duration

	scaler    install.Scaler
	workloads []controlled
}

// controlled is a workload that the harness stops and restarts.
type controlled struct {
	webhooks.Workload
	// serves is not set for a certificate controller.
	serves bool
}

// Adopt takes the workloads of an install that works, as they are meant to be. Besides those that
// serve, it takes the ones that may write their Secrets.
func (p *Pods) Adopt(ctx context.Context, snapshot *webhooks.Snapshot, scaler install.Scaler) error {
	p.scaler, p.workloads = scaler, nil
	for _, workload := range snapshot.Workloads {
		if webhooks.Serves(snapshot.Backends, workload) {
			p.workloads = append(p.workloads, controlled{workload, true})
			continue
		}
		keeps, err := p.keepsCertificates(ctx, workload, snapshot)
		if err != nil {
			return err
		}
		if keeps {
			p.workloads = append(p.workloads, controlled{workload, false})
		}
	}
	return nil
}

// Delete asks for the deletion of some pods in the operator's namespace.
func (p *Pods) Delete(ctx context.Context, namespace string, pods []*corev1.Pod) error {
	return cmp.Or(p.noteLeases(ctx, namespace), p.remove(ctx, pods))
}

func (p *Pods) hasServingWorkload() bool {
	return slices.ContainsFunc(p.workloads, func(workload controlled) bool { return workload.serves })
}

// Restart replaces the pods: by a rollout where there is room for one, and with mustRoll in no other way.
func (p *Pods) Restart(ctx context.Context, mustRoll bool) error {
	if !p.hasServingWorkload() {
		return errNoWorkload
	}
	for _, workload := range p.workloads {
		rolls, err := p.canRoll(ctx, workload, mustRoll)
		if err == nil && rolls {
			err = p.scaler.Restart(ctx, p.Client, workload.Ref)
		}
		if err != nil {
			return err
		}
		if rolls && !workload.RollsOnDelete {
			continue
		}
		pods, err := p.Observer.PodsOf(ctx, []webhooks.Workload{workload.Workload})
		if err != nil {
			return err
		}
		if err := p.remove(ctx, pods); err != nil {
			return err
		}
	}
	return nil
}

// canRoll reports whether to begin a rollout. Where one must be, a lack of nodes for it is the error.
func (p *Pods) canRoll(ctx context.Context, workload controlled, mustRoll bool) (bool, error) {
	replicas := workload.Replicas
	if index := slices.IndexFunc(p.Observer.Latest().Workloads, func(now webhooks.Workload) bool { return now.Ref == workload.Ref }); index >= 0 {
		replicas = p.Observer.Latest().Workloads[index].Replicas
	}
	placement := workload.Placement
	// A port that the package's own replicas hold against their successors is for the rollout to show.
	if mustRoll && placement.ByPort && replicas <= workload.Replicas {
		return true, nil
	}
	what := fmt.Sprintf("a rollout of %s at %s", workload.Ref, check.Count(int(replicas), "replica", "replicas"))
	err := p.lacksNodes(ctx, webhooks.TooFewNodes{For: what, Needed: placement.NodesToRoll(replicas), ByPort: placement.ByPort})
	if !mustRoll && errors.As(err, &webhooks.TooFewNodes{}) {
		return false, nil
	}
	return err == nil, err
}

func (p *Pods) remove(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := p.Client.Delete(ctx, objects.PodRef(pod)); err != nil {
			return err
		}
	}
	return nil
}

// noteLeases finds how long a new pod may have to wait for one that has not let go of its lease.
func (p *Pods) noteLeases(ctx context.Context, namespace string) error {
	leases, err := p.Client.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, lease := range leases.Items {
		if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
			p.LongestLease = max(p.LongestLease, time.Duration(*seconds)*time.Second)
		}
	}
	return nil
}

// FreeLeases deletes those that some ended pods hold.
func (p *Pods) FreeLeases(ctx context.Context, leases []coordinationv1.Lease, ended []*corev1.Pod) error {
	for _, lease := range leases {
		if objects.HolderOf(lease, ended) == nil {
			continue
		}
		if err := p.Client.CoordinationV1().Leases(lease.Namespace).Delete(ctx, lease.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// Stop scales to zero, and waits until every pod has ended.
func (p *Pods) Stop(ctx context.Context) error {
	if !p.hasServingWorkload() {
		return errNoWorkload
	}
	if err := p.setReplicas(ctx, func(controlled) int32 { return 0 }); err != nil {
		return err
	}
	return p.AwaitNone(ctx, lists.Map(p.workloads, func(workload controlled) webhooks.Workload { return workload.Workload }))
}

// Start returns to the replicas of the install.
func (p *Pods) Start(ctx context.Context) error {
	return p.setReplicas(ctx, func(workload controlled) int32 { return workload.Replicas })
}

// Scale sets the replicas of those that serve. The others have those of the install.
func (p *Pods) Scale(ctx context.Context, replicas int32) error {
	if !p.hasServingWorkload() {
		return errNoWorkload
	}
	for _, workload := range p.workloads {
		if !workload.serves || replicas <= workload.Replicas {
			continue
		}
		what := fmt.Sprintf("%d replicas of %s", replicas, workload.Ref)
		if err := p.lacksNodes(ctx, webhooks.TooFewNodes{For: what, Needed: workload.Placement.NodesToRun(replicas), ByPort: workload.Placement.ByPort}); err != nil {
			return err
		}
	}
	return p.setReplicas(ctx, func(workload controlled) int32 {
		if workload.serves && workload.Scalable() {
			return replicas
		}
		return workload.Replicas
	})
}

// setReplicas returns once the workloads themselves have been told, which under OLM takes a moment.
func (p *Pods) setReplicas(ctx context.Context, replicasOf func(controlled) int32) error {
	asked := map[objects.Ref]bool{}
	return p.Client.Await(ctx, "the workloads to be scaled", p.Timeouts.Converge, func(ctx context.Context) (pending error) {
		live, err := p.Observer.Workloads(ctx, p.Observer.Latest().Backends)
		if err != nil {
			return err
		}
		for _, workload := range p.workloads {
			wanted := replicasOf(workload)
			if slices.ContainsFunc(live, func(now webhooks.Workload) bool { return now.Ref == workload.Ref && now.Replicas == wanted }) {
				continue
			}
			if !asked[workload.Ref] {
				if err := p.scaler.Scale(ctx, p.Client, workload.Ref, wanted); err != nil {
					return await.Final{Err: err}
				}
				asked[workload.Ref] = true
			}
			pending = fmt.Errorf("%s does not have %d replicas", workload.Ref, wanted)
		}
		return pending
	})
}

// AwaitNone returns once the workloads have no pod left.
func (p *Pods) AwaitNone(ctx context.Context, workloads []webhooks.Workload) error {
	// The install's limit, since a pod may take its whole grace period.
	return p.Client.Await(ctx, "the operator's pods to end", p.Timeouts.Install, func(ctx context.Context) error {
		pods, err := p.Observer.PodsOf(ctx, workloads)
		if err == nil && len(pods) > 0 {
			return assert.Wanted("no pods", "pod %s still running", pods[0].Name)
		}
		return err
	})
}

// lacksNodes returns the need as an error, unless the cluster has so many nodes that take any pod.
func (p *Pods) lacksNodes(ctx context.Context, need webhooks.TooFewNodes) error {
	if need.Needed <= 1 {
		return nil
	}
	list, err := p.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(list.Items, func(node corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
	})
	if len(open) < need.Needed {
		return need
	}
	return nil
}
