package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// WriteWatch sees every write to the Secrets and to the entries' holders, even one that is undone at once.
type WriteWatch struct {
	observer *Observer
	cancel   context.CancelFunc
	watchers sync.WaitGroup

	mutex      sync.Mutex
	writes     []webhooks.Write
	podChanges []webhooks.PodChange
	broken     error
}

// WatchWrites follows a snapshot's Secrets and CRDs, and all the operator's configurations, new ones included.
func (o *Observer) WatchWrites(ctx context.Context, snapshot *webhooks.Snapshot) (*WriteWatch, error) {
	refs := snapshot.Followed().OfType(webhooks.Conversion).Holders()
	for _, resource := range configurations {
		refs = append(refs, objects.Ref{Resource: resource})
	}
	refs = append(refs, snapshot.SecretRefs()...)
	w := &WriteWatch{observer: o}
	ctx, w.cancel = context.WithCancel(ctx)
	for _, ref := range refs {
		if err := w.followWrites(ctx, ref); err != nil {
			w.cancel()
			return nil, fmt.Errorf("watch %s: %w", ref, err)
		}
	}
	for _, backend := range snapshot.Backends {
		if err := w.followPods(ctx, backend); err != nil {
			w.cancel()
			return nil, fmt.Errorf("watch the pods of %s: %w", backend, err)
		}
	}
	return w, nil
}

// Stop returns the writes, or an error if some may be missing.
func (w *WriteWatch) Stop() ([]webhooks.Write, error) {
	w.cancel()
	w.watchers.Wait()
	return slices.Clone(w.writes), w.broken
}

// followWrites watches one object, or with no name in ref, all of its resource.
func (w *WriteWatch) followWrites(ctx context.Context, ref objects.Ref) error {
	last := map[string]*webhooks.Content{}
	return w.follow(ctx, ref, func(change watch.EventType, object *unstructured.Unstructured) error {
		content, err := w.contentOf(object)
		if err != nil {
			return err
		}
		write := webhooks.Write{Ref: ref, At: time.Now(), Before: last[object.GetName()], After: content}
		write.Name = object.GetName()
		if change == watch.Deleted {
			write.After = nil
		}
		last[object.GetName()] = write.After
		// Somebody else's configuration has no entry of the operator's, before or after.
		isOperators := ref.Resource == objects.Secrets || len(content.Entries) > 0 || write.Before != nil && len(write.Before.Entries) > 0
		if change != listed && isOperators {
			w.mutex.Lock()
			defer w.mutex.Unlock()
			w.writes = append(w.writes, write)
		}
		return nil
	})
}

// listed is the change with which follow hands over the objects that are there at the start.
const listed watch.EventType = "LISTED"

// follow hands each change to handle until ctx ends. A watch that the API server closes is resumed where it ended.
func (w *WriteWatch) follow(ctx context.Context, ref objects.Ref, handle func(watch.EventType, *unstructured.Unstructured) error) error {
	options := selecting(ref)
	api := w.observer.client.At(ref)
	list, err := api.List(ctx, options)
	if err != nil {
		return err
	}
	for i := range list.Items {
		if err := handle(listed, &list.Items[i]); err != nil {
			return err
		}
	}
	endedEarly := func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if ctx.Err() == nil {
			w.broken = fmt.Errorf("the watch on %s ended early", ref)
		}
	}
	open := func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
		options.ResourceVersion = from.ResourceVersion
		events, err := api.Watch(ctx, options)
		if err != nil {
			endedEarly() // a later try would stamp the changes too late to tell their order
		}
		return events, err
	}
	events, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: open})
	if err != nil {
		return err
	}
	w.watchers.Go(func() {
		defer events.Stop()
		defer endedEarly()
		for event := range events.ResultChan() {
			object, isObject := event.Object.(*unstructured.Unstructured)
			if !isObject || event.Type == watch.Error || handle(event.Type, object) != nil {
				return
			}
		}
	})
	return nil
}

// selecting lists one object, or with no name in ref, all of its resource but the harness's own.
func selecting(ref objects.Ref) metav1.ListOptions {
	if ref.Name != "" {
		return metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
	}
	return notOwn
}

func (w *WriteWatch) contentOf(object *unstructured.Unstructured) (*webhooks.Content, error) {
	if object.GetKind() == "Secret" {
		secret, err := objects.As[corev1.Secret](object)
		return &webhooks.Content{Data: secret.Data}, err
	}
	entries, err := w.observer.entriesOf(object)
	return &webhooks.Content{Entries: entries}, err
}
