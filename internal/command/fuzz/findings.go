package fuzz

import (
	"context"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/report/diagnostics"
	"github.com/hookproof/hookproof/pkg/report"
)

// finding is what a check has kept.
type finding struct {
	message string
	shownBy []*cases.Case
}

// report tells a finding, unless an earlier round has. Two are the same if they panic at the same line, or
// have the same cause and the same fields in their smallest objects.
func (j *judge) report(ctx context.Context, id string, f finding, isWaived bool) {
	wanted, found, _ := strings.Cut(strings.TrimPrefix(f.message, "wanted "), "; found ")
	key := cases.Outcome{Message: found}.Cause()
	// Several checks meet an object that cannot be converted, and by any of its fields.
	if !cases.Classify(found).ConversionFailed() {
		key += id + f.fields()
	}
	if len(j.told.add(key)) == 0 {
		return
	}
	// A panic that the handler survives is repeated, so that the last one in its log is this finding's.
	isPanic := strings.HasPrefix(found, string(cases.Panicked)) && len(f.shownBy) > 0
	if isPanic {
		_, _ = j.operator.Admit(ctx, cases.DryRuns(f.shownBy[0])...) // the check has just sent it several times
	}
	result := report.Check{ID: id, Status: report.Waived, Wanted: wanted, Found: found}
	place := j.host.Diagnose(id)
	if isPanic && place != "" && len(j.told.add(place)) == 0 {
		return
	}
	if place != "" && diagnostics.ShowsPanic(found) {
		result.Remedy = "The log has a panic at " + place + "."
	}
	if !isWaived {
		result.Status = report.Fail
		j.findings++
	}
	j.tell(result, j.host.Keep(id, f.message, f.shownBy))
}

// fields lists those of its objects, with their kinds and operations.
func (f finding) fields() string {
	var fields []string
	for _, shown := range f.shownBy {
		fields = append(fields, shown.Object.GetKind(), string(shown.Operation()))
		generate.Path{}.Walk(generate.Content(shown.Object.Object), func(path generate.Path, _ any) bool {
			fields = append(fields, path.Field())
			return true
		})
	}
	slices.Sort(fields)
	return strings.Join(slices.Compact(fields), " ")
}
