package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

var nodes = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}

// errRefused ends no wait by itself: a budget may only be behind, or wait for another pod's successor.
var errRefused = errors.New("the eviction is refused")

// evict returns the API server's reason if it refuses.
func (o *Operator) evict(ctx context.Context, pod *corev1.Pod, dryRun ...string) (refusal string, err error) {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}}
	// Without MaxRetries, the client would itself wait 10 s after each refusal.
	err = o.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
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

// untilEvicted asks for the pods' eviction for as long as any is refused, and records the last refusal.
func (o *Operator) untilEvicted(ctx context.Context, pods []*corev1.Pod, timeout time.Duration, record *check.Record, dryRun ...string) error {
	err := o.client.Await(ctx, "an eviction", timeout, func(ctx context.Context) (err error) {
		for ; len(pods) > 0; pods = pods[1:] {
			record.Refusal, err = o.evict(ctx, pods[0], dryRun...)
			if err != nil {
				return await.Final{Err: err}
			}
			if record.Refusal != "" {
				return errRefused
			}
		}
		return nil
	})
	if errors.Is(err, errRefused) {
		return nil
	}
	return err
}

// drain does for the operator's pods what `kubectl drain` does. The platform's stay, so that their
// moving is not laid at the operator's door.
func (o *Operator) drain(ctx context.Context, node string, record *check.Record) (err error) {
	cordon := func(ctx context.Context, closed bool) error {
		return o.client.Patch(ctx, objects.Ref{Resource: nodes, Name: node}, types.MergePatchType, kube.Nested(closed, "spec", "unschedulable"))
	}
	if err := cordon(ctx, true); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cordon(ctx, false)) }()
	for _, workload := range record.Start.Workloads {
		for _, pod := range workload.Pods {
			if workload.Scalable() && pod.Spec.NodeName == node {
				record.Evicted = append(record.Evicted, pod)
			}
		}
	}
	if err := o.untilEvicted(ctx, record.Evicted, o.timeouts().Install, record); err != nil {
		return err
	}
	if record.Refusal != "" {
		return o.unlessPinned(ctx, record)
	}
	return o.client.Await(ctx, "the evicted pods to end", o.timeouts().Install, func(ctx context.Context) error {
		snapshot, err := o.Observe(ctx)
		if err != nil {
			return err
		}
		return webhooks.NoneAmong(record.Evicted, snapshot.AllPods())
	})
}

// unlessPinned takes a refusal back where the budget waits for a successor that no other node of this cluster suits.
func (o *Operator) unlessPinned(ctx context.Context, record *check.Record) error {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return err
	}
	if lack := webhooks.CannotRun(snapshot); lack != nil {
		record.Refusal = ""
		return check.Skipped("the drain waits for a pod that no other node takes: " + lack.Error())
	}
	return nil
}

// lacksNodes returns the need as an error, unless the cluster has so many nodes that take any pod.
func (o *Operator) lacksNodes(ctx context.Context, need webhooks.TooFewNodes) error {
	if need.Needed <= 1 {
		return nil
	}
	list, err := o.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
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
