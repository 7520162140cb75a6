package checks

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	testFinalizer  = "hookproof.test/hold"
	uncheckedLabel = "hookproof/unchecked"
)

var finalizerRemovable = &check.Check{
	ID: "finalizer-removable", Level: check.Recommended, Effect: check.Plants, Needs: working,
	Holds:      "A stored object that is now invalid can still finish deleting.",
	How:        "Stores an invalid case with a finalizer while the entries are told to pass it by. With the entries restored, it deletes the object and removes the finalizer.",
	Why:        "Removing a finalizer is an update. If that is denied, the object and its namespace can never be deleted.",
	InTheField: "A new release adds a rule, or something that the object refers to is removed first.",
	Remedy:     "Allow an update that leaves the spec unchanged when the object has a deletionTimestamp.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		denied, err := deniedCanaries(t)
		if err != nil {
			return "", err
		}
		invalid := *denied[0]
		invalid.Object = invalid.Object.DeepCopy()
		invalid.Object.SetLabels(labels.Merge(invalid.Object.GetLabels(), labels.Set{uncheckedLabel: "true"}))
		invalid.Object.SetFinalizers([]string{testFinalizer})
		if err := pastTheWebhooks(ctx, t, check.Store, &invalid); err != nil {
			return "", err
		}
		// Only once the same object is denied again is the webhook known to be back.
		if _, err := t.Admit(ctx, check.Request{Case: &invalid, Until: cases.Denied}, check.Request{Verb: check.Delete, Case: &invalid}); err != nil {
			return "", err
		}
		answer, err := admitOne(ctx, t, check.Request{Verb: check.RemoveFinalizers, Case: &invalid})
		if err == nil && answer.Verdict != cases.Accepted {
			err = assert.Wanted("the finalizer of "+invalid.String()+" to be removable", "%s", answer.Outcome)
			err = errors.Join(err, pastTheWebhooks(ctx, t, check.RemoveFinalizers, &invalid))
		}
		_, removeErr := t.Admit(ctx, check.Request{Verb: check.Remove, Case: &invalid})
		return "an invalid object shed its finalizer", errors.Join(err, removeErr)
	},
}

// pastTheWebhooks gets a request for the labelled object accepted.
func pastTheWebhooks(ctx context.Context, t *check.T, verb check.Verb, c *cases.Case) error {
	undo, err := t.Plant(ctx, check.Bypass{Entries: admissionEntries(t.Start), Label: uncheckedLabel})
	if err != nil {
		return err
	}
	_, err = t.Admit(ctx, check.Request{Verb: verb, Case: c, Until: cases.Accepted})
	return errors.Join(err, undo(ctx))
}
