package probe

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/objects"
)

// Workload is one of the operator's Deployments or StatefulSets.
type Workload struct {
	objects.Ref
	Replicas int32
	Labels   map[string]string // of its pods
	// Pending says what its rollout still lacks, and is empty once that is complete.
	Pending string

	selector *metav1.LabelSelector
}

// Workloads lists the operator's workloads.
func (o *Observer) Workloads(ctx context.Context) ([]Workload, error) {
	deployments, err := o.Kube.AppsV1().Deployments("").List(ctx, notOwn)
	if err != nil {
		return nil, err
	}
	sets, err := o.Kube.AppsV1().StatefulSets("").List(ctx, notOwn)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	for _, d := range deployments.Items {
		if o.isOperators(objects.Deployments, d.ObjectMeta) {
			workloads = append(workloads, Workload{
				Ref:      objects.Ref{Resource: objects.Deployments, Namespace: d.Namespace, Name: d.Name},
				Replicas: *d.Spec.Replicas, Labels: d.Spec.Template.Labels, selector: d.Spec.Selector,
				Pending: pending(d.Generation-d.Status.ObservedGeneration, *d.Spec.Replicas, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas) + replicaFailure(d),
			})
		}
	}
	for _, s := range sets.Items {
		if o.isOperators(objects.StatefulSets, s.ObjectMeta) {
			workloads = append(workloads, Workload{
				Ref:      objects.Ref{Resource: objects.StatefulSets, Namespace: s.Namespace, Name: s.Name},
				Replicas: *s.Spec.Replicas, Labels: s.Spec.Template.Labels, selector: s.Spec.Selector,
				Pending: pending(s.Generation-s.Status.ObservedGeneration, *s.Spec.Replicas, s.Status.Replicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas),
			})
		}
	}
	if len(o.scope.Services) > 0 {
		return o.behindServices(ctx, workloads)
	}
	return workloads, nil
}

// isOperators leaves out what the operator makes for a stored case, also where it shares their namespace.
func (o *Observer) isOperators(resource schema.GroupVersionResource, workload metav1.ObjectMeta) bool {
	if o.before[workload.UID] || !o.scope.covers(objects.Ref{Resource: resource, Namespace: workload.Namespace, Name: workload.Name}) {
		return false
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return workload.Namespace != o.expected.CaseNamespace || workload.Namespace == o.expected.Namespace && len(workload.OwnerReferences) == 0 ||
		slices.ContainsFunc(workload.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "ClusterServiceVersion" })
}

func pending(unseenChanges int64, wanted, total, updated, available int32) string {
	if unseenChanges == 0 && total == wanted && updated == wanted && available == wanted {
		return ""
	}
	return fmt.Sprintf("%d pods for %d replicas, %d up to date and %d available", total, wanted, updated, available)
}

// replicaFailure is why a Deployment's pods are not even created, such as a webhook that cannot be called.
func replicaFailure(deployment appsv1.Deployment) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && deployment.Status.AvailableReplicas < *deployment.Spec.Replicas {
			return ": " + condition.Message
		}
	}
	return ""
}

// Serving narrows workloads to those whose pods stand behind a webhook.
func (s *Snapshot) Serving(workloads []Workload) []Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(workload Workload) bool {
		return !slices.ContainsFunc(s.Backends, func(backend *Backend) bool {
			return backend.Service != nil && backend.Namespace == workload.Namespace && objects.Selects(backend.Service, workload.Labels)
		})
	})
}

// PodsOf lists the workloads' pods whose containers have not ended, terminating ones included.
func (o *Observer) PodsOf(ctx context.Context, workloads ...Workload) ([]*corev1.Pod, error) {
	var pods []*corev1.Pod
	for _, workload := range workloads {
		selector, err := metav1.LabelSelectorAsSelector(workload.selector)
		if err != nil {
			return nil, err
		}
		list, err := o.Kube.CoreV1().Pods(workload.Namespace).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		for i, pod := range list.Items {
			if selector.Matches(labels.Set(pod.Labels)) && !objects.IsFinished(&pod) {
				pods = append(pods, &list.Items[i])
			}
		}
	}
	return pods, nil
}
