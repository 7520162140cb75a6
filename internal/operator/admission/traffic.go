package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/admit"
)

const (
	// Requests leave on a clock, not one after another: a single one can hang for 10 s.
	requestEvery = 100 * time.Millisecond
	// paceBurst is well past client-go's default allowance of 10.
	paceBurst = 32
)

// Traffic sends the canaries in turn, on a clock. There must be some.
type Traffic struct {
	Canaries *Canaries
	// every is 0 until it has been measured.
	every time.Duration
}

// paceAfter returns how often requests may leave, given the time that a burst took. A handler that asks
// the API server through a rate-limited client manages only five a second, and more would fail for the
// harness's own doing. Half its rate leaves room for the harness's other requests.
func paceAfter(burst time.Duration) time.Duration { return max(requestEvery, 2*burst/paceBurst) }

func (t *Traffic) measurePace(ctx context.Context) error {
	var burst []*cases.Case
	for canaries := t.Canaries.List(); len(burst) < paceBurst; {
		burst = append(burst, canaries[len(burst)%len(canaries)])
	}
	began := time.Now()
	if _, err := t.Canaries.sendAll(ctx, cases.DryRuns(burst...)); err != nil {
		return err
	}
	t.every = paceAfter(time.Since(began))
	return nil
}

// During does some work under traffic, and adds the requests to its record.
func (t *Traffic) During(ctx context.Context, record *check.Record, work func() error) error {
	client, namespaces := t.Canaries.Client, t.Canaries.Namespaces
	if t.every == 0 {
		if err := t.measurePace(ctx); err != nil {
			return check.NoTraffic{Err: err}
		}
	}
	before, err := observe.Coverage(ctx, client)
	if err != nil {
		return check.NoTraffic{Err: err}
	}
	clock := &clock{admitter: namespaces.admitter(), canaries: t.Canaries.List(), every: t.every}
	traffic := &check.Traffic{Began: time.Now()}
	done := make(chan struct{})
	clock.underWay.Go(func() { clock.run(ctx, done) })
	// Other clients' calls would count too, so only where there are none.
	countsSlips := !namespaces.isBesideExisting() && slices.ContainsFunc(record.Start.Entries, webhooks.Entry.FailsOpen)
	slips := &slipCounter{client: client, entries: record.Start.Entries, traffic: traffic, last: before, lastAt: traffic.Began}
	if countsSlips {
		clock.underWay.Go(func() { slips.run(ctx, done) })
	}
	workErr := work()
	close(done)
	traffic.Ended = time.Now()
	clock.underWay.Wait()
	traffic.Requests = clock.requests
	record.Traffic = traffic

	if countsSlips {
		err = slips.read(ctx)
	}
	if lost := cmp.Or(clock.noAnswer, err); lost != nil && workErr == nil {
		return check.NoTraffic{Err: lost}
	}
	return workErr
}

type clock struct {
	admitter admit.Admitter
	canaries []*cases.Case
	every    time.Duration
	underWay sync.WaitGroup

	mutex    sync.Mutex
	requests []check.Sent
	noAnswer error
}

func (c *clock) run(ctx context.Context, done <-chan struct{}) {
	ticks := time.NewTicker(c.every)
	defer ticks.Stop()
	for i := 0; ; i++ {
		c.underWay.Go(func() { c.send(ctx, c.canaries[i%len(c.canaries)]) })
		select {
		case <-done:
			return
		case <-ticks.C:
		}
	}
}

func (c *clock) send(ctx context.Context, canary *cases.Case) {
	sent := check.Sent{At: time.Now()}
	outcome, err := c.admitter.Try(ctx, canary)
	if judgeCanary(canary, outcome) != nil {
		sent.Failure = fmt.Sprintf("%s: %s", canary, outcome)
		sent.HungUp = outcome.HungUp()
		sent.Slipped = outcome.Verdict == cases.Accepted
		if sent.Slipped && canary.Expect == cases.Accepted {
			sent.Failure += " without its defaults"
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err != nil {
		c.noAnswer = err
		return
	}
	c.requests = append(c.requests, sent)
}
