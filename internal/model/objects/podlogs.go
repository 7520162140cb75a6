package objects

import corev1 "k8s.io/api/core/v1"

// PreviousRun follows a container's name in the name of the log from before its last restart.
const PreviousRun = ".previous"

// PodLogs is a pod at one moment, with what it had logged by then. Nothing in it is redacted.
type PodLogs struct {
	Pod *corev1.Pod
	// Logs has the end of each log, by the container's name.
	Logs   map[string]string
	Events []corev1.Event
}

// Crash returns how a container last ended with an error, and the name of that run's log, or nil.
func Crash(status corev1.ContainerStatus) (end *corev1.ContainerStateTerminated, log string) {
	end, log = status.State.Terminated, status.Name
	if end == nil {
		end, log = status.LastTerminationState.Terminated, status.Name+PreviousRun
	}
	if end == nil || end.ExitCode == 0 {
		return nil, ""
	}
	return end, log
}
