package admission

import (
	"context"
	"errors"
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/faults"
)

// sendUnmasked is sendAll, and also brings out the failed calls that failurePolicy Ignore hides, for
// the requests that ask for it. The API server only counts those. So if its count rises, the
// requests are sent again, through copies of the entries that fail closed.
func (s *Sender) sendUnmasked(ctx context.Context, requests []cases.Request) ([]cases.Outcome, error) {
	var failOpen webhooks.Entries
	if slices.ContainsFunc(requests, func(request cases.Request) bool { return request.Unmask }) {
		failOpen = s.Observer.Latest().Followed().Where(webhooks.Entry.FailsOpen)
	}
	if len(failOpen) == 0 {
		return s.sendAll(ctx, requests)
	}
	// The last reading is as good as a new one: a rise that came between them only costs a second sending.
	if s.lastCount == nil {
		before, err := observe.Coverage(ctx, s.Client)
		if err != nil {
			return nil, err
		}
		s.lastCount = &before
	}
	outcomes, err := s.sendAll(ctx, requests)
	if err != nil {
		return nil, err
	}
	after, err := observe.Coverage(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	calls := after.Since(*s.lastCount)
	s.lastCount = &after
	failed := failOpen.Where(func(entry webhooks.Entry) bool { return calls.HiddenFailures(webhooks.Entries{entry}) > 0 })
	if len(failed) == 0 {
		return outcomes, nil
	}
	s.lastCount = nil
	return outcomes, s.sendFailingClosed(ctx, failed, requests, outcomes)
}

// sendFailingClosed replaces the outcome of each request whose call to one of the entries fails.
func (s *Sender) sendFailingClosed(ctx context.Context, entries webhooks.Entries, requests []cases.Request, outcomes []cases.Outcome) (err error) {
	var undos faults.Undos
	defer func() { err = errors.Join(err, undos.Undo(ctx)) }()
	self, err := s.Client.Self(ctx)
	if err != nil {
		return err
	}
	originals := map[string]string{}
	for _, entry := range entries {
		shadow, undo, err := faults.FailClosed(ctx, s.Client, entry, self.Username)
		if err != nil {
			return err
		}
		undos = append(undos, undo)
		originals[shadow.Entry.Name] = entry.Name
	}
	if err := faults.AwaitInForce(ctx, s.Client, entries, s.Namespaces.Usual); err != nil {
		return err
	}
	var again []cases.Request
	var places []int
	for i, request := range requests {
		if request.Unmask && request.Verb == cases.DryRun {
			again, places = append(again, request), append(places, i)
		}
	}
	closed, err := s.sendAll(ctx, again)
	if err != nil {
		return err
	}
	for i, outcome := range closed {
		if original := originals[outcome.Webhook]; original != "" && outcome.Verdict == cases.CallFailed {
			outcome.Webhook, outcome.Hidden = original, true
			outcomes[places[i]] = outcome
		}
	}
	// So that the next requests meet no copy, which would mutate them twice.
	err = undos.Undo(ctx)
	undos = nil
	return errors.Join(err, faults.AwaitInForce(ctx, s.Client, entries, s.Namespaces.Usual))
}
