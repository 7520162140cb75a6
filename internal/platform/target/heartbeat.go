package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// An API server that is gone for this long ends the run. A merely slow one does not.
const longestOutage = 15 * time.Second

// heartbeat notices that the API server has stopped, even if it is back by the time that a check ends.
type heartbeat struct {
	// missed is when it was last found gone, or nil.
	missed atomic.Pointer[time.Time]
}

// aftermath is how long the controllers may take to win their leases back after an outage.
const aftermath = time.Minute

// missedSince reports whether an outage, or its aftermath, has lasted beyond a moment.
func (h *heartbeat) missedSince(moment time.Time) bool {
	missed := h.missed.Load()
	return missed != nil && missed.Add(aftermath).After(moment)
}

func (h *heartbeat) watch(ctx context.Context, client *kube.Client, end context.CancelCauseFunc) {
	for answered := time.Now(); await.Pause(ctx, time.Second) == nil; {
		err := client.Alive(ctx)
		if err == nil {
			answered = time.Now()
			continue
		}
		gone := utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err)
		silent := time.Since(answered)
		if gone || silent > longestOutage {
			h.missed.Store(new(time.Now()))
		}
		staysGone := gone && silent > longestOutage
		if staysGone || silent > 4*longestOutage {
			end(fmt.Errorf("the cluster stopped answering: %w", err))
		}
	}
}

// WatchHeartbeat calls end if the API server stops for good. It watches until ctx ends.
func (c *Cluster) WatchHeartbeat(ctx context.Context, end context.CancelCauseFunc) {
	c.heartbeat = &heartbeat{}
	go c.heartbeat.watch(ctx, c.direct, end)
}

// Alive returns nil if nothing that has gone wrong since a moment can be the platform's doing.
func (c *Cluster) Alive(ctx context.Context, needed []addons.Addon, since time.Time) error {
	if err := c.Kube.Alive(ctx); err != nil {
		return err
	}
	if c.heartbeat.missedSince(since) {
		return errors.New("the API server stopped during the run, so the failure may not be the operator's")
	}
	if c.own {
		if err := nodeSound(ctx, c.direct); err != nil {
			return err
		}
	}
	for _, addon := range needed {
		ctx, cancel := context.WithTimeoutCause(ctx, 20*time.Second, fmt.Errorf("the add-on %s does not answer", addon.Name))
		err := addon.Ready(ctx, c.Kube)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// nodeSound is for hookproof's own clusters, each of whose nodes a pod may depend on.
func nodeSound(ctx context.Context, client *kube.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	wanted := map[corev1.NodeConditionType]corev1.ConditionStatus{
		corev1.NodeReady: corev1.ConditionTrue, corev1.NodeDiskPressure: corev1.ConditionFalse,
		corev1.NodeMemoryPressure: corev1.ConditionFalse, corev1.NodePIDPressure: corev1.ConditionFalse,
	}
	for _, node := range nodes.Items {
		// The conditions stay as they were for most of a minute after the kubelet has stopped.
		ping := client.CoreV1().RESTClient().Get().Resource("nodes").Name(node.Name).SubResource("proxy").Suffix("healthz/ping")
		if err := ping.Do(ctx).Error(); err != nil {
			return fmt.Errorf("the node's kubelet does not answer: %w", err)
		}
		for _, condition := range node.Status.Conditions {
			if status, known := wanted[condition.Type]; known && condition.Status != status {
				return fmt.Errorf("the node's condition %s is %s: %s", condition.Type, condition.Status, condition.Message)
			}
		}
	}
	for _, selector := range []string{"component=kube-scheduler", "component=kube-controller-manager", "k8s-app=kube-proxy"} {
		pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		if len(pods.Items) == 0 || slices.ContainsFunc(pods.Items, isIdle) {
			return fmt.Errorf("the cluster's own pod with the label %s is not running", selector)
		}
	}
	return nil
}

func isIdle(pod corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.State.Running != nil })
}
