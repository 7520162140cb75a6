package checks

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

var conversionRoundTrips = &check.Check{
	ID: "conversion-round-trips", Level: check.Required, Effect: check.Probes, Revision: 2, Needs: working,
	Holds:      "An object written in each served version reads back whole, also after it was read and written back through each other version.",
	How:        "Packs the accepted variations into a few objects. It stores each, reads it in another version, writes that back, and reads it again. It does the same with a status that has every field, through the status subresource. A dropped zero value, an added default or annotation, a normalised spelling, and a value that moves to a new field beside its own are no loss, but a text such as 1.10 must not become 1.1. Loss through a deprecated version only warns. An object that an earlier check could not get converted is reported here.",
	Why:        "Any client on another version rewrites the whole object, even to add a label, and whatever that version cannot carry is gone.",
	InTheField: "A field is added to one version, and not to the conversion. The CRD's versions differ, and its conversion strategy is still None.",
	Remedy:     "Convert the field in both directions, and keep it in an annotation where a version has no place for it.",
	Skip:       func(facts check.Facts) string { return facts.CannotStore },
	Steps: []check.Step{
		{Name: "current", Run: roundTrips(false, "no kind has two served versions that are not deprecated")},
		{Name: "deprecated", Recommended: true, Run: roundTrips(true, "no kind has a deprecated version beside another")},
	},
}

// maxStored bounds the samples, and the variations with another choice of a value, that are stored for one version.
const maxStored = 12

func roundTrips(deprecated bool, noPair check.Skipped) check.Body {
	return func(ctx context.Context, t *check.T) (message string, err error) {
		all, err := t.Explorer().Specimens(ctx)
		if err != nil {
			return "", err
		}
		specimens, err := explored(ctx, t, func(s *explore.Specimen) bool { return len(routesOf(s, all, deprecated)) > 0 }, noPair)
		found, referrals := newFindings(t), unconvertible(t, all, deprecated)
		if err != nil && len(referrals) > 0 {
			found.addReferrals(referrals)
			return "", found.first()
		}
		if deprecated && errors.Is(err, errNoSpecimen) {
			return "", check.Skipped("no object of a kind with a deprecated version was accepted")
		}
		if err != nil {
			return "", err
		}
		trips := &trips{t: t, found: found, unchecked: newBypass(t, specimens)}
		defer trips.unchecked.lift(ctx, &err)
		for _, specimen := range specimens {
			objects, err := objectsToConvert(ctx, t, specimen)
			if err != nil {
				return "", err
			}
			routes := routesOf(specimen, all, deprecated)
			// With no webhook and the same schema nothing can be lost, which the fullest object is enough to show.
			differs := func(other *explore.Kind) bool { return !reflect.DeepEqual(other.Schema, specimen.Kind.Schema) }
			if !specimen.Kind.Converted && !slices.ContainsFunc(routes, differs) {
				objects = objects[:1]
			}
			if err := trips.judgeStatus(ctx, specimen, routes); err != nil {
				return "", err
			}
			for _, c := range objects {
				if err := trips.judge(ctx, specimen, c, routes); err != nil {
					return "", err
				}
			}
		}
		found.addReferrals(referrals)
		switch err := found.first(); {
		case err != nil:
			return "", err
		case trips.whole == 0:
			return "", check.NotRun("no object could be stored and written back; the evidence says why")
		}
		return check.Count(trips.whole, "round trip", "round trips") + " left their objects whole" + trips.statuses.String(), nil
	}
}

// routesOf lists the other versions of a kind, among those whose pair with it is deprecated or is not.
func routesOf(specimen *explore.Specimen, all []*explore.Specimen, deprecated bool) (routes []*explore.Kind) {
	own := specimen.Kind
	for _, other := range all {
		isSibling := own.Custom && other.Kind != own && other.Kind.GroupKind() == own.GroupKind()
		if isSibling && !slices.Contains(routes, other.Kind) && deprecated == (own.Deprecated || other.Kind.Deprecated) {
			routes = append(routes, other.Kind)
		}
	}
	return routes
}

// objectsToConvert also has each ordinary variation that did not come back whole from its dry run, which is converted too.
func objectsToConvert(ctx context.Context, t *check.T, specimen *explore.Specimen) ([]*cases.Case, error) {
	objects, err := specimen.Fullest(ctx, t)
	var altered, choices []*cases.Case
	fields := map[string]bool{}
	for _, trial := range specimen.Variations {
		switch {
		case trial.Unconvertible() && trial.Ordinary() && !fields[trial.Cause()]:
			fields[trial.Cause()] = true
			altered = append(altered, trial.Case)
		case !trial.Accepted() || !trial.Ordinary():
		case len(trial.Altered) > 0 && !specimen.Kind.Storage && !fields[trial.Altered[0].Path.Field()]:
			fields[trial.Altered[0].Path.Field()] = true
			altered = append(altered, trial.Case)
		case trial.Edit.Change == generate.Chooses && trial.Edit.Value != false:
			choices = append(choices, trial.Case)
		}
	}
	for _, more := range [][]*cases.Case{explore.CasesOf(specimen.Valid), altered, choices} {
		objects = append(objects, more[:min(len(more), maxStored)]...)
	}
	return objects, err
}

func versionsOf(from, through *explore.Kind) string {
	if from == through {
		return fmt.Sprintf("written and read in %s", from.Version)
	}
	return fmt.Sprintf("written in %s, and read and written back in %s", from.Version, through.Version)
}
