package explore

import (
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
)

// Describe gives the survey as a report has it.
func (s *Survey) Describe(seed int64) *report.Generated {
	described := &report.Generated{Seed: seed, Budget: s.Budget, Sent: s.Sent, Seconds: stopwatch.Seconds(s.Took), CutShort: s.CutShort, OutOfTime: s.OutOfTime, Direct: s.Direct, Entries: s.entries()}
	described.Kinds = lists.Map(s.Specimens, (*Specimen).describe)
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
