package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Workloads lists the operator's, without their pods.
func (o *Observer) Workloads(ctx context.Context, backends []*webhooks.Backend) ([]webhooks.Workload, error) {
	apps := o.client.AppsV1()
	deployments, deploymentsErr := apps.Deployments("").List(ctx, notOwn)
	statefulSets, statefulSetsErr := apps.StatefulSets("").List(ctx, notOwn)
	daemonSets, daemonSetsErr := apps.DaemonSets("").List(ctx, notOwn)
	if err := cmp.Or(deploymentsErr, statefulSetsErr, daemonSetsErr); err != nil {
		return nil, err
	}
	var workloads []webhooks.Workload
	for _, deployment := range deployments.Items {
		if o.isOperators(objects.Deployments, deployment.ObjectMeta) {
			workloads = append(workloads, fromDeployment(deployment))
		}
	}
	for _, set := range statefulSets.Items {
		if o.isOperators(objects.StatefulSets, set.ObjectMeta) {
			workloads = append(workloads, fromStatefulSet(set))
		}
	}
	// An agent on each node may need what a test cluster lacks, so it counts only if it serves or is all there is.
	alone := len(workloads) == 0
	for _, set := range daemonSets.Items {
		workload := fromDaemonSet(set)
		if o.isOperators(objects.DaemonSets, set.ObjectMeta) && (alone || webhooks.Serves(backends, workload)) {
			workloads = append(workloads, workload)
		}
	}
	if len(o.scope.Services) > 0 {
		workloads = slices.DeleteFunc(workloads, func(workload webhooks.Workload) bool { return !webhooks.Serves(backends, workload) })
	}
	return workloads, nil
}

// isOperators leaves out what the operator makes for a stored case, also where it shares their namespace.
func (o *Observer) isOperators(resource schema.GroupVersionResource, workload metav1.ObjectMeta) bool {
	ref := objects.Ref{Resource: resource, Namespace: workload.Namespace, Name: workload.Name}
	if o.before[workload.UID] || !o.scope.covers(ref) {
		return false
	}
	expected := o.expectation()
	if !slices.Contains(expected.CaseNamespaces, workload.Namespace) || slices.ContainsFunc(workload.OwnerReferences, isCSV) {
		return true
	}
	return slices.Contains(expected.Namespaces, workload.Namespace) && len(workload.OwnerReferences) == 0
}

func isCSV(owner metav1.OwnerReference) bool { return owner.Kind == "ClusterServiceVersion" }

func newWorkload(resource schema.GroupVersionResource, object metav1.ObjectMeta, selector *metav1.LabelSelector, template corev1.PodTemplateSpec) webhooks.Workload {
	return webhooks.Workload{
		Ref:            objects.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name},
		Selector:       selector,
		Labels:         template.Labels,
		ServiceAccount: cmp.Or(template.Spec.ServiceAccountName, "default"),
		Managed:        len(object.OwnerReferences) > 0 && !slices.ContainsFunc(object.OwnerReferences, isCSV),
	}
}

func fromDeployment(deployment appsv1.Deployment) webhooks.Workload {
	workload := newWorkload(objects.Deployments, deployment.ObjectMeta, deployment.Spec.Selector, deployment.Spec.Template)
	status := deployment.Status
	workload.Replicas, workload.Strategy = *deployment.Spec.Replicas, deployment.Spec.Strategy
	workload.Placement = webhooks.PlacementOf(deployment.Spec.Template, &deployment.Spec.Strategy)
	workload.Pending = pending(deployment.Generation-status.ObservedGeneration, workload.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas)
	// This is why its pods are not even created, such as a webhook that cannot be called.
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && workload.Pending != "" {
			workload.Pending += ": " + condition.Message
		}
	}
	return workload
}

func fromStatefulSet(set appsv1.StatefulSet) webhooks.Workload {
	workload := newWorkload(objects.StatefulSets, set.ObjectMeta, set.Spec.Selector, set.Spec.Template)
	status := set.Status
	workload.Replicas = *set.Spec.Replicas
	workload.Placement = webhooks.PlacementOf(set.Spec.Template, nil)
	workload.RollsOnDelete = set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	if workload.RollsOnDelete {
		status.UpdatedReplicas = status.Replicas
	}
	workload.Pending = pending(set.Generation-status.ObservedGeneration, workload.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas)
	return workload
}

// fromDaemonSet counts one replica, on each node, unless the harness has stopped it.
func fromDaemonSet(set appsv1.DaemonSet) webhooks.Workload {
	workload := newWorkload(objects.DaemonSets, set.ObjectMeta, set.Spec.Selector, set.Spec.Template)
	status := set.Status
	if set.Spec.Template.Spec.NodeSelector[kube.StoppedLabel] == "" {
		workload.Replicas = 1
	}
	workload.RollsOnDelete = set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	if workload.RollsOnDelete {
		status.UpdatedNumberScheduled = status.CurrentNumberScheduled
	}
	workload.Pending = pending(set.Generation-status.ObservedGeneration,
		status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.UpdatedNumberScheduled, status.NumberAvailable)
	return workload
}

func pending(unseenChanges int64, wanted, total, updated, available int32) string {
	if unseenChanges == 0 && total == wanted && updated == wanted && available == wanted {
		return ""
	}
	return fmt.Sprintf("%d pods for %d replicas, %d up to date and %d available", total, wanted, updated, available)
}

// PodsOf lists the workloads' pods whose containers have not ended, also once the workloads are deleted.
func (o *Observer) PodsOf(ctx context.Context, workloads []webhooks.Workload) (pods []*corev1.Pod, err error) {
	known := podLists{}
	for _, workload := range workloads {
		workload.Pods, workload.Pending = nil, ""
		if err := o.findPods(ctx, &workload, known); err != nil {
			return nil, err
		}
		pods = append(pods, workload.Pods...)
	}
	return pods, nil
}

func (o *Observer) findPods(ctx context.Context, workload *webhooks.Workload, known podLists) error {
	selector, err := metav1.LabelSelectorAsSelector(workload.Selector)
	if err != nil {
		return err
	}
	pods, err := o.podsIn(ctx, workload.Namespace, known)
	if err != nil {
		return err
	}
	workload.Pods = lists.Where(pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) && !objects.IsTask(pod) })
	if unready := workload.UnreadyPod(); unready != nil && workload.Pending != "" {
		workload.Events = o.eventsOf(ctx, unready)
	}
	return nil
}

// eventsOf returns none if they cannot be read, since they only explain.
func (o *Observer) eventsOf(ctx context.Context, pod *corev1.Pod) []corev1.Event {
	events, err := o.client.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(pod.UID)})
	if err != nil {
		return nil
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return objects.LastSeen(a).Compare(objects.LastSeen(b)) })
	return events.Items
}

// AwaitStuckPod returns why a new pod of the release's namespaces cannot run on this cluster, as
// soon as that is certain, or nil when ctx ends. Helm would wait for such a hook until its timeout.
func (o *Observer) AwaitStuckPod(ctx context.Context) error {
	lastHope := time.Now()
	for await.Pause(ctx, time.Second) == nil {
		err := o.StuckPod(ctx)
		if !errors.As(err, &await.Definite{}) {
			lastHope = time.Now()
		}
		if errors.As(err, &await.Final{}) || time.Since(lastHope) >= await.DefiniteAfter {
			return err
		}
	}
	return nil
}

// StuckPod returns why such a pod cannot run at the moment, or nil.
func (o *Observer) StuckPod(ctx context.Context) error {
	var pods []*corev1.Pod
	var events []corev1.Event
	known := podLists{}
	for _, namespace := range o.expectation().Namespaces {
		listed, _ := o.podsIn(ctx, namespace, known) // the install reports its own trouble with the cluster
		for _, pod := range listed {
			owner := metav1.GetControllerOf(pod)
			if o.before[pod.UID] || owner != nil && owner.Kind == "DaemonSet" {
				continue // one that counts is in the snapshot
			}
			pods = append(pods, pod)
			if pod.Status.Phase == corev1.PodPending {
				events = append(events, o.eventsOf(ctx, pod)...)
			}
		}
	}
	return webhooks.Stuck(pods, events)
}
