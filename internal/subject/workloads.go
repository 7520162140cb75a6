package subject

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var errNoWorkload = errors.New("no Deployment or StatefulSet runs the webhook's pods, so they cannot be scaled or restarted")

// clusterLack is why a pod cannot run here, through no fault of the operator.
type clusterLack struct{ error }

// rolledOut holds when every workload has its pods and the install path has finished.
func (s *Subject) rolledOut(ctx context.Context) error {
	workloads, err := s.Observer.Workloads(ctx)
	if err != nil {
		return err
	}
	for _, workload := range workloads {
		if workload.Pending == "" {
			continue
		}
		pods, err := s.Observer.PodsOf(ctx, workload)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil && !objects.IsReady(pod) {
				return s.explainUnready(ctx, pod)
			}
		}
		return assert.Wanted(workload.String()+" to be rolled out", "%s", workload.Pending)
	}
	return s.Path.Done(ctx, s.Kube)
}

// RolledOut is a Condition that holds when every workload has its pods.
func (s *Subject) RolledOut(ctx context.Context, _ *probe.Snapshot) error { return s.rolledOut(ctx) }

// explainUnready blames the operator only for what is not the test cluster's lack.
func (s *Subject) explainUnready(ctx context.Context, pod *corev1.Pod) error {
	if err := probe.CannotPull(pod); err != nil {
		return await.Final{Err: clusterLack{err}}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Reason == corev1.PodReasonUnschedulable {
			return clusterLack{fmt.Errorf("pod %s does not fit this cluster: %s", pod.Name, condition.Message)}
		}
	}
	found := objects.WhyNotReady(pod)
	events, err := s.Kube.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(pod.UID)})
	if err == nil && len(events.Items) > 0 {
		latest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		found += fmt.Sprintf(" (%s: %s)", latest.Reason, latest.Message)
	}
	return assert.Wanted("pod "+pod.Name+" to be Ready", "%s", found)
}

// Restart begins a rolling restart of the workloads that serve webhooks.
func (s *Subject) Restart(ctx context.Context) error {
	if len(s.serving) == 0 {
		return errNoWorkload
	}
	for _, workload := range s.serving {
		if err := s.Path.Restart(ctx, s.Kube, workload.Ref); err != nil {
			return err
		}
	}
	return nil
}

// Scale sets those workloads' replicas, and waits until they have been told.
func (s *Subject) Scale(ctx context.Context, replicas int32) error {
	if len(s.serving) == 0 {
		return errNoWorkload
	}
	s.stopped = replicas == 0
	return s.scale(ctx, func(probe.Workload) int32 { return replicas })
}

// ScaleBack returns them to the replicas that they were installed with.
func (s *Subject) ScaleBack(ctx context.Context) error {
	s.stopped = false
	return s.scale(ctx, func(installed probe.Workload) int32 { return installed.Replicas })
}

func (s *Subject) scale(ctx context.Context, replicas func(probe.Workload) int32) error {
	asked := map[objects.Ref]bool{}
	return s.Kube.Await(ctx, "the workloads to be scaled", s.Timeouts().Converge, func(ctx context.Context) (pending error) {
		live, err := s.Observer.Workloads(ctx)
		if err != nil {
			return err
		}
		for _, workload := range s.serving {
			wanted := replicas(workload)
			if slices.ContainsFunc(live, func(now probe.Workload) bool { return now.Ref == workload.Ref && now.Replicas == wanted }) {
				continue
			}
			if !asked[workload.Ref] {
				if err := s.Path.Scale(ctx, s.Kube, workload.Ref, wanted); err != nil {
					return await.Final{Err: err}
				}
				asked[workload.Ref] = true
			}
			pending = fmt.Errorf("%s does not have %d replicas", workload, wanted)
		}
		return pending
	})
}

// Stop scales to zero, and waits until every pod has ended.
func (s *Subject) Stop(ctx context.Context) error {
	if err := s.Scale(ctx, 0); err != nil {
		return err
	}
	return s.awaitNoPods(ctx, s.serving)
}

func (s *Subject) awaitNoPods(ctx context.Context, workloads []probe.Workload) error {
	// The install's limit, since a pod may take its whole grace period.
	return s.Kube.Await(ctx, "the operator's pods to end", s.Timeouts().Install, func(ctx context.Context) error {
		pods, err := s.Observer.PodsOf(ctx, workloads...)
		if err == nil && len(pods) > 0 {
			err = assert.Wanted("no pods", "pod %s still running", pods[0].Name)
		}
		return err
	})
}
