// Package stopwatch measures time for reports.
package stopwatch

import (
	"time"
)

// Seconds is a duration as reports give it, to the millisecond.
func Seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()) / 1000 }

// Since is the Seconds that have passed.
func Since(began time.Time) float64 { return Seconds(time.Since(began)) }
