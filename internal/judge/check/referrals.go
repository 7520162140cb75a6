package check

import (
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
)

// Referral is a fault that one check has met, and that a later check reports, since it belongs there.
type Referral struct {
	// Wanted is what the check that met it was after.
	Wanted  string
	Case    *cases.Case
	Outcome cases.Outcome
}

// Refer leaves a fault to a later check, and notes that once for each cause. It returns false if that
// check is not part of the run, and then the caller must report the fault.
func (t *T) Refer(id string, referral Referral) bool {
	if !t.Wanted(id) {
		return false
	}
	if t.executor.referrals == nil {
		t.executor.referrals = map[string][]Referral{}
	}
	cause := referral.Outcome.Cause()
	if !slices.Contains(t.referred, cause) {
		t.referred = append(t.referred, cause)
		t.executor.referrals[id] = append(t.executor.referrals[id], referral)
		t.Notef("%s reports this: %s", id, referral.Outcome)
	}
	return true
}

// TakeReferrals returns those for this check that a step wants. No later step gets them again.
func (t *T) TakeReferrals(wanted func(Referral) bool) []Referral {
	waiting := t.executor.referrals[t.check.ID]
	taken := lists.Where(waiting, wanted)
	if len(taken) > 0 {
		t.executor.referrals[t.check.ID] = slices.DeleteFunc(waiting, wanted)
	}
	return taken
}
