package checks

import (
	"context"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/assert"
)

var mutationKeepsFields = &check.Check{
	ID: "mutation-keeps-fields", Level: check.Recommended, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "No field that the user set is lost in mutation, the newest fields of built-in kinds included.",
	How:        "Compares each accepted variation with what came back. A changed value, a dropped zero value, and a field that a case lists under `hookproof/removes` are no loss. Nor is what the API server drops with the webhooks bypassed. A list of plain values, such as `args`, has lost an item if that is gone and the list's length has changed. It skips if a mutator changed no object.",
	Why:        "Nothing tells the user. The object is stored, and does less than its manifest says.",
	InTheField: "The mutator decodes into older Go types and writes the whole object back. Its patch replaces a list or a map where it should add to it.",
	Remedy:     "Patch only the fields that you mean to change, or name a removal that is meant in a case's annotation hookproof/removes.",
	Run: func(ctx context.Context, t *check.T) (message string, err error) {
		specimens, err := explored(ctx, t, mutatesOnCreate, errNoMutator)
		if err != nil {
			return "", err
		}
		losses := &losses{t: t, found: newFindings(t), unchecked: newBypass(t, specimens), cleared: map[string]bool{}}
		defer losses.unchecked.lift(ctx, &err)
		for _, specimen := range specimens {
			if err := losses.through(ctx, specimen); err != nil {
				return "", err
			}
		}
		if err := losses.found.first(); err != nil {
			return "", err
		}
		return check.Count(losses.accepted, "accepted object", "accepted objects") + " kept their fields", unlessMutatorsIdle(ctx, t)
	},
}

type losses struct {
	t         *check.T
	found     *findings
	unchecked *bypass
	// cleared has the losses that are not the mutator's doing. Another value at the same field may be.
	cleared  map[string]bool
	accepted int
}

func (l *losses) through(ctx context.Context, specimen *explore.Specimen) error {
	for _, trial := range slices.Concat(specimen.Valid, specimen.Variations) {
		if trial.Accepted() {
			l.accepted++
		}
		for _, loss := range trial.Lost {
			cause := specimen.Kind.Kind + " " + loss.Path.Field()
			if l.cleared[cause+generate.Brief(loss.Was)] || l.isExpected(specimen, loss.Path) || !l.found.isNew(cause) {
				continue
			}
			if err := l.judge(ctx, specimen, trial.Case, loss, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *losses) isExpected(specimen *explore.Specimen, lost generate.Path) bool {
	return slices.ContainsFunc(l.t.Facts().Cases, func(c *cases.Case) bool {
		covers := func(removed generate.Path) bool {
			return lost.IsFieldOf(removed) || removed.IsFieldOf(lost) && len(removed) == len(lost)+1
		}
		return c.Object.GroupVersionKind().GroupKind() == specimen.Kind.GroupKind() && slices.ContainsFunc(c.Removes, covers)
	})
}

func (l *losses) judge(ctx context.Context, specimen *explore.Specimen, c *cases.Case, loss generate.Difference, cause string) error {
	confirmed, isJudged, err := l.byMutator(ctx, specimen, c, loss.Path)
	if confirmed == nil {
		l.cleared[cause+generate.Brief(loss.Was)] = isJudged
		return err
	}
	loss = *confirmed
	smallest, err := shrink(specimen, c, loss.Path, shrinkTries, func(c *cases.Case) (bool, error) {
		again, _, err := l.byMutator(ctx, specimen, c, loss.Path)
		if again != nil {
			loss = *again
		}
		return again != nil, err
	})
	if err != nil {
		return err
	}
	if !strings.ContainsAny(loss.Path.String(), ", ") {
		smallest.Keeps = []generate.Path{loss.Path}
	}
	l.found.add(cause, assert.Wanted(brief(smallest)+" to keep its fields in mutation", "that %s", loss), smallest)
	return nil
}

// byMutator returns the loss at a field, unless the API server loses the same with no webhook. An object that is not accepted cannot be judged.
func (l *losses) byMutator(ctx context.Context, specimen *explore.Specimen, c *cases.Case, field generate.Path) (_ *generate.Difference, isJudged bool, _ error) {
	mutated, err := tryOne(ctx, l.t, c)
	if err != nil || mutated.Object == nil {
		return nil, false, err
	}
	lost := generate.Lost(c.Object.Object, mutated.Object)
	// Nothing else touches a custom object in the version that is stored.
	if specimen.Kind.Custom && specimen.Kind.Storage || generate.Find(lost, field) == nil {
		return generate.Find(lost, field), true, nil
	}
	alone, err := l.unchecked.try(ctx, c)
	if err != nil || alone.Object == nil {
		return nil, false, err
	}
	return generate.Find(generate.Beyond(lost, generate.Lost(c.Object.Object, alone.Object)), field), true, nil
}
