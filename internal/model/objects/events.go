package objects

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LastSeen is when an event last happened.
func LastSeen(event corev1.Event) time.Time {
	return cmp.Or(event.LastTimestamp.Time, event.CreationTimestamp.Time)
}

// StillWarns reports whether an event is a warning that the pod has not got past. A mount that failed
// before a container started, for one, is not why that container is unready now.
func StillWarns(pod *corev1.Pod, event corev1.Event) bool {
	startedSince := func(status corev1.ContainerStatus) bool {
		if running := status.State.Running; running != nil {
			return !running.StartedAt.Time.Before(LastSeen(event))
		}
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return ended != nil && !ended.StartedAt.IsZero() && !ended.StartedAt.Time.Before(LastSeen(event))
	}
	isAboutItsStart := slices.Contains([]string{"FailedScheduling", "FailedAttachVolume", "FailedMount", "FailedCreatePodSandBox"}, event.Reason)
	isPast := isAboutItsStart && slices.ContainsFunc(ContainerStatuses(pod), startedSince)
	return event.Type == corev1.EventTypeWarning && !isPast
}
