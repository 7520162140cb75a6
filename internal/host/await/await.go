// Package await waits for a state with a deadline, and says what was last seen.
package await

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// No watch reports a handshake or an admission, so a wait also looks again unasked. Most such
	// waits are short, so the interval begins small, and doubles.
	firstInterval = 25 * time.Millisecond
	lastInterval  = 400 * time.Millisecond
	// A burst of events is answered with one look.
	coalesce = 100 * time.Millisecond
	// A look that is under way at the deadline may finish, so that its finding is the last word.
	overtime = 15 * time.Second
)

// DefiniteAfter is how long a Definite error must last. Some servers listen a moment before they
// have all their routes, and the scheduler needs a moment to see that a pod has made room.
const DefiniteAfter = 8 * time.Second

// Final marks an error that ends a wait at once.
type Final struct{ Err error }

func (f Final) Error() string { return f.Err.Error() }
func (f Final) Unwrap() error { return f.Err }

// Definite marks an answer that waiting does not change. It ends a wait once it has lasted DefiniteAfter.
type Definite struct{ Err error }

func (d Definite) Error() string { return d.Err.Error() }
func (d Definite) Unwrap() error { return d.Err }

// Goal describes a wait.
type Goal struct {
	What    string
	Timeout time.Duration
	// InARow is how many looks in a row must succeed. The default is one.
	InARow int
	// Changed, if set, returns a channel that is closed when another look is worthwhile.
	Changed func() <-chan struct{}
}

// Until calls look until it has returned nil often enough in a row. At the deadline it returns what
// was awaited and what was last seen.
func Until(ctx context.Context, goal Goal, look func(context.Context) error) error {
	deadline := time.Now().Add(goal.Timeout)
	successes := 0
	lastIndefinite := time.Now()
	interval := firstInterval
	for {
		var changed <-chan struct{}
		if goal.Changed != nil {
			changed = goal.Changed()
		}
		began := time.Now()
		err := lookBy(ctx, deadline, look)
		definite := errors.As(err, &Definite{})
		if !definite {
			lastIndefinite = time.Now()
		}
		if err == nil {
			successes++
			if successes >= goal.InARow {
				return nil
			}
			_ = Pause(ctx, coalesce) // the next look reports a cancellation
			continue
		}
		successes = 0
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.As(err, &Final{}):
			return err
		case definite && time.Since(lastIndefinite) >= DefiniteAfter:
			return Final{err}
		case time.Now().After(deadline):
			return fmt.Errorf("waited %s for %s: %w", goal.Timeout.Round(time.Second), goal.What, err)
		}
		// A slow look means a busy machine, where looking without a break would only hold up what is awaited.
		_ = Pause(ctx, min(time.Since(began), time.Second))
		select {
		case <-ctx.Done():
		case <-changed:
			_ = Pause(ctx, coalesce)
		case <-time.After(interval):
			interval = min(2*interval, lastInterval)
		}
	}
}

func lookBy(ctx context.Context, deadline time.Time, look func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(deadline), 0)+overtime)
	defer cancel()
	return look(ctx)
}

// Hold calls look for the whole of a period, and returns its first error. The last look begins after the period.
func Hold(ctx context.Context, period time.Duration, changed func() <-chan struct{}, look func(context.Context) error) error {
	end := time.Now().Add(period)
	goal := Goal{What: "the end of the period", Timeout: period + time.Minute, Changed: changed}
	return Until(ctx, goal, func(ctx context.Context) error {
		over := time.Now().After(end)
		if err := look(ctx); err != nil {
			return Final{err}
		}
		if !over {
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
