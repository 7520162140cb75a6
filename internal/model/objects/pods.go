// Package objects reads facts off Kubernetes objects, with no cluster.
package objects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// IsReady reports whether the pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// IsFinished reports whether the pod's containers have ended for good.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ContainerStatuses lists init containers first.
func ContainerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// Restarts adds up the restarts of the pod's containers.
func Restarts(pod *corev1.Pod) (restarts int32) {
	for _, status := range ContainerStatuses(pod) {
		restarts += status.RestartCount
	}
	return restarts
}

// WhyNotReady describes the first container that holds the pod up.
func WhyNotReady(pod *corev1.Pod) string {
	for _, status := range ContainerStatuses(pod) {
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		switch {
		case status.Ready, status.State.Terminated != nil && ended.ExitCode == 0:
		case ended != nil:
			return fmt.Sprintf("container %s exited with status %d: %s", status.Name, ended.ExitCode, lastLine(ended.Reason+"\n"+ended.Message))
		case status.State.Waiting != nil:
			return strings.TrimSpace(fmt.Sprintf("container %s waiting: %s %s", status.Name, status.State.Waiting.Reason, status.State.Waiting.Message))
		default:
			return fmt.Sprintf("container %s running but not ready", status.Name)
		}
	}
	return "it " + string(pod.Status.Phase)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

// SecretNames lists the Secrets behind a plain or a projected volume.
func SecretNames(volume corev1.Volume) []string { return secretsBehind(volume, true) }

// RequiredSecrets are those of SecretNames without which the volume cannot be mounted.
func RequiredSecrets(volume corev1.Volume) []string { return secretsBehind(volume, false) }

func secretsBehind(volume corev1.Volume, withOptional bool) (names []string) {
	counts := func(optional *bool) bool { return withOptional || !ptr.Deref(optional, false) }
	if volume.Secret != nil && counts(volume.Secret.Optional) {
		names = append(names, volume.Secret.SecretName)
	}
	for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
		if source.Secret != nil && counts(source.Secret.Optional) {
			names = append(names, source.Secret.Name)
		}
	}
	return names
}

// MountedSecrets lists the Secrets behind all of the pod's volumes.
func MountedSecrets(pod *corev1.Pod) []string { return lists.Gather(pod.Spec.Volumes, SecretNames) }

// SecretMounts lists the container's mounts of a Secret.
func SecretMounts(pod *corev1.Pod, container *corev1.Container, secret string) (mounts []corev1.VolumeMount) {
	for _, volume := range pod.Spec.Volumes {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume.Name && slices.Contains(SecretNames(volume), secret) {
				mounts = append(mounts, mount)
			}
		}
	}
	return mounts
}

// Selects reports whether the Service sends traffic to pods with these labels.
func Selects(service *corev1.Service, podLabels map[string]string) bool {
	return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(podLabels))
}

// TargetPort follows a Service's port into a pod. The port is 0 if it names one that the pod lacks.
// The container is nil if none declares the port, which Kubernetes does not ask for.
func TargetPort(port corev1.ServicePort, pod *corev1.Pod) (int32, *corev1.Container) {
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i, container := range containers {
			for _, declared := range container.Ports {
				if declared.ContainerPort == port.TargetPort.IntVal || declared.Name != "" && declared.Name == port.TargetPort.StrVal {
					return declared.ContainerPort, &containers[i]
				}
			}
		}
	}
	return port.TargetPort.IntVal, nil
}

// LastFailure returns how a container that is not ready last failed, or nil. isEarlier is set if a later start is awaited.
func LastFailure(pod *corev1.Pod, container string) (ended *corev1.ContainerStateTerminated, isEarlier bool) {
	for _, status := range ContainerStatuses(pod) {
		ended = cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		if status.Name == container && !status.Ready && ended != nil && ended.ExitCode != 0 {
			return ended, status.State.Terminated == nil
		}
	}
	return nil, false
}

// TimeToReady is how long a Ready pod took from the start of its first container that still runs.
func TimeToReady(pod *corev1.Pod) (longest time.Duration) {
	for _, condition := range pod.Status.Conditions {
		for _, status := range pod.Status.ContainerStatuses {
			if running := status.State.Running; running != nil && condition.Type == corev1.PodReady {
				longest = max(longest, condition.LastTransitionTime.Sub(running.StartedAt.Time))
			}
		}
	}
	return longest
}

// SecretVariables lists the container's variables that take one key of a Secret.
func SecretVariables(container corev1.Container) []corev1.EnvVar {
	return lists.Where(container.Env, func(variable corev1.EnvVar) bool {
		return variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil
	})
}

// LongestRun is the time since the first of the pod's running containers was started, init containers aside.
func LongestRun(pod *corev1.Pod, now time.Time) (longest time.Duration) {
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil && !running.StartedAt.IsZero() {
			longest = max(longest, now.Sub(running.StartedAt.Time))
		}
	}
	return longest
}

// HolderOf returns the pod among these that holds a lease, or nil.
func HolderOf(lease coordinationv1.Lease, pods []*corev1.Pod) *corev1.Pod {
	holder := lease.Spec.HolderIdentity
	return lists.First(pods, func(pod *corev1.Pod) bool { return holder != nil && strings.HasPrefix(*holder, pod.Name) })
}
