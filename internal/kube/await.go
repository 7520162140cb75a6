package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

const (
	// No watch reports a handshake or an admission, so a wait also looks again at this interval.
	lookAgain = 400 * time.Millisecond
	// A burst of events is answered with one look.
	coalesce = 100 * time.Millisecond
	// A look that is under way at the deadline may finish, so that its finding is the last word.
	overtime = 15 * time.Second
)

// Final marks an error that no more waiting can mend.
type Final struct{ Err error }

func (f Final) Error() string { return f.Err.Error() }
func (f Final) Unwrap() error { return f.Err }

// Await calls look whenever the cluster changes, until it returns nil or a Final error. At the
// deadline it returns what was awaited and what was last seen.
func (c *Client) Await(ctx context.Context, what string, timeout time.Duration, look func(context.Context) error) error {
	deadline := time.Now().Add(timeout)
	bounded, cancel := context.WithDeadline(ctx, deadline.Add(overtime))
	defer cancel()
	for {
		changed, began := c.nextChange(), time.Now()
		err := look(bounded)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.As(err, &Final{}):
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("waited %s for %s: %w", timeout.Round(time.Second), what, err)
		}
		// A slow look means a busy machine, where looking without a break would only hold up what is awaited.
		_ = Pause(ctx, min(time.Since(began), time.Second)) // the next look reports a cancellation
		select {
		case <-ctx.Done():
		case <-changed:
			_ = Pause(ctx, coalesce)
		case <-time.After(lookAgain):
		}
	}
}

// Hold calls look for the whole of a period, and returns its first error. The last look begins after the period.
func (c *Client) Hold(ctx context.Context, period time.Duration, look func(context.Context) error) error {
	end := time.Now().Add(period)
	return c.Await(ctx, "the end of the period", period+time.Minute, func(ctx context.Context) error {
		over := time.Now().After(end)
		if err := look(ctx); err != nil {
			return Final{err}
		} else if !over {
			return errors.New("not over yet")
		}
		return nil
	})
}

// Pause lets time pass, for checks that watch what does not happen.
func Pause(ctx context.Context, period time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(period):
		return nil
	}
}

func (c *Client) nextChange() <-chan struct{} {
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
	for _, resource := range []schema.GroupVersionResource{Pods, Secrets, Namespaces, Deployments, Validating, Mutating} {
		if _, err := factory.ForResource(resource).Informer().AddEventHandler(handler); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	return nil
}
