package compare

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// These bound the fields of one kind whose limits are looked for, on a direct line and through the API server.
const (
	maxGauges     = 250
	maxSlowGauges = 60
)

// reading is one size of a field, and whether the release accepts it.
type reading struct {
	gauge      *generate.Gauge
	specimen   *explore.Specimen
	size       int64
	isAccepted bool
}

func (r *reading) probe() *probe {
	c := r.specimen.Place(r.gauge.At(r.size))
	return &probe{Case: c, specimen: r.specimen, around: r.gauge.Path}
}

// bracket has two sizes of a field that get different verdicts.
type bracket struct{ low, high *reading }

// findLimits returns, for each field with a size, its extremes and the two sizes at which the release changes its verdict.
// A limit that has moved is then crossed by one of them, whichever way it went.
func findLimits(ctx context.Context, release *Release) (found []*probe, err error) {
	var marks []*reading
	for _, specimen := range release.specimens {
		for _, gauge := range gaugesOf(specimen) {
			own := lists.Map(gauge.Marks, func(size int64) *reading { return &reading{gauge: gauge, specimen: specimen, size: size} })
			marks, found = append(marks, own...), append(found, own[0].probe(), own[len(own)-1].probe())
		}
	}
	if err := read(ctx, release, marks); err != nil {
		return nil, err
	}
	var brackets []*bracket
	for i := 1; i < len(marks); i++ {
		if low, high := marks[i-1], marks[i]; low.gauge == high.gauge && low.isAccepted != high.isAccepted {
			brackets = append(brackets, &bracket{low, high})
		}
	}
	if err := narrow(ctx, release, brackets); err != nil {
		return nil, err
	}
	for _, limit := range brackets {
		found = append(found, limit.low.probe(), limit.high.probe())
	}
	return found, nil
}

// narrow halves all brackets side by side, until the sizes of each are neighbours.
func narrow(ctx context.Context, release *Release, brackets []*bracket) error {
	for {
		brackets = lists.Where(brackets, func(b *bracket) bool { return b.high.size-b.low.size > 1 })
		if len(brackets) == 0 {
			return nil
		}
		middles := lists.Map(brackets, func(b *bracket) *reading {
			return &reading{gauge: b.low.gauge, specimen: b.low.specimen, size: b.low.size + (b.high.size-b.low.size)/2}
		})
		if err := read(ctx, release, middles); err != nil {
			return err
		}
		for i, middle := range middles {
			if middle.isAccepted == brackets[i].low.isAccepted {
				brackets[i].low = middle
			} else {
				brackets[i].high = middle
			}
		}
	}
}

func read(ctx context.Context, release *Release, readings []*reading) error {
	return release.search(ctx, casesOf(lists.Map(readings, (*reading).probe)), func(i int, outcome cases.Outcome) {
		readings[i].isAccepted = outcome.Verdict == cases.Accepted
	})
}

// gaugesOf measures each field once in an accepted object. It does so again in each object that is
// denied for a new cause, since many limits hold only beside another field.
func gaugesOf(specimen *explore.Specimen) []*generate.Gauge {
	schema := specimen.Kind.Schema
	var gauges []*generate.Gauge
	measured := map[string]bool{}
	measure := func(trial *explore.Trial, below generate.Path, context string) {
		visit := func(path generate.Path, _ any) bool {
			key := schema.FieldAt(path) + context
			if gauge := generate.GaugeOf(schema, trial.Case.Object.Object, path); gauge != nil && !measured[key] {
				measured[key] = true
				gauges = append(gauges, gauge)
			}
			return !schema.IsDeeplyEmbedded(path)
		}
		if len(below) == 0 || visit(below, nil) {
			below.Walk(trial.Case.Object.Object, visit)
		}
	}
	limit := maxSlowGauges
	causes := map[string]bool{}
	for _, trial := range slices.Concat(specimen.Valid, specimen.Variations) {
		if trial.Direct {
			limit = maxGauges
		}
		switch {
		case trial.IsExtra, schema.IsDeeplyEmbedded(trial.Edit.Path):
		case trial.Parent == nil:
			measure(trial, nil, "")
		case trial.Accepted():
			measure(trial, trial.Edit.Path, "")
		case trial.Verdict == cases.Denied && trial.Parent.Accepted() && !causes[trial.Cause()]:
			causes[trial.Cause()] = true
			for edited := trial; edited.Parent != nil; edited = edited.Parent {
				measure(trial, edited.Edit.Path, trial.Cause())
			}
		}
	}
	// The operator's own fields are the likeliest to have limits.
	isOwn := func(gauge *generate.Gauge) bool { return schema.IsOwn(gauge.Path) || gauge.Path[0] == "metadata" }
	gauges = slices.Concat(lists.Where(gauges, isOwn), slices.DeleteFunc(gauges, isOwn))
	return gauges[:min(len(gauges), limit)]
}
