package admission

import (
	"context"
	"errors"
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/admit"
)

// openForEarlier plants the bypass that putAsEarlier needs, once for all requests, if any has such a base.
func (s *Stored) openForEarlier(ctx context.Context, requests []cases.Request) (faults.Undo, error) {
	needsIt := func(request cases.Request) bool { return request.Case.Base != nil && request.Case.Base.StoredAs != nil }
	if !slices.ContainsFunc(requests, needsIt) {
		return faults.Undos(nil).Undo, nil
	}
	entries, err := s.Observer.Entries(ctx)
	if err != nil {
		return nil, err
	}
	return s.bypass.Plant(ctx, entries.OfType(webhooks.Validating, webhooks.Mutating))
}

// putAsEarlier stores a base as an earlier release left it, whatever the webhooks and the schema now say of it.
func (s *Stored) putAsEarlier(ctx context.Context, admitter admit.Admitter, base *cases.Case) (outcome cases.Outcome, err error) {
	admitter.Kube = s.bypass.unchecked
	earlier := base.With(generate.Path{"metadata", "name"}.With(base.StoredAs, base.Name()))
	outcome, err = s.put(ctx, admitter, earlier)
	if err != nil || outcome.Verdict != cases.Refused {
		return outcome, err
	}
	ref, err := admitter.Locate(ctx, earlier)
	if err != nil {
		return outcome, err
	}
	restore, err := faults.LoosenSchema(ctx, s.Client, ref.Resource)
	if restore == nil {
		return outcome, err
	}
	// The API server takes a moment to follow a CRD, each time.
	awaitRefusal := func(isWanted bool) error {
		return s.Client.Await(ctx, "the API server to follow the CRD", s.Timeouts.Repair, func(ctx context.Context) error {
			tried, err := admitter.Try(ctx, earlier)
			if err == nil && (tried.Verdict == cases.Refused) != isWanted {
				return errors.New(tried.String())
			}
			return err
		})
	}
	defer func() { err = errors.Join(err, restore(ctx), awaitRefusal(true)) }()
	if err := awaitRefusal(false); err != nil {
		return outcome, err
	}
	return s.put(ctx, admitter, earlier)
}
