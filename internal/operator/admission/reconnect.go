package admission

import (
	"context"
	"errors"
	"slices"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/pkg/assert"
)

// shadowCall is a case that goes through a copy of an entry.
type shadowCall struct {
	shadow faults.Shadow
	c      *cases.Case
}

// Reconnect sends the API server to each entry's Service on a new connection, which its kept ones
// could hide the failure of. It returns the entries that a case could be sent through.
func (k *Canaries) Reconnect(ctx context.Context, snapshot *webhooks.Snapshot, entries webhooks.Entries) (reconnected webhooks.Entries, err error) {
	var undos faults.Undos
	defer func() { err = errors.Join(err, undos.Undo(ctx)) }()
	selector, err := k.Namespaces.newSelector(ctx)
	if err != nil {
		return nil, err
	}
	var calls []shadowCall
	for _, entry := range entries.OfType(webhooks.Validating, webhooks.Mutating) {
		valid := k.validCaseFor(ctx, selector, entry)
		if valid == nil {
			continue
		}
		shadow, undo, err := faults.CastShadow(ctx, k.Client, entry)
		if err != nil {
			return nil, err
		}
		undos = append(undos, undo)
		calls = append(calls, shadowCall{shadow, valid})
		reconnected = append(reconnected, entry)
	}
	if len(calls) == 0 {
		return nil, nil
	}
	return reconnected, k.Client.Await(ctx, "the API server to connect anew", k.Timeouts.Converge, func(ctx context.Context) error {
		return k.callThrough(ctx, calls, snapshot)
	})
}

func (k *Canaries) callThrough(ctx context.Context, calls []shadowCall, snapshot *webhooks.Snapshot) error {
	for _, call := range calls {
		outcome, err := k.Namespaces.admitter().Try(ctx, call.c.With(call.shadow.Mark(call.c.Object).Object))
		if err != nil {
			return err
		}
		if outcome.Verdict != cases.CallFailed {
			continue
		}
		// Another entry that selects the case may be the one that failed.
		failed := call.shadow.Of
		if index := slices.IndexFunc(snapshot.Entries, func(entry webhooks.Entry) bool { return entry.Name == outcome.Webhook }); index >= 0 {
			failed = snapshot.Entries[index]
		}
		err = remedy.With(assert.Wanted("an answer from "+failed.String()+" on a new connection", "%s", outcome.Message), outcome.Advice())
		if outcome.Definite() && k.HasHadItsTime {
			return await.Final{Err: err} // it has had its time during the install
		}
		return definiteIf(outcome, snapshot, err)
	}
	counted, err := observe.Coverage(ctx, k.Client)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if len(counted.Called(webhooks.Entries{call.shadow.Entry})) == 0 {
			return errors.New("the API server has counted no answer through the harness's copy of " + call.shadow.Of.String())
		}
	}
	return nil
}

// validCaseFor goes by all valid cases where no canary could be chosen, as when no call gets through.
// It returns nil if none reaches the entry.
func (k *Canaries) validCaseFor(ctx context.Context, selector *selector, entry webhooks.Entry) *cases.Case {
	// A shadow has no selectors of the entry's.
	entry.NamespaceSelector, entry.ObjectSelector = nil, nil
	for _, c := range slices.Concat(k.chosen, k.cases) {
		if c.Expect != cases.Accepted || c.Base != nil {
			continue
		}
		request, err := selector.requestOf(ctx, c)
		if err != nil || entry.Match(request) != webhooks.Selected {
			continue
		}
		if slices.Contains(k.chosen, c) {
			return c
		}
		// What the schema, a policy or a mutating entry turns away never reaches a validating one. An error shows when it is sent again.
		outcome, _ := selector.admitter.Try(ctx, c)
		turnedAway := outcome.Verdict == cases.Refused || outcome.Verdict == cases.Other || outcome.ByPolicy || outcome.Verdict != cases.CallFailed && selector.entries.OfType(webhooks.Mutating).HasName(outcome.Webhook)
		if !turnedAway {
			return c
		}
	}
	return nil
}
