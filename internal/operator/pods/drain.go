package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// errRefused ends no wait by itself: a budget may only be behind, or wait for another pod's successor.
var errRefused = errors.New("the eviction is refused")

// evict returns the API server's reason if it refuses.
func (p *Pods) evict(ctx context.Context, pod *corev1.Pod, dryRun ...string) (refusal string, err error) {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}}
	// Without MaxRetries, the client would itself wait 10 s after each refusal.
	err = p.Client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0).Body(eviction).Do(ctx).Error()
	var refused *apierrors.StatusError
	switch {
	case err == nil, apierrors.IsNotFound(err):
		return "", nil
	case !errors.As(err, &refused), apierrors.IsUnauthorized(err):
		return "", err
	}
	refusal = fmt.Sprintf("pod %s: %s", pod.Name, refused.ErrStatus.Message)
	if cause, isBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); isBudget {
		refusal += " " + cause.Message
	}
	return refusal, nil
}

// TryEviction asks for a pod's eviction as a dry run, until it is allowed or timeouts.repair has passed.
func (p *Pods) TryEviction(ctx context.Context, pod *corev1.Pod) (refusal string, err error) {
	return p.untilEvicted(ctx, []*corev1.Pod{pod}, p.Timeouts.Repair, metav1.DryRunAll)
}

// untilEvicted asks for the pods' eviction for as long as any is refused, and returns the last refusal.
func (p *Pods) untilEvicted(ctx context.Context, pods []*corev1.Pod, timeout time.Duration, dryRun ...string) (refusal string, err error) {
	err = p.Client.Await(ctx, "an eviction", timeout, func(ctx context.Context) (err error) {
		for ; len(pods) > 0; pods = pods[1:] {
			refusal, err = p.evict(ctx, pods[0], dryRun...)
			if err != nil {
				return await.Final{Err: err}
			}
			if refusal != "" {
				return errRefused
			}
		}
		return nil
	})
	if errors.Is(err, errRefused) {
		return refusal, nil
	}
	return "", err
}

// Drain does for the workloads' pods what `kubectl drain` does, and opens the node again. The
// platform's pods stay, so that their moving is not laid at the operator's door.
func (p *Pods) Drain(ctx context.Context, node string, workloads []webhooks.Workload) (evicted []*corev1.Pod, refusal string, err error) {
	cordon := func(closed bool) error {
		return p.Client.Patch(ctx, objects.Ref{Resource: objects.Nodes, Name: node}, types.MergePatchType, kube.Nested(closed, "spec", "unschedulable"))
	}
	if err := cordon(true); err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, cordon(false)) }()
	for _, workload := range workloads {
		for _, pod := range workload.Pods {
			if workload.Scalable() && pod.Spec.NodeName == node {
				evicted = append(evicted, pod)
			}
		}
	}
	refusal, err = p.untilEvicted(ctx, evicted, p.Timeouts.Install)
	if err != nil {
		return nil, "", err
	}
	if refusal != "" {
		if err := p.haveRoom(ctx); err != nil {
			return nil, "", err
		}
		return evicted, refusal, nil
	}
	return evicted, "", p.Client.Await(ctx, "the evicted pods to end", p.Timeouts.Install, func(ctx context.Context) error {
		present, err := p.Observer.PodsOf(ctx, workloads)
		return cmp.Or(err, webhooks.NoneAmong(evicted, present))
	})
}

// haveRoom skips where a budget waits for a successor that no other node of this cluster suits.
func (p *Pods) haveRoom(ctx context.Context) error {
	snapshot, err := p.Observer.Snapshot(ctx)
	if err != nil {
		return err
	}
	if lack := webhooks.CannotRun(snapshot); lack != nil {
		return check.Skipped("the drain waits for a pod that no other node takes: " + lack.Error())
	}
	return nil
}
