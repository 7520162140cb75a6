package checks

import (
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// leftToConversion reports whether an outcome is an object's failed conversion, which conversion-round-trips will report.
func leftToConversion(t *check.T, wanted string, c *cases.Case, outcome cases.Outcome) bool {
	willRun := t.Facts().CannotStore == ""
	return outcome.Unconvertible() && willRun && t.Refer("conversion-round-trips", check.Referral{Wanted: wanted, Case: c, Outcome: outcome})
}

// unconvertible takes the failed conversions that belong to a step. The step for deprecated versions comes last, and takes the rest.
func unconvertible(t *check.T, all []*explore.Specimen, deprecated bool) []check.Referral {
	return t.TakeReferrals(func(referral check.Referral) bool {
		return deprecated || slices.ContainsFunc(all, func(specimen *explore.Specimen) bool {
			return specimen.Kind.GroupVersionKind == referral.Case.Object.GroupVersionKind() && len(routesOf(specimen, all, false)) > 0
		})
	})
}

// addReferrals leaves out those whose cause is among the findings already.
func (f *findings) addReferrals(referrals []check.Referral) {
	for _, referral := range referrals {
		mismatch := assert.Wanted(referral.Wanted, "%s", referral.Outcome)
		f.add(referral.Outcome.Cause(), remedy.With(mismatch, referral.Outcome.Advice()), referral.Case)
	}
}
