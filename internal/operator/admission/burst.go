package admission

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
)

// Burst sends some dry runs of a creation at once, through the API server. Admit must have sent the case before, which readies its namespace.
func (s *Sender) Burst(ctx context.Context, c *cases.Case, size int) ([]check.Timed, error) {
	admitter := s.Namespaces.admitter()
	answers := make([]check.Timed, size)
	var group errgroup.Group
	for i := range answers {
		group.Go(func() (err error) {
			began := time.Now()
			answers[i].Outcome, err = admitter.Try(ctx, c)
			answers[i].Took = time.Since(began)
			return err
		})
	}
	return answers, group.Wait()
}
