package admission

import (
	"context"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// slipsEvery is how closely a slip is timed. Each reading has the API server write out all its metrics.
const slipsEvery = time.Second

// slipCounter finds when calls failed open, which no answer shows and only the API server counts.
type slipCounter struct {
	client  *kube.Client
	entries webhooks.Entries
	traffic *check.Traffic
	last    webhooks.Coverage
	lastAt  time.Time
}

func (s *slipCounter) run(ctx context.Context, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(slipsEvery):
			_ = s.read(ctx) // the next reading covers this one's time too
		}
	}
}

func (s *slipCounter) read(ctx context.Context) error {
	now, err := observe.Coverage(ctx, s.client)
	if err != nil {
		return err
	}
	at := time.Now()
	if rise := now.Since(s.last).HiddenFailures(s.entries); rise > 0 {
		s.traffic.FailedOpen += rise
		s.traffic.AddSlip(check.Period{From: s.lastAt, To: at})
	}
	s.last, s.lastAt = now, at
	return nil
}
