package operator

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
)

// Requests leave on a clock, not one after another: a single one can hang for 10 s.
const requestEvery = 100 * time.Millisecond

// paceTraffic finds, once, how often requests may leave. A handler that asks the API server through a
// rate-limited client manages only five a second, and more would fail for the harness's own doing.
func (o *Operator) paceTraffic(ctx context.Context) error {
	const burst = 32 // well past client-go's default allowance of 10
	if o.trafficEvery > 0 {
		return nil
	}
	var list []*cases.Case
	for canaries := o.canaries(); len(list) < burst; {
		list = append(list, canaries[len(list)%len(canaries)])
	}
	began := time.Now()
	if _, err := o.sendAll(ctx, check.DryRuns(list...)); err != nil {
		return err
	}
	// Half the rate leaves room for the harness's other requests.
	o.trafficEvery = max(requestEvery, 2*time.Since(began)/burst)
	return nil
}

// underTraffic does some work while the canaries are sent in turn. There must be some.
func (o *Operator) underTraffic(ctx context.Context, record *check.Record, work func() error) error {
	if err := o.paceTraffic(ctx); err != nil {
		return check.NoTraffic{Err: err}
	}
	before, err := o.Coverage(ctx)
	if err != nil {
		return check.NoTraffic{Err: err}
	}
	sender := &sender{admitter: o.cases.admitter, canaries: o.canaries(), every: o.trafficEvery}
	traffic := &check.Traffic{Began: time.Now(), Slowdown: int(o.trafficEvery.Round(requestEvery) / requestEvery)}
	done := make(chan struct{})
	sender.underWay.Go(func() { sender.run(ctx, done) })
	workErr := work()
	close(done)
	traffic.Ended = time.Now()
	sender.underWay.Wait()
	traffic.Requests = sender.requests
	record.Traffic = traffic

	after, err := o.Coverage(ctx)
	// Other clients' calls would count too, so only where there are none.
	if !o.definition.Existing() {
		traffic.FailedOpen = after.Since(before).HiddenFailures(record.Start.Entries)
	}
	if lost := cmp.Or(sender.noAnswer, err); lost != nil && workErr == nil {
		return check.NoTraffic{Err: lost}
	}
	return workErr
}

type sender struct {
	admitter admit.Admitter
	canaries []*cases.Case
	every    time.Duration
	underWay sync.WaitGroup

	mutex    sync.Mutex
	requests []check.Sent
	noAnswer error
}

func (s *sender) run(ctx context.Context, done <-chan struct{}) {
	ticks := time.NewTicker(s.every)
	defer ticks.Stop()
	for i := 0; ; i++ {
		s.underWay.Go(func() { s.send(ctx, s.canaries[i%len(s.canaries)]) })
		select {
		case <-done:
			return
		case <-ticks.C:
		}
	}
}

func (s *sender) send(ctx context.Context, canary *cases.Case) {
	sent := check.Sent{At: time.Now()}
	outcome, err := s.admitter.Try(ctx, canary)
	if judgeCanary(canary, outcome) != nil {
		sent.Failure = fmt.Sprintf("%s: %s", canary, outcome)
		sent.Slipped = outcome.Verdict == cases.Accepted
		if sent.Slipped && canary.Expect == cases.Accepted {
			sent.Failure += " without its defaults"
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err != nil {
		s.noAnswer = err
		return
	}
	s.requests = append(s.requests, sent)
}
