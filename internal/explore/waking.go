package explore

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// maxRounds bounds how often all edits are made again.
const maxRounds = 3

// waking notices an object that makes a mutator do what it did not do for the first valid one.
type waking struct {
	hasMutator bool
	// acted names the entries that have changed an object, and usual the fields that have come back changed.
	acted, usual []string
	rounds       int
}

func newWaking(target Target, first *Trial) *waking {
	return &waking{
		hasMutator: len(target.Calls(admissionv1.Create, webhooks.Mutating)) > 0,
		acted:      slices.Clone(first.ChangedBy), usual: first.changedFields(),
	}
}

// note takes an accepted object and its changed fields. If it woke a mutator, the branch is that of the round to begin from it.
func (w *waking) note(trial *Trial, changed []string) (round branch, wakes bool) {
	if !w.hasMutator || w.rounds == maxRounds {
		return branch{}, false
	}
	isNewEntry := func(name string) bool { return !slices.Contains(w.acted, name) }
	isNewField := func(field string) bool {
		return !slices.ContainsFunc(w.usual, func(usual string) bool { return strings.HasPrefix(field, usual) })
	}
	// An added field brings the API server's defaults with it. A key brings none, so a new change is the mutator's.
	byKey := trial.hasOnlyKeys() && slices.ContainsFunc(changed, isNewField)
	if !byKey && !slices.ContainsFunc(trial.ChangedBy, isNewEntry) {
		return branch{}, false
	}
	w.acted, w.usual = append(w.acted, trial.ChangedBy...), append(w.usual, changed...)
	w.rounds++
	// A defaulter that another field woke mostly treats the rest as before.
	return branch{round: w.rounds, isLate: !byKey}, true
}

// hasOnlyKeys reports whether it is a valid object with some of the operator's labels or annotations, and no other edit.
func (t *Trial) hasOnlyKeys() bool {
	return t.Parent != nil && len(t.tags)-len(t.root().tags) == t.depth()
}
