package observe

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// PodChanges returns those of the backends' pods, once the watch has been stopped.
func (w *WriteWatch) PodChanges() []webhooks.PodChange {
	return slices.SortedStableFunc(slices.Values(w.podChanges), func(a, b webhooks.PodChange) int { return a.At.Compare(b.At) })
}

// followPods stamps each change as it arrives. A snapshot can be seconds late, while it waits for a handshake.
func (w *WriteWatch) followPods(ctx context.Context, backend *webhooks.Backend) error {
	if backend.Service == nil {
		return nil
	}
	pods := objects.Ref{Resource: objects.Pods, Namespace: backend.Namespace}
	return w.follow(ctx, pods, func(event watch.EventType, object *unstructured.Unstructured) error {
		if event == listed || !objects.Selects(backend.Service, object.GetLabels()) {
			return nil
		}
		pod, err := objects.As[corev1.Pod](object)
		if err != nil {
			return err
		}
		change := webhooks.PodChange{At: time.Now(), Name: pod.Name, State: webhooks.StateOf(pod)}
		if event == watch.Deleted {
			change.State = "gone"
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.podChanges = append(w.podChanges, change)
		return nil
	})
}
