package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// statusTally counts the fields at the top of a status, once for each route.
type statusTally struct{ whole, all int }

func (s statusTally) String() string {
	if s.all == 0 {
		return ""
	}
	text := fmt.Sprintf(", as were %d of %d fields of their status", s.whole, s.all)
	if s.whole < s.all {
		text += "; the rest is unproven"
	}
	return text
}

// judgeStatus takes a status with every field through each other version. If that cannot be written, it takes each field alone.
func (r *trips) judgeStatus(ctx context.Context, specimen *explore.Specimen, routes []*explore.Kind) error {
	status := specimen.Kind.Schema.FullStatus()
	if len(status) == 0 {
		return nil
	}
	if err := r.unchecked.plant(ctx); err != nil {
		return err
	}
	for _, through := range routes {
		r.statuses.all += len(status)
		ended, err := r.tryStatus(ctx, specimen, status, through)
		if err != nil {
			return err
		}
		if ended || len(status) == 1 {
			continue
		}
		for _, field := range slices.Sorted(maps.Keys(status)) {
			if _, err := r.tryStatus(ctx, specimen, map[string]any{field: status[field]}, through); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryStatus reports whether the trip came to its end. A failed conversion is no finding, since no validator vouches for a generated status.
func (r *trips) tryStatus(ctx context.Context, specimen *explore.Specimen, status map[string]any, through *explore.Kind) (ended bool, err error) {
	var result trip
	c := specimen.Best().Case
	stored, err := whileStored(ctx, r.t, cases.Request{Case: c}, func() (err error) {
		result, err = r.writeStatusBack(ctx, c, status, specimen.Kind, through)
		return err
	})
	if err != nil {
		return false, err
	}
	result.note(stored)
	route := versionsOf(specimen.Kind, through)
	if stop := cmp.Or(result.failure, result.obstacle); stop != nil {
		r.t.Notef("the status %s of a %s could not be %s: %s", generate.Brief(status), specimen.Kind.Kind, route, stop)
		return false, nil
	}
	r.statuses.whole += len(status)
	for _, loss := range result.losses {
		mismatch := assert.Wanted(fmt.Sprintf("the status of a %s, %s, to be whole", specimen.Kind.Kind, route), "that %s", loss)
		r.found.add(specimen.Kind.Kind+" "+loss.Path.Field(), remedy.With(mismatch, "Give the status this field in each version, and convert it in both directions."))
	}
	return true, nil
}

// writeStatusBack reads the object as each write left it, since the operator may write its own status at any moment.
func (r *trips) writeStatusBack(ctx context.Context, c *cases.Case, status map[string]any, own, through *explore.Kind) (result trip, err error) {
	// send returns nil if the trip has ended.
	send := func(verb cases.Verb, kind *explore.Kind, status any, resourceVersion string) *unstructured.Unstructured {
		sent := c.With(generate.Path{"status"}.With(c.Object.DeepCopy().Object, status))
		sent.Object.SetGroupVersionKind(kind.GroupVersionKind)
		sent.Object.SetResourceVersion(resourceVersion)
		if slices.Contains(kind.Subresources, "status") {
			sent.Subresource = "status"
		}
		var answer cases.Answer
		answer, err = admitOne(ctx, r.t, cases.Request{Verb: verb, Case: sent, Unchecked: true})
		if err != nil || result.note(answer.Outcome) {
			return nil
		}
		return &unstructured.Unstructured{Object: answer.Object}
	}
	before := send(cases.WriteStatus, own, status, "")
	if before == nil {
		return result, err
	}
	// The way to storage and back may have lost something already.
	result.losses = generate.StatusLostInConversion(map[string]any{"status": status}, before.Object)
	other := send(cases.ReadPast, through, nil, before.GetResourceVersion())
	if other == nil {
		return result, err
	}
	// What the conversion keeps in an annotation comes from the stored object, so then nobody may have written since.
	unchangedSince := ""
	if !maps.Equal(other.GetAnnotations(), before.GetAnnotations()) {
		unchangedSince = before.GetResourceVersion()
	}
	written := send(cases.WriteStatus, through, other.Object["status"], unchangedSince)
	if written == nil {
		return result, err
	}
	after := send(cases.ReadPast, own, nil, written.GetResourceVersion())
	if after != nil {
		result.losses = append(result.losses, generate.StatusLostInConversion(before.Object, after.Object)...)
	}
	return result, err
}
