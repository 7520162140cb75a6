package checks

import (
	"cmp"
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

const testFinalizer = "hookproof.test/hold"

var finalizerRemovable = &check.Check{
	ID: "finalizer-removable", Level: check.Recommended, Effect: check.Disrupts, Needs: working,
	Holds:      "A stored object that is now invalid can still finish deleting.",
	How:        "Stores an invalid case with a finalizer while the entries are told to pass it by. As any other user, it then deletes the object and removes the finalizer. A clear denial of the deletion is the operator's policy, and is listed.",
	Why:        "Removing a finalizer is an update. If that is denied, the object and its namespace can never be deleted.",
	InTheField: "A new release adds a rule, or something that the object refers to is removed first.",
	Remedy:     "Allow an update that leaves the spec unchanged when the object has a deletionTimestamp.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		denied, err := deniedCanaries(ctx, t)
		if err != nil {
			return "", err
		}
		invalid := *denied[0]
		if invalid.Generated && !t.Explorer().IsStorable(&invalid) {
			return "", check.Skipped("hookproof stores no generated " + invalid.Object.GetKind())
		} else if reason := t.Facts().CannotStore; invalid.Generated && reason != "" {
			return "", check.Skipped(reason)
		}
		invalid.Object = invalid.Object.DeepCopy()
		invalid.Object.SetFinalizers([]string{testFinalizer})
		if err := pastTheWebhooks(ctx, t, cases.Store, &invalid); err != nil {
			return "", err
		}
		if err := beginDeletion(ctx, t, &invalid); err != nil {
			_, removeErr := t.Admit(ctx, cases.Request{Verb: cases.Remove, Case: &invalid})
			return "", cmp.Or(removeErr, err)
		}
		answer, err := admitOne(ctx, t, cases.Request{Verb: cases.RemoveFinalizers, Case: &invalid})
		if err == nil && answer.Verdict != cases.Accepted {
			err = assert.Wanted("the finalizer of "+invalid.String()+" to be removable", "%s", answer.Outcome)
			err = errors.Join(err, pastTheWebhooks(ctx, t, cases.RemoveFinalizers, &invalid))
		}
		_, removeErr := t.Admit(ctx, cases.Request{Verb: cases.Remove, Case: &invalid})
		return "an invalid object shed its finalizer", errors.Join(err, removeErr)
	},
}

// beginDeletion takes a clear denial as the operator's policy, and then deletes the object past the webhooks.
func beginDeletion(ctx context.Context, t *check.T, c *cases.Case) error {
	deletion, err := admitOne(ctx, t, cases.Request{Verb: cases.Delete, Case: c})
	if err != nil || deletion.Verdict == cases.Accepted {
		return err
	}
	if deletion.Verdict != cases.Denied || deletion.Undecodable() {
		err := assert.Wanted(c.String()+" to be deleted", "%s", deletion.Outcome)
		return remedy.With(err, "Answer a deletion from oldObject, which is all that its request has.")
	}
	t.Notef("the operator's policy forbids the deletion, so the entries were told to pass it by: %s", deletion.Outcome)
	return pastTheWebhooks(ctx, t, cases.Delete, c)
}

// pastTheWebhooks gets a request for the object accepted.
func pastTheWebhooks(ctx context.Context, t *check.T, verb cases.Verb, c *cases.Case) error {
	undo, err := t.Plant(ctx, check.Bypass{Entries: admissionEntries(t.Start)})
	if err != nil {
		return err
	}
	_, err = t.Admit(ctx, cases.Request{Verb: verb, Case: c, Until: cases.Accepted, Unchecked: true})
	return errors.Join(err, undo(ctx))
}
