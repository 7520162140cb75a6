package objects

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWarningFromBeforeTheStartIsPast(t *testing.T) {
	start := metav1.NewTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	running := corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: start}}}
	crashed := corev1.ContainerStatus{LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{StartedAt: start}}}
	for _, example := range []struct {
		name, reason string
		after        time.Duration
		status       corev1.ContainerStatus
		warns        bool
	}{
		{"nothing has started", "FailedMount", -time.Second, corev1.ContainerStatus{}, true},
		{"it runs", "FailedMount", -time.Second, running, false},
		{"it started in the same second", "FailedMount", 0, running, false},
		{"it ran and crashed", "FailedScheduling", -time.Second, crashed, false},
		{"the Secret went later", "FailedMount", time.Second, running, true},
		{"a probe failed before a restart", "Unhealthy", -time.Second, running, true},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{example.status}}}
		event := corev1.Event{Type: corev1.EventTypeWarning, Reason: example.reason, LastTimestamp: metav1.NewTime(start.Add(example.after))}
		if got := StillWarns(pod, event); got != example.warns {
			t.Errorf("%s: got %v", example.name, got)
		}
	}
}
