package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// trips takes objects through other versions, for conversion-round-trips.
type trips struct {
	t         *check.T
	found     *findings
	unchecked *bypass
	whole     int
	statuses  statusTally
}

// trip is what became of an object on its way through one version.
type trip struct {
	losses []generate.Difference
	// isDenied is set if a validating entry denies what is left of the object, so that nobody could write it back unchecked as the trip did.
	isDenied bool
	// failure is a conversion that failed, and obstacle whatever else kept the trip from its end.
	failure, obstacle *cases.Outcome
}

// judge first asks whether the object reads back whole in its own version.
func (r *trips) judge(ctx context.Context, specimen *explore.Specimen, c *cases.Case, routes []*explore.Kind) error {
	if slices.ContainsFunc(routes, func(kind *explore.Kind) bool { return kind.Storage }) {
		routes = append([]*explore.Kind{specimen.Kind}, routes...)
	}
	for _, through := range routes {
		trip, err := r.take(ctx, specimen, c, through)
		switch {
		case err != nil:
			return err
		case trip.obstacle != nil:
			r.t.Notef("a %s could not be %s: %s", specimen.Kind.Kind, versionsOf(specimen.Kind, through), trip.obstacle)
		case trip.failure != nil:
			err = r.report(ctx, specimen, c, through, generate.Difference{}, trip)
		case len(trip.losses) == 0:
			r.whole++
		}
		for _, loss := range trip.losses {
			if err == nil {
				err = r.report(ctx, specimen, c, through, loss, trip)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// report takes a smaller object on the same trip, which also shows that the operator's own writes were not the cause.
func (r *trips) report(ctx context.Context, specimen *explore.Specimen, c *cases.Case, through *explore.Kind, loss generate.Difference, first trip) error {
	failure := first.failure
	cause := specimen.Kind.Kind + " " + loss.Path.Field()
	if failure != nil {
		cause = failure.Cause()
	}
	if !r.found.isNew(cause) {
		return nil
	}
	repeated := false
	shows := func(c *cases.Case) (bool, error) {
		trip, err := r.take(ctx, specimen, c, through)
		// The smallest object must show the loss to somebody who tries it with kubectl.
		if trip.isDenied && !first.isDenied {
			return false, err
		}
		again := generate.Find(trip.losses, loss.Path)
		if again != nil {
			loss = *again
		}
		holds := again != nil || failure != nil && trip.failure != nil && trip.failure.Cause() == cause
		repeated = repeated || holds
		return holds, err
	}
	smallest, err := shrink(specimen, c, loss.Path, shrinkTries/6, shows)
	if err == nil && !repeated {
		_, err = shows(c)
	}
	if err != nil || !repeated {
		return err
	}
	wanted := fmt.Sprintf("%s, %s, to be whole", brief(smallest), versionsOf(specimen.Kind, through))
	switch {
	case failure != nil:
		r.found.add(cause, remedy.With(assert.Wanted(wanted, "%s", failure), failure.Advice()), smallest)
	case !specimen.Kind.Converted:
		advice := "Give the versions one schema or a conversion webhook, since each drops the fields that its schema lacks while the CRD's conversion strategy is None."
		r.found.add(cause, remedy.With(assert.Wanted(wanted, "that %s", loss), advice), smallest)
	case first.isDenied:
		r.found.add(cause, assert.Wanted(wanted, "that %s; a validating entry denies what is left, so the object cannot be written in that version", loss), smallest)
	default:
		r.found.add(cause, assert.Wanted(wanted, "that %s", loss), smallest)
	}
	return nil
}

// take goes past the admission webhooks wherever it can, so that only the conversion is judged. What
// it stores has passed them, since the operator will act on it.
func (r *trips) take(ctx context.Context, specimen *explore.Specimen, c *cases.Case, through *explore.Kind) (result trip, err error) {
	if through == specimen.Kind {
		// A dry run is converted for storage and back.
		alone, err := r.unchecked.try(ctx, c)
		if !result.note(alone) && alone.Object != nil {
			result.losses = generate.LostInConversion(c.Object.Object, alone.Object)
		}
		return result, err
	}
	if err := r.unchecked.plant(ctx); err != nil {
		return result, err
	}
	stored, err := whileStored(ctx, r.t, cases.Request{Case: c}, func() (err error) {
		// The operator may write to a new object a few times.
		const attempts = 8
		for range attempts {
			result, err = r.writeBack(ctx, c, through)
			if err != nil || result.obstacle == nil || !strings.Contains(result.obstacle.Message, "the object has been modified") {
				break
			}
		}
		return err
	})
	if err == nil && stored.Verdict != cases.Accepted {
		result.note(stored)
	}
	return result, err
}

// note reports whether an outcome ends the trip.
func (t *trip) note(outcome cases.Outcome) bool {
	switch {
	case outcome.Verdict == cases.Accepted:
		return false
	case outcome.Verdict == cases.CallFailed && outcome.Webhook == "":
		t.failure = &outcome
	default:
		t.obstacle = &outcome
	}
	return true
}

func (r *trips) writeBack(ctx context.Context, c *cases.Case, through *explore.Kind) (result trip, err error) {
	// send returns nil if the trip has ended.
	send := func(verb cases.Verb, object map[string]any) *unstructured.Unstructured {
		var answer cases.Answer
		answer, err = admitOne(ctx, r.t, cases.Request{Verb: verb, Case: c.With(object), Unchecked: true})
		if err != nil || result.note(answer.Outcome) {
			return nil
		}
		return &unstructured.Unstructured{Object: answer.Object}
	}
	before := send(cases.Read, c.Object.Object)
	if before == nil {
		return result, err
	}
	other := send(cases.Read, generate.Path{"apiVersion"}.With(c.Object.Object, through.GroupVersion().String()))
	if other == nil {
		return result, err
	}
	// With the first reading's version, so that it fails if anybody has written since.
	other.SetResourceVersion(before.GetResourceVersion())
	written := send(cases.Replace, generate.Path{"metadata", "labels", objects.TouchedLabel}.With(other.Object, "true"))
	if written == nil {
		return result, err
	}
	after := send(cases.Read, c.Object.Object)
	if after == nil {
		return result, err
	}
	if after.GetGeneration() != written.GetGeneration() {
		result.obstacle = &cases.Outcome{Verdict: cases.Other, Message: "the operator changed its spec meanwhile"}
		return result, nil
	}
	if after.GetResourceVersion() != written.GetResourceVersion() {
		before.SetLabels(nil) // the operator may have changed those
		before.SetAnnotations(nil)
	}
	result.losses = generate.LostInConversion(before.Object, after.Object)
	if len(result.losses) == 0 {
		return result, nil
	}
	checked, err := admitOne(ctx, r.t, cases.Request{Verb: cases.Replace, Case: c.With(written.Object)})
	result.isDenied = checked.Verdict == cases.Denied
	return result, err
}
