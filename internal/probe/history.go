package probe

import (
	"context"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

// Write is one change of an object. After is nil for a deletion.
type Write struct {
	objects.Ref
	Before, After *unstructured.Unstructured
}

// Record watches objects, so that even a change that is undone at once is seen. stop returns the writes.
func Record(ctx context.Context, client *kube.Client, refs []objects.Ref) (stop func() ([]Write, error), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		watchers sync.WaitGroup
		mutex    sync.Mutex
		writes   []Write
		broken   error
	)
	stop = func() ([]Write, error) {
		cancel()
		watchers.Wait()
		return writes, broken
	}
	for _, ref := range refs {
		options := metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
		list, err := client.At(ref).List(ctx, options)
		if err == nil && len(list.Items) == 0 {
			err = errors.New("it does not exist")
		}
		var events watch.Interface
		if err == nil {
			options.ResourceVersion = list.GetResourceVersion()
			events, err = client.At(ref).Watch(ctx, options)
		}
		if err != nil {
			cancel()
			return nil, fmt.Errorf("watch %s: %w", ref, err)
		}
		watchers.Go(func() {
			seen := follow(ref, &list.Items[0], events)
			mutex.Lock()
			defer mutex.Unlock()
			writes = append(writes, seen...)
			if ctx.Err() == nil {
				broken = fmt.Errorf("the watch on %s ended early", ref)
			}
		})
	}
	return stop, nil
}

func follow(ref objects.Ref, last *unstructured.Unstructured, events watch.Interface) (writes []Write) {
	defer events.Stop()
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		switch {
		case !isObject || event.Type == watch.Error:
			return writes
		case event.Type == watch.Deleted:
			writes = append(writes, Write{Ref: ref, Before: last})
		default:
			writes = append(writes, Write{Ref: ref, Before: last, After: object})
			last = object
		}
	}
	return writes
}
