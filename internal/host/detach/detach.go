// Package detach bounds how long a run takes to end once it is told to.
package detach

import (
	"context"
	"errors"
	"time"
)

// CleanUpTime is what removing things may take after Ctrl-C, so that the run ends within 15 s.
const CleanUpTime = 12 * time.Second

// Linger returns a context that ends some time after ctx does, for work that must not be cut off at once.
func Linger(ctx context.Context, period time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(period, func() { cancel(errors.New("there was no time to see it finish")) })
	})
	return lingering, func() { stop(); cancel(nil) }
}

// Call returns when ctx ends, and leaves behind a call that takes no context or is slow to heed it.
func Call[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, context.Cause(ctx)
	case err := <-done:
		return result, err
	}
}
