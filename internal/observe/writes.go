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

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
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
		if err := w.start(ctx, ref); err != nil {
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

// start watches one object, or with no name in ref, all of its resource.
func (w *WriteWatch) start(ctx context.Context, ref objects.Ref) error {
	options := notOwn
	if ref.Name != "" {
		options = metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
	}
	api := w.observer.client.At(ref)
	list, err := api.List(ctx, options)
	if err != nil {
		return err
	}
	last := map[string]*webhooks.Content{}
	for i, object := range list.Items {
		last[object.GetName()], err = w.contentOf(&list.Items[i])
		if err != nil {
			return err
		}
	}
	options.ResourceVersion = list.GetResourceVersion()
	events, err := api.Watch(ctx, options)
	if err != nil {
		return err
	}
	w.watchers.Go(func() {
		defer events.Stop()
		writes := w.follow(ref, last, events)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.writes = append(w.writes, writes...)
		if ctx.Err() == nil {
			w.broken = fmt.Errorf("the watch on %s ended early", ref)
		}
	})
	return nil
}

func (w *WriteWatch) follow(ref objects.Ref, last map[string]*webhooks.Content, events watch.Interface) (writes []webhooks.Write) {
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			return writes
		}
		content, err := w.contentOf(object)
		if err != nil {
			return writes
		}
		ref.Name = object.GetName()
		write := webhooks.Write{Ref: ref, At: time.Now(), Before: last[ref.Name], After: content}
		if event.Type == watch.Deleted {
			write.After = nil
		}
		last[ref.Name] = write.After
		// Somebody else's configuration has no entry of the operator's, before or after.
		if ref.Resource == objects.Secrets || len(content.Entries) > 0 || write.Before != nil && len(write.Before.Entries) > 0 {
			writes = append(writes, write)
		}
	}
	return writes
}

func (w *WriteWatch) contentOf(object *unstructured.Unstructured) (*webhooks.Content, error) {
	if object.GetKind() == "Secret" {
		secret, err := objects.As[corev1.Secret](object)
		return &webhooks.Content{Data: secret.Data}, err
	}
	entries, err := w.observer.entriesOf(object)
	return &webhooks.Content{Entries: entries}, err
}
