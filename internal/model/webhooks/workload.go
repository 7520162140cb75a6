package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Workload is one of the operator's Deployments or StatefulSets, or a DaemonSet that serves a webhook.
type Workload struct {
	objects.Ref
	Replicas       int32
	Selector       *metav1.LabelSelector
	Labels         map[string]string // of its pods
	ServiceAccount string
	// Managed is set if another controller than OLM made it, and would undo a change.
	Managed bool
	// RollsOnDelete is set if a pod is replaced only when it is deleted.
	RollsOnDelete bool
	Placement     Placement
	// Strategy is a Deployment's.
	Strategy appsv1.DeploymentStrategy
	// Pending says what its rollout still lacks, and is empty once that is complete.
	Pending string
	// Pods are those whose containers have not ended, terminating ones included.
	Pods []*corev1.Pod
	// Events are those of the first pod that holds its rollout up, oldest first.
	Events []corev1.Event
}

// Scalable reports whether the number of its pods can be chosen.
func (w Workload) Scalable() bool { return w.Resource != objects.DaemonSets }

// UnreadyPod returns the first pod that holds a rollout up, or nil.
func (w Workload) UnreadyPod() *corev1.Pod {
	return lists.First(w.Pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !objects.IsReady(pod) })
}

// Serves reports whether a workload's pods stand behind one of the backends.
func Serves(backends []*Backend, workload Workload) bool {
	return slices.ContainsFunc(backends, func(backend *Backend) bool {
		return backend.Service != nil && backend.Namespace == workload.Namespace && objects.Selects(backend.Service, workload.Labels)
	})
}

// Serving lists the workloads whose pods stand behind a webhook.
func (s *Snapshot) Serving() []Workload {
	return lists.Where(s.Workloads, func(workload Workload) bool { return Serves(s.Backends, workload) })
}

// AllPods lists the pods of all workloads, terminating ones included.
func (s *Snapshot) AllPods() []*corev1.Pod {
	return lists.Gather(s.Workloads, func(workload Workload) []*corev1.Pod { return workload.Pods })
}

// RolledOut holds when every workload has its pods and the install path has finished.
func RolledOut(snapshot *Snapshot) error {
	for _, workload := range snapshot.Workloads {
		if workload.Pending == "" {
			continue
		}
		pod := workload.UnreadyPod()
		if pod == nil {
			return assert.Wanted(workload.String()+" to be rolled out", "%s", workload.Pending)
		}
		found := objects.WhyNotReady(pod)
		for _, event := range slices.Backward(workload.Events) {
			if objects.StillWarns(pod, event) {
				found += fmt.Sprintf(" (%s: %s)", event.Reason, event.Message)
				break
			}
		}
		return remedy.Unknown(assert.Wanted("pod "+pod.Name+" to be Ready", "%s", found))
	}
	return snapshot.Unfinished
}

// CannotRun returns why a pod cannot run on this cluster, or nil. It is a mismatch only if a
// pod's own predecessor holds its port.
func CannotRun(snapshot *Snapshot) error {
	events := lists.Gather(snapshot.Workloads, func(workload Workload) []corev1.Event { return workload.Events })
	return Stuck(snapshot.AllPods(), events)
}

// Stuck is CannotRun for any pods.
func Stuck(pods []*corev1.Pod, events []corev1.Event) error {
	terminating := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if err := lacksImage(pod, events); err != nil {
			return err
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Reason != corev1.PodReasonUnschedulable || awaitsItsTurn(pod, pods) {
				continue
			}
			err := fmt.Errorf("pod %s does not fit this cluster: %s", pod.Name, condition.Message)
			if terminating || roomIsComing(pod, condition, events) {
				return err
			}
			return await.Definite{Err: cmp.Or(crowdedOut(pod, pods, condition.Message), err)}
		}
	}
	return nil
}

// roomIsComing knows preemption, a volume that is being made, and the events of the Cluster Autoscaler and Karpenter.
func roomIsComing(pod *corev1.Pod, condition corev1.PodCondition, events []corev1.Event) bool {
	if pod.Status.NominatedNodeName != "" || strings.Contains(condition.Message, "unbound immediate PersistentVolumeClaims") {
		return true
	}
	return slices.ContainsFunc(events, func(event corev1.Event) bool {
		return event.Reason == "TriggeredScaleUp" || event.Reason == "Nominated"
	})
}

// Names reports whether a backend's Service, Secret or pod, or a workload that serves, has this name.
func (s *Snapshot) Names(namespace, name string) bool {
	isServer := func(server Server) bool { return server.Pod.Name == name }
	for _, backend := range s.Backends {
		if backend.Namespace == namespace && (backend.Name == name || backend.SecretName == name || slices.ContainsFunc(backend.Servers, isServer)) {
			return true
		}
	}
	return slices.ContainsFunc(s.Serving(), func(workload Workload) bool { return workload.Namespace == namespace && workload.Name == name })
}

// RunningImages maps the images of its containers to the IDs that their node gives them.
func (s *Snapshot) RunningImages() map[string]string {
	running := map[string]string{}
	for _, pod := range s.AllPods() {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, status := range objects.ContainerStatuses(pod) {
				_, digest, hasDigest := strings.Cut(status.ImageID, "sha256:")
				if hasDigest && status.Name == container.Name {
					running[container.Image] = "sha256:" + digest
				}
			}
		}
	}
	return running
}
