package observe

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// ImagesRun lists the images of all containers that have started since the watch began, hooks included.
func (w *ReadinessWatch) ImagesRun() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Sorted(maps.Keys(w.imagesRun))
}

// noteImages is called with the mutex held.
func (w *ReadinessWatch) noteImages(pod *corev1.Pod) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		hasStarted := func(status corev1.ContainerStatus) bool {
			return status.Name == container.Name && (status.State.Running != nil || status.State.Terminated != nil || status.RestartCount > 0)
		}
		if slices.ContainsFunc(objects.ContainerStatuses(pod), hasStarted) {
			w.imagesRun[container.Image] = true
		}
	}
}
