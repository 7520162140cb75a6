package explore

import (
	"slices"

	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
)

// Describe gives the survey as a report has it.
func (s *Survey) Describe(seed int64) *report.Generated {
	described := &report.Generated{Seed: seed, Budget: s.Budget, Sent: s.Sent, Seconds: stopwatch.Seconds(s.Took), CutShort: s.CutShort, OutOfTime: s.OutOfTime}
	for _, specimen := range s.Specimens {
		described.Kinds = append(described.Kinds, specimen.describe())
	}
	return described
}

func (s *Specimen) describe() report.GeneratedKind {
	described := report.GeneratedKind{Kind: s.Kind.String(), Start: report.FromSchema, Sent: len(s.Variations)}
	if s.FromCases {
		described.Start = report.FromCases
	}
	if len(s.Valid) == 0 {
		described.Start, described.Obstacle = report.NoStart, s.Nearest.Outcome.String()
	}
	// A field counts as reached once it was in an object that the schema let through.
	reached := map[string]bool{}
	for _, trial := range slices.Concat(s.Valid, s.Variations) {
		if trial.Verdict == cases.Refused || trial.Verdict == cases.Other {
			continue
		}
		generate.Path{}.Walk(trial.Case.Object.Object, func(path generate.Path, _ any) bool {
			reached[path.Field()] = true
			return trial.Parent == nil || path.Within(trial.Edit.Path) || trial.Edit.Path.Within(path)
		})
	}
	for _, field := range s.Kind.Schema.Fields() {
		described.Fields++
		if reached[field] {
			described.FieldsReached++
		}
	}
	for _, trial := range s.Variations {
		switch {
		case trial.Accepted():
			described.Accepted++
		case trial.Verdict == cases.Denied:
			described.Denied++
		case !trial.Broke():
			described.Refused++
		}
	}
	return described
}
