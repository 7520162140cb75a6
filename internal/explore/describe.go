package explore

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// Describe gives the survey as a report has it.
func (s *Survey) Describe(seed int64) *report.Generated {
	described := &report.Generated{Seed: seed, Budget: s.Budget, Sent: s.Sent, Seconds: stopwatch.Seconds(s.Took), CutShort: s.CutShort, OutOfTime: s.OutOfTime, Direct: s.Direct, Entries: s.entries()}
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
	s.describeFields(&described)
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

func (s *Specimen) describeFields(described *report.GeneratedKind) {
	reach := s.reach()
	// listed is the last field that was not reached. Those below it come next, and need no mention.
	var listed generate.Path
	for _, field := range s.Kind.Schema.Fields() {
		isOwn, isReached := s.Kind.Schema.IsOwn(field), reach.has(field)
		described.Fields++
		if isOwn {
			described.OwnFields++
		}
		switch {
		case isReached && isOwn:
			described.FieldsReached++
			described.OwnFieldsReached++
		case isReached:
			described.FieldsReached++
		case listed != nil && field.Within(listed):
		case isOwn:
			listed, described.NotReached = field, append(described.NotReached, field.Field())
		default:
			listed, described.EmbeddedNotReached = field, append(described.EmbeddedNotReached, field.Field())
		}
	}
}

// entries counts, for each entry that a creation reaches, the variations that it changed and denied.
func (s *Survey) entries() (entries []report.GeneratedEntry) {
	changed, denied := map[string]int{}, map[string]int{}
	var names []string
	for _, specimen := range s.Specimens {
		for _, entry := range specimen.Calls(admissionv1.Create, webhooks.Mutating, webhooks.Validating) {
			names = append(names, entry.Name)
		}
		for _, trial := range specimen.Variations {
			for _, name := range trial.ChangedBy {
				changed[name]++
			}
			if trial.Verdict == cases.Denied {
				denied[trial.Webhook]++
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		entries = append(entries, report.GeneratedEntry{Name: name, Changed: changed[name], Denied: denied[name]})
	}
	return entries
}
