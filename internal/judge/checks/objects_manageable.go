package checks

import (
	"cmp"
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var objectsManageable = &check.Check{
	ID: "objects-manageable", Level: check.Required, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "An accepted object of each kind can be stored, labelled, applied again server-side, and deleted.",
	How:        "Does each for real, with a valid case or a generated object. A clear denial is the operator's policy, and is listed, as is a finalizer that waits. A panic, a failed call, a decoding error, or the API server's refusal of what the mutator made is a fault.",
	Why:        "An object that cannot be changed or deleted blocks its namespace, and every GitOps sync.",
	InTheField: "The handler decodes the new object on a deletion, which has none. A pod mutator adds its container again on each update.",
	Remedy:     "Read oldObject on a deletion, and have the mutator leave alone what it has changed already.",
	Skip:       func(facts check.Facts) string { return facts.CannotStore },
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
		all, err := t.Explorer().Specimens(ctx)
		if err != nil {
			return "", err
		}
		found := newFindings(t)
		if err := findSpoiledByMutator(ctx, t, all, found); err != nil {
			return "", err
		}
		specimens, noneErr := validSpecimens(t, all, func(s *explore.Specimen) bool { return s.Kind.Storable() }, "the entries are for no kind that hookproof stores")
		managed := 0
		for _, specimen := range specimens {
			steps := &objectSteps{t: t, specimen: specimen, found: found}
			if err := steps.take(ctx); err != nil {
				return "", err
			}
			if !steps.hindered {
				managed++
			}
		}
		if err := found.first(); err != nil || noneErr != nil {
			return "", cmp.Or(err, noneErr)
		}
		message = check.Count(managed, "kind", "kinds") + " stored, labelled, applied and deleted"
		if rest := len(specimens) - managed; rest > 0 {
			message += fmt.Sprintf("; for %d more a step was denied or left out, as the evidence says", rest)
		}
		return message, nil
	},
}

// findSpoiledByMutator looks at the kinds of which nothing was accepted, since the API server refused what the mutator made.
func findSpoiledByMutator(ctx context.Context, t *check.T, all []*explore.Specimen, found *findings) (err error) {
	unchecked := newBypass(t, all)
	defer unchecked.lift(ctx, &err)
	for _, specimen := range all {
		best := specimen.Best()
		mayBeSpoilt := best.Verdict == cases.Refused || best.Verdict == cases.Other && best.Broke()
		if !mutatesOnCreate(specimen) || !mayBeSpoilt {
			continue
		}
		alone, err := unchecked.try(ctx, best.Case)
		if err != nil {
			return err
		}
		if alone.Verdict == cases.Accepted {
			err := assert.Wanted(brief(best.Case)+", which is valid without the mutator, to be valid with it", "%s", best.Outcome)
			found.add(best.Cause(), remedy.With(err, "Have the mutator write only what the schema allows."), best.Case)
		}
	}
	return nil
}

// objectSteps takes one object from its creation to its deletion.
type objectSteps struct {
	t        *check.T
	specimen *explore.Specimen
	found    *findings
	// hindered is set once a step has not gone through.
	hindered bool
}

func (s *objectSteps) take(ctx context.Context) error {
	c := s.specimen.Best().Case
	labelled := c.Update(generate.Path{"metadata", "labels", objects.TouchedLabel}.With(c.Object.Object, "true"))
	deletion := c.Update(c.Object.Object)
	deletion.Deletes = true
	stored, err := whileStored(ctx, s.t, cases.Request{Case: c}, func() error {
		for _, step := range []struct {
			verb    cases.Verb
			done    string
			shownBy *cases.Case
		}{{cases.Label, "labelled", labelled}, {cases.Apply, "applied again", c}, {cases.Delete, "deleted", deletion}} {
			answer, err := admitOne(ctx, s.t, cases.Request{Verb: step.verb, Case: c})
			if err != nil {
				return err
			}
			s.judge(step.done, step.shownBy, answer.Outcome)
		}
		removed, err := admitOne(ctx, s.t, cases.Request{Verb: cases.Remove, Case: c})
		if removed.Message != "" {
			s.t.Notef("a finalizer waits, and hookproof took it off: %s", removed.Message)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.judge("stored", c, stored)
	return nil
}

func (s *objectSteps) judge(done string, shownBy *cases.Case, outcome cases.Outcome) {
	if outcome.Verdict == cases.Accepted {
		return
	}
	s.hindered = true
	mutators := s.specimen.Calls(admissionv1.Update, webhooks.Mutating)
	if done == "applied again" {
		mutators = s.specimen.Entries.OfType(webhooks.Mutating) // what was added on creation is met again
	}
	advice := outcome.Advice()
	switch {
	case outcome.Undecodable():
		advice = "Decode only what the request has, which for a deletion is oldObject."
	case outcome.Verdict == cases.Refused && len(mutators) > 0 && done != "deleted":
		advice = "Have the mutator change no immutable field on an update, and add nothing twice."
	case !outcome.Broke():
		s.t.Notef("an accepted %s could not be %s: %s", s.specimen.Kind, done, outcome)
		return
	}
	wanted := fmt.Sprintf("an accepted %s to be %s", s.specimen.Kind.Kind, done)
	if !leftToConversion(s.t, wanted, shownBy, outcome) {
		s.found.add(outcome.Cause(), remedy.With(assert.Wanted(wanted, "%s", outcome), advice), shownBy)
	}
}
