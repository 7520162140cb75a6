package observe

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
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
	api, options := w.observer.client.CoreV1().Pods(backend.Namespace), notOwn
	list, err := api.List(ctx, options)
	if err != nil {
		return err
	}
	options.ResourceVersion = list.ResourceVersion
	events, err := api.Watch(ctx, options)
	if err != nil {
		return err
	}
	w.watchers.Go(func() {
		defer events.Stop()
		for event := range events.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod || !objects.Selects(backend.Service, pod.Labels) {
				continue
			}
			change := webhooks.PodChange{At: time.Now(), Name: pod.Name, State: webhooks.StateOf(pod)}
			if event.Type == watch.Deleted {
				change.State = "gone"
			}
			w.mutex.Lock()
			w.podChanges = append(w.podChanges, change)
			w.mutex.Unlock()
		}
	})
	return nil
}
