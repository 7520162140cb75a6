package checks

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	testFinalizer  = "hookproof.test/hold"
	uncheckedLabel = "hookproof/unchecked"
)

var finalizerRemovable = &Check{
	ID: "finalizer-removable", Level: Recommended, Effect: Plants, Needs: working,
	Holds:      "A stored object that is now invalid can still finish deleting.",
	How:        "Stores an invalid case with a finalizer while the entries are told to pass it by. With the entries restored, it deletes the object and removes the finalizer.",
	Why:        "Removing a finalizer is an update. If that is denied, the object and its namespace can never be deleted.",
	InTheField: "A new release adds a rule, or something that the object refers to is removed first.",
	Remedy:     "Allow an update that leaves the spec unchanged when the object has a deletionTimestamp.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		invalid, err := deniedCanary(t)
		if err != nil {
			return "", err
		}
		object := invalid.Object.DeepCopy()
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{uncheckedLabel: "true"}))
		object.SetFinalizers([]string{testFinalizer})
		ref, err := t.Admitter.Locate(ctx, object)
		if err != nil {
			return "", err
		}
		release := func(ctx context.Context) (cases.Outcome, error) {
			return t.Admitter.Patch(ctx, object, []byte(`{"metadata":{"finalizers":null}}`))
		}
		if err := unchecked(ctx, t, func(ctx context.Context) (cases.Outcome, error) { return t.Store(ctx, object) }); err != nil {
			return "", err
		}
		// Only once the same object is denied again is the webhook known to be back.
		err = awaitVerdict(ctx, t, cases.Denied, func(ctx context.Context) (cases.Outcome, error) { return t.Admitter.Try(ctx, object) })
		if err := errors.Join(err, t.Kube.Delete(ctx, ref)); err != nil {
			return "", err
		}
		outcome, err := release(ctx)
		if err == nil && outcome.Verdict != cases.Accepted {
			err = errors.Join(assert.Wanted("the finalizer of "+invalid.String()+" to be removable", "%s", outcome), unchecked(ctx, t, release))
		}
		return "an invalid object shed its finalizer", errors.Join(err, t.Remove(ctx, invalid))
	},
}

// unchecked gets a request for the labelled object past the webhooks.
func unchecked(ctx context.Context, t *Trial, send func(context.Context) (cases.Outcome, error)) error {
	selects := func(entry probe.Entry, selector *metav1.LabelSelector) error {
		// The selector is replaced whole, or a merge would keep the requirement.
		return probe.PatchEntry(ctx, t.Kube, entry, kube.Nested(map[string]any{
			"$patch": "replace", "matchLabels": selector.MatchLabels, "matchExpressions": selector.MatchExpressions,
		}, "objectSelector"))
	}
	passBy := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: uncheckedLabel, Operator: metav1.LabelSelectorOpDoesNotExist}}}
	return whileFrozen(ctx, t, admissionEntries(t.Start),
		func(entry probe.Entry) error { return selects(entry, passBy) },
		func(entry probe.Entry) error { return selects(entry, entry.ObjectSelector) },
		func() error { return awaitVerdict(ctx, t, cases.Accepted, send) })
}

func awaitVerdict(ctx context.Context, t *Trial, wanted cases.Verdict, send func(context.Context) (cases.Outcome, error)) error {
	return t.Kube.Await(ctx, "the API server to follow the entries", t.Timeouts().Converge, func(ctx context.Context) error {
		outcome, err := send(ctx)
		if err == nil && outcome.Verdict != wanted {
			err = fmt.Errorf("the object should be %s; found %s", wanted, outcome)
		}
		return err
	})
}
