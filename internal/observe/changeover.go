package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// ChangeoverWatch sees every write on the way from the entries to the pods, while a release is applied.
type ChangeoverWatch struct {
	watch *WriteWatch
	refs  []objects.Ref
	// patience is how long the watches and the EndpointSlice controller may lag.
	patience time.Duration

	mutex sync.Mutex
	seen  webhooks.Changeover
	// present has the revision of each object that the watches take to exist.
	present map[objects.Ref]uint64
}

// WatchChangeover returns once the snapshot's Services have ready endpoints. The caller must stop the watch.
func (o *Observer) WatchChangeover(ctx context.Context, start *webhooks.Snapshot, patience time.Duration) (*ChangeoverWatch, error) {
	w := &ChangeoverWatch{watch: &WriteWatch{observer: o}, patience: patience, present: map[objects.Ref]uint64{}}
	w.seen.Snapshots = []*webhooks.Snapshot{start}
	// Of all namespaces, since a release may move its Service.
	w.refs = []objects.Ref{{Resource: objects.Mutating}, {Resource: objects.Validating}, {Resource: objects.Services}, {Resource: objects.EndpointSlices}}
	w.refs = slices.Concat(w.refs, start.Followed().OfType(webhooks.Conversion).Holders(), start.SecretRefs())
	ctx, w.watch.cancel = context.WithCancel(ctx)
	for _, ref := range w.refs {
		note := func(change watch.EventType, object *unstructured.Unstructured) error {
			return w.note(ref, change, object)
		}
		if err := w.watch.follow(ctx, ref, note); err != nil {
			w.watch.cancel()
			return nil, fmt.Errorf("watch %s: %w", ref, err)
		}
	}
	if err := o.client.Await(ctx, "the EndpointSlices to follow the pods", patience, w.begin); err != nil {
		w.watch.cancel()
		return nil, err
	}
	return w, nil
}

// begin takes all that has been seen for the state before the release.
func (w *ChangeoverWatch) begin(context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.seen.Before, w.seen.Writes = append(w.seen.Before, w.seen.Writes...), nil
	return w.seen.Began()
}

// Saw adds a snapshot, for what the pods serve.
func (w *ChangeoverWatch) Saw(snapshot *webhooks.Snapshot) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.seen.Snapshots = append(w.seen.Snapshots, snapshot)
}

// Stop returns all that was written until now, or an error if some of it may be missing.
func (w *ChangeoverWatch) Stop(ctx context.Context) (webhooks.Changeover, error) {
	var lagging error
	for _, ref := range w.refs {
		if lagging == nil {
			lagging = w.catchUp(ctx, ref)
		}
	}
	_, broken := w.watch.Stop()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	slices.SortStableFunc(w.seen.Writes, func(a, b webhooks.RouteWrite) int { return cmp.Compare(a.Revision, b.Revision) })
	return w.seen, cmp.Or(broken, lagging)
}

// catchUp waits until one watch has reported what a list shows, since a write may still be on its way.
func (w *ChangeoverWatch) catchUp(ctx context.Context, ref objects.Ref) error {
	client := w.watch.observer.client
	return client.Await(ctx, "the watch on "+ref.Resource.Resource+" to catch up", w.patience, func(ctx context.Context) error {
		list, err := client.Metadata.Resource(ref.Resource).Namespace(ref.Namespace).List(ctx, selecting(ref))
		if err != nil {
			return err
		}
		return w.hasSeen(ref, list.Items)
	})
}

// hasSeen holds if the watch has each listed object at its revision or a later one, and no other object.
func (w *ChangeoverWatch) hasSeen(watched objects.Ref, live []metav1.PartialObjectMetadata) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	isLive := map[objects.Ref]bool{}
	for i := range live {
		ref, revision, err := identify(watched, &live[i])
		if err != nil {
			return err
		}
		if w.present[ref] < revision {
			return fmt.Errorf("it has not reported the last write of %s", ref)
		}
		isLive[ref] = true
	}
	for ref := range w.present {
		isWatched := ref == watched || watched.Name == "" && ref.Resource == watched.Resource
		if isWatched && !isLive[ref] {
			return fmt.Errorf("it has not reported the deletion of %s", ref)
		}
	}
	return nil
}

func identify(watched objects.Ref, object metav1.Object) (objects.Ref, uint64, error) {
	ref := objects.Ref{Resource: watched.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	revision, err := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	if err != nil {
		return ref, 0, fmt.Errorf("the resourceVersion of %s gives no order of writes: %w", ref, err)
	}
	return ref, revision, nil
}

func (w *ChangeoverWatch) note(watched objects.Ref, change watch.EventType, object *unstructured.Unstructured) error {
	ref, revision, err := identify(watched, object)
	if err != nil {
		return err
	}
	write := webhooks.RouteWrite{Ref: ref, Revision: revision, At: time.Now()}
	if change != watch.Deleted {
		if err := w.fill(&write, object); err != nil {
			return err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.seen.Writes = append(w.seen.Writes, write)
	w.present[ref] = revision
	if change == watch.Deleted {
		delete(w.present, ref)
	}
	return nil
}

func (w *ChangeoverWatch) fill(write *webhooks.RouteWrite, object *unstructured.Unstructured) (err error) {
	switch write.Resource {
	case objects.Services:
		write.Service, err = objects.As[corev1.Service](object)
	case objects.EndpointSlices:
		write.Slice, err = objects.As[discoveryv1.EndpointSlice](object)
	default:
		var content *webhooks.Content
		content, err = w.watch.contentOf(object)
		write.Entries, write.Data = content.Entries, content.Data
	}
	return err
}
