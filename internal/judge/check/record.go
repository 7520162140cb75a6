package check

import (
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

// Record is every write, pod change and request during an action. Start and Writes are recorded
// only for an action on an operator that has settled, and End only for one that has a goal.
type Record struct {
	webhooks.History
	// Traffic is set for an action that was done UnderTraffic.
	Traffic *Traffic
	// Stops are set for a Restart under traffic.
	Stops []webhooks.Stop
	// Renewals are those that Renew asked for, by their Secrets.
	Renewals map[objects.Ref]webhooks.Renewal
}

// Planted lists the certificates that the harness wrote to ask for the renewals.
func (r *Record) Planted() (planted []*x509.Certificate) {
	for _, renewal := range r.Renewals {
		planted = append(planted, renewal.Planted...)
	}
	return planted
}

// Traffic is the requests that were sent on a clock.
type Traffic struct {
	Began, Ended time.Time
	Requests     []Sent
	// FailedOpen is the API server's count of calls whose failure failurePolicy Ignore hid.
	FailedOpen int
	// Slips are the times in which that count rose.
	Slips []Period
}

// Period is a stretch of time.
type Period struct{ From, To time.Time }

// AddSlip joins a period to the last one, if that ends where it begins.
func (t *Traffic) AddSlip(slip Period) {
	if last := len(t.Slips) - 1; last >= 0 && t.Slips[last].To.Equal(slip.From) {
		t.Slips[last].To = slip.To
		return
	}
	t.Slips = append(t.Slips, slip)
}

// slippingThrough is the state of requests that are admitted unchecked.
const slippingThrough = "slipping through"

// NoTraffic is the error of an action whose traffic could not be sent or counted. With Record.Traffic set, the action itself has succeeded.
type NoTraffic struct{ Err error }

func (n NoTraffic) Error() string { return n.Err.Error() }

// Sent is one request of the traffic.
type Sent struct {
	At time.Time
	// Failure is empty if the verdict was right.
	Failure string
	// Slipped is set if the object was admitted unchecked.
	Slipped bool
	// HungUp is set if the server ended the connection with no answer.
	HungUp bool
}

// OnlyHungUp reports whether some requests failed, and all of them in that way.
func (t *Traffic) OnlyHungUp() bool {
	failed := lists.Where(t.Requests, func(sent Sent) bool { return sent.Failure != "" })
	return len(failed) > 0 && !slices.ContainsFunc(failed, func(sent Sent) bool { return !sent.HungUp })
}

// NoRequestFailed holds if all the traffic got its verdicts.
func (r *Record) NoRequestFailed() error {
	timeline, first := r.Traffic.summarize()
	if first == "" {
		return nil
	}
	return assert.Wanted("every request to get its verdict", "%d of %d failed and %d slipped through, with a longest gap of %.1fs; first %s",
		timeline.Failed, timeline.Requests, timeline.SlippedThrough, timeline.LongestGapSeconds, first)
}

func (t *Traffic) seconds(at time.Time) float64 { return stopwatch.Seconds(max(at.Sub(t.Began), 0)) }

// summarize measures a gap from its first failed request to the next that succeeded.
func (t *Traffic) summarize() (timeline *report.Timeline, firstFailure string) {
	requests := slices.SortedFunc(slices.Values(t.Requests), func(a, b Sent) int { return a.At.Compare(b.At) })
	timeline = &report.Timeline{Requests: len(requests)}
	var gapBegan time.Time
	for _, request := range append(requests, Sent{At: t.Ended}) {
		failed := request.Failure != ""
		if request.Slipped {
			timeline.SlippedThrough++
		} else if failed {
			timeline.Failed++
		}
		event := report.Event{Seconds: t.seconds(request.At), Kind: "request", Detail: request.Failure}
		switch {
		case failed && gapBegan.IsZero():
			gapBegan = request.At
			firstFailure = cmp.Or(firstFailure, request.Failure)
			event.Subject = "failing"
			if request.Slipped {
				event.State = slippingThrough
			}
			timeline.Events = append(timeline.Events, event)
		case !failed && !gapBegan.IsZero():
			timeline.LongestGapSeconds = max(timeline.LongestGapSeconds, stopwatch.Seconds(request.At.Sub(gapBegan)))
			gapBegan = time.Time{}
			event.Subject = "end of gap"
			timeline.Events = append(timeline.Events, event)
		}
	}
	// A valid object is accepted whether or not its webhook answered.
	if t.FailedOpen > 0 && firstFailure == "" {
		timeline.SlippedThrough = t.FailedOpen
		firstFailure = "a call that failed open, as the API server's metrics show"
		for _, slip := range t.Slips {
			timeline.LongestGapSeconds = max(timeline.LongestGapSeconds, stopwatch.Seconds(slip.To.Sub(slip.From)))
			timeline.Events = append(timeline.Events,
				report.Event{Seconds: t.seconds(slip.From), Kind: "request", Subject: "failing", State: slippingThrough, Detail: firstFailure},
				report.Event{Seconds: t.seconds(slip.To), Kind: "request", Subject: "end of gap"})
		}
	}
	return timeline, firstFailure
}
