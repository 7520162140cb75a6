package checks

import (
	"context"
	"errors"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// repair waits for an owner to put something right. It nudges no pod, which would carry the damage into it.
func repair(t *check.T, what string, until ...webhooks.Rule) check.Wait {
	return check.Wait{For: what, Until: until, Timeout: t.Facts().Timeouts.Repair, NoMountRefresh: true}
}

// entryHolds judges an entry, which may have come back in another configuration.
func entryHolds(entry webhooks.Entry, holds func(now webhooks.Entry) error) webhooks.Rule {
	return func(snapshot *webhooks.Snapshot) error {
		now, found := snapshot.Entries.Find(entry)
		if !found {
			return assert.Wanted(entry.String(), "that it is gone")
		}
		if err := holds(now); err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
		return nil
	}
}

// secretsWhole holds if each Secret has a usable pair, and the CA of that pair if it has one.
func secretsWhole(advice string) webhooks.Rule {
	return func(snapshot *webhooks.Snapshot) error {
		for _, backend := range snapshot.Backends {
			var aspects []webhooks.Aspect
			if backend.LeafInMemory {
				// A pod may keep the leaf of an earlier CA, for as long as the bundles trust it.
				aspects = []webhooks.Aspect{webhooks.Stored}
			} else if backend.Owner.HasSecret {
				aspects = []webhooks.Aspect{webhooks.Stored, webhooks.Authority}
			}
			if err := webhooks.Walk(backend, snapshot.At).First(aspects...); err != nil {
				return remedy.With(err, advice)
			}
		}
		return nil
	}
}

// healsSecret harms each Secret, and waits for it to be whole again. Since a pod can hide the loss
// by serving from memory, it then restarts the pods.
func healsSecret(promise webhooks.Promise, advice string, harm func(*webhooks.Backend) (check.Fault, error)) check.Body {
	return func(ctx context.Context, t *check.T) (string, error) {
		noteLeftOut(t, promise)
		undo, err := harmSecrets(ctx, t, promised(t.Start, promise), harm)
		if err == nil {
			_, err = t.Await(ctx, repair(t, "the Secret to be repaired", secretsWhole(advice)))
		}
		if err != nil {
			// Putting the Secrets back is quicker than a reinstall.
			return "", errors.Join(err, undo(ctx))
		}
		if _, err := t.Await(ctx, check.Wait{For: "admission to work with the repaired Secret", State: check.Healthy}); err != nil {
			return "", err
		}
		_, err = t.Act(ctx, check.Restart{})
		return "the Secret was repaired, and a restarted pod serves it", err
	}
}

// harmSecrets skips only if the harm applies to none. Its undo is never nil.
func harmSecrets(ctx context.Context, t *check.T, backends []*webhooks.Backend, harm func(*webhooks.Backend) (check.Fault, error)) (func(context.Context) error, error) {
	var undos []func(context.Context) error
	undoAll := func(ctx context.Context) (err error) {
		for _, undo := range undos {
			err = errors.Join(err, undo(ctx))
		}
		return err
	}
	var skipped error = check.Skipped("no Secret's owner promises this repair")
	for _, backend := range backends {
		fault, err := harm(backend.WithStoredPair())
		if errors.As(err, new(check.Skipped)) {
			skipped = err
			t.Notef("%v", err)
			continue
		}
		if err != nil {
			return undoAll, err
		}
		undo, err := t.Plant(ctx, fault)
		if err != nil {
			return undoAll, err
		}
		undos = append(undos, undo)
	}
	if len(undos) == 0 {
		return undoAll, skipped
	}
	return undoAll, nil
}
