package checks

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// maxConverted bounds the denied objects that are stored to be converted, for one pair of versions.
const maxConverted = 10

// inOtherVersions tries the versions for which the denying entry is not called.
func (a *bypassAttempts) inOtherVersions(ctx context.Context, specimen *explore.Specimen, denied []explore.Denial) error {
	for _, other := range a.t.Explorer().Explored().Specimens {
		if other.Kind == specimen.Kind || other.Kind.GroupKind() != specimen.Kind.GroupKind() || other.Namespace.Name != specimen.Namespace.Name {
			continue
		}
		validators := other.Calls(admissionv1.Create, webhooks.Validating)
		tried := 0
		for _, denial := range denied {
			cause, advice := "version "+other.Kind.String()+denial.Cause(), "Run this rule in the handler of every version."
			if len(validators) == 0 {
				cause, advice = "version "+other.Kind.String(), "Set the entry's matchPolicy to Equivalent, or name every served version in its rule."
			}
			if validators.HasName(denial.Webhook) || other.Kind.Converted && tried == maxConverted || !a.found.isNew(cause) {
				continue
			}
			tried++
			c, err := a.convert(ctx, denial, other.Kind)
			if err != nil {
				return err
			} else if c == nil {
				continue
			}
			outcome, err := tryOne(ctx, a.t, c)
			if err != nil {
				return err
			}
			a.versions++
			if outcome.Verdict == cases.Accepted && keepsDeniedField(denial, c, outcome) {
				a.report(denial, cause, fmt.Sprintf("%s in %s", brief(c), other.Kind.Version), advice, c)
			}
		}
	}
	return nil
}

// keepsDeniedField is false where a mutator of that version has put the object right.
func keepsDeniedField(denial explore.Denial, c *cases.Case, outcome cases.Outcome) bool {
	if outcome.Object == nil {
		return true
	}
	// Of a user's case it is not known which field is at fault, so any changed value counts.
	isUnknown := len(denial.Edit.Path) == 0
	return !slices.ContainsFunc(generate.Changes(c.Object.Object, outcome.Object), func(change generate.Difference) bool {
		return isUnknown && change.Was != nil || !isUnknown && change.Path.Touches(denial.Edit.Path)
	})
}

// convert returns a denied object in another version, or nil if that cannot be had. Only a stored
// object can be converted, and it counts only if it is still denied once it is converted back.
func (a *bypassAttempts) convert(ctx context.Context, denial explore.Denial, to *explore.Kind) (converted *cases.Case, err error) {
	relabelled := denial.Case.With(generate.Path{"apiVersion"}.With(denial.Case.Object.Object, to.GroupVersion().String()))
	if !to.Converted {
		return relabelled, nil
	}
	if a.t.Facts().CannotStore != "" || denial.IsLarge() {
		return nil, nil
	}
	if err := a.unchecked.plant(ctx); err != nil {
		return nil, err
	}
	_, err = whileStored(ctx, a.t, cases.Request{Case: denial.Case, Unchecked: true}, func() error {
		read, err := admitOne(ctx, a.t, cases.Request{Verb: cases.Read, Case: relabelled})
		if read.Object != nil {
			converted = relabelled.With(generate.Recreatable(read.Object))
		}
		return err
	})
	if err != nil || converted == nil {
		return nil, err
	}
	var back *explore.Trial
	_, err = whileStored(ctx, a.t, cases.Request{Case: converted, Unchecked: true}, func() error {
		read, err := admitOne(ctx, a.t, cases.Request{Verb: cases.Read, Case: denial.Case})
		if read.Object != nil {
			back = &explore.Trial{Case: denial.Case.With(generate.Recreatable(read.Object))}
		}
		return err
	})
	if err != nil || back == nil {
		return nil, err
	}
	again, err := a.stillDenied(ctx, denial.Specimen, []*explore.Trial{back})
	if len(again) == 0 || again[0].Cause() != denial.Cause() {
		return nil, err
	}
	return converted, err
}
