package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/stopwatch"
	"github.com/hookproof/hookproof/pkg/report"
)

// Requests leave on a clock, not one after another: a single one can hang for 10 s.
const requestEvery = 100 * time.Millisecond

// ErrNoCanary says that the scenario has no case to probe with.
var ErrNoCanary = errors.New("the scenario has no case to send; add a manifest under `cases`")

type request struct {
	sent    time.Duration
	failure string // empty if the verdict was right
	slipped bool
}

// Traffic sends the canaries in turn, and notes what changes meanwhile.
type Traffic struct {
	began  time.Time
	stop   context.CancelFunc
	sender sync.WaitGroup

	mutex    sync.Mutex
	requests []request
	noAnswer error
	events   []report.Event
	last     map[[2]string]string
}

// StartTraffic begins with the state that snapshot shows.
func (s *Subject) StartTraffic(ctx context.Context, snapshot *probe.Snapshot) (*Traffic, error) {
	if len(s.canaries) == 0 {
		return nil, ErrNoCanary
	}
	clock, stop := context.WithCancel(ctx)
	t := &Traffic{began: time.Now(), stop: stop, last: map[[2]string]string{}}
	t.Note(snapshot)
	canaries := s.canaries
	t.sender.Go(func() {
		ticks := time.NewTicker(requestEvery)
		defer ticks.Stop()
		for i := 0; ; i++ {
			t.sender.Go(func() { t.send(ctx, s.Admitter, canaries[i%len(canaries)]) })
			select {
			case <-clock.Done():
				return
			case <-ticks.C:
			}
		}
	})
	return t, nil
}

func (t *Traffic) send(ctx context.Context, admitter probe.Admitter, canary *cases.Case) {
	sent := request{sent: time.Since(t.began)}
	outcome, err := admitter.Try(ctx, canary.Object)
	if canary.JudgeVerdict(outcome) != nil {
		sent.failure, sent.slipped = fmt.Sprintf("%s: %s", canary, outcome), outcome.Verdict == cases.Accepted
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err != nil {
		t.noAnswer = err
		return
	}
	t.requests = append(t.requests, sent)
}

// Note adds to the timeline whatever differs from the last snapshot.
func (t *Traffic) Note(snapshot *probe.Snapshot) {
	note := func(kind, subject, detail string) {
		if key := [2]string{kind, subject}; t.last[key] != detail {
			t.last[key] = detail
			t.events = append(t.events, report.Event{Seconds: stopwatch.Since(t.began), Kind: kind, Subject: subject, Detail: detail})
		}
	}
	for _, backend := range snapshot.Backends {
		if backend.SecretName != "" {
			note("secret", backend.SecretName, "chain "+pki.Describe(backend.Chain()...)+"; CA "+pki.Describe(backend.CAs()...))
		}
		for _, entry := range backend.Entries {
			note("bundle", entry.Name, pki.Describe(pki.Parse(entry.Bundle())...))
		}
		for _, server := range backend.Servers {
			detail := "not serving"
			if server.Err == nil {
				detail = "serves " + pki.Describe(server.Chain[0])
			}
			if objects.IsReady(server.Pod) {
				detail += ", Ready"
			}
			note("pod", server.Pod.Name, detail)
		}
		for _, pod := range backend.Leaving {
			note("pod", pod.Name, "terminating")
		}
	}
}

// Stop waits for the requests under way, and returns the timeline and the first failure, if any.
func (t *Traffic) Stop() (timeline *report.Timeline, firstFailure string, err error) {
	t.stop()
	ended := time.Since(t.began)
	t.sender.Wait()
	timeline, firstFailure = summarize(t.requests, ended)
	timeline.Events = append(timeline.Events, t.events...)
	slices.SortStableFunc(timeline.Events, func(a, b report.Event) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return timeline, firstFailure, t.noAnswer
}

// summarize measures a gap from its first failed request to the next that succeeded.
func summarize(requests []request, ended time.Duration) (timeline *report.Timeline, firstFailure string) {
	slices.SortFunc(requests, func(a, b request) int { return cmp.Compare(a.sent, b.sent) })
	timeline = &report.Timeline{Requests: len(requests)}
	var gapStart *request
	for _, r := range append(requests, request{sent: ended}) {
		if r.slipped {
			timeline.SlippedThrough++
		} else if r.failure != "" {
			timeline.Failed++
		}
		switch {
		case r.failure != "" && gapStart == nil:
			gapStart, firstFailure = &r, cmp.Or(firstFailure, r.failure)
			timeline.Events = append(timeline.Events, report.Event{Seconds: stopwatch.Seconds(r.sent), Kind: "request", Subject: "failing", Detail: r.failure})
		case r.failure == "" && gapStart != nil:
			timeline.LongestGapSeconds = max(timeline.LongestGapSeconds, stopwatch.Seconds(r.sent-gapStart.sent))
			timeline.Events = append(timeline.Events, report.Event{Seconds: stopwatch.Seconds(r.sent), Kind: "request", Subject: "end of gap"})
			gapStart = nil
		}
	}
	return timeline, firstFailure
}
