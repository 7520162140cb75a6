package kube

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Await is await.Until, woken whenever the cluster changes.
func (c *Client) Await(ctx context.Context, what string, timeout time.Duration, look func(context.Context) error) error {
	return await.Until(ctx, await.Goal{What: what, Timeout: timeout, Changed: c.NextChange}, look)
}

// Hold is await.Hold, woken whenever the cluster changes.
func (c *Client) Hold(ctx context.Context, period time.Duration, look func(context.Context) error) error {
	return await.Hold(ctx, period, c.NextChange, look)
}

// NextChange returns a channel that is closed when the cluster next changes.
func (c *Client) NextChange() <-chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.changed
}

// WatchForChanges has Await look again as soon as the cluster changes, until ctx ends.
func (c *Client) WatchForChanges(ctx context.Context) error {
	wake := func(any) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		close(c.changed)
		c.changed = make(chan struct{})
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, object any) { wake(object) }}
	factory := metadatainformer.NewSharedInformerFactory(c.Metadata, 0)
	for _, resource := range []schema.GroupVersionResource{objects.Pods, objects.Secrets, objects.Namespaces, objects.Deployments, objects.Validating, objects.Mutating} {
		if _, err := factory.ForResource(resource).Informer().AddEventHandler(handler); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	return nil
}
