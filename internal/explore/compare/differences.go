package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
)

// Difference is one change, with the smallest object that shows it.
type Difference struct {
	Change report.Change
	// Case expects what the present release does.
	Case             *cases.Case
	Earlier, Present cases.Outcome
	// Fields are those that are mutated differently.
	Fields []generate.Difference
	// MeantBy is a case of the user's that expects this change, or nil.
	MeantBy *cases.Case

	sent  *cases.Case
	signs []sign
	// stuckOn has what can no longer be done to a stored object that is newly denied.
	stuckOn []string
}

var order = []report.Change{report.Stuck, report.NewlyDenied, report.MutatedDifferently, report.NewlyAccepted}

// confirmed is a suspect as the API server's answers have it.
type confirmed struct {
	*suspect
	finding
	was, now answer
}

// confirmedOf goes by the search's answer where the earlier release has not been asked again. Where
// it has, and that answer came the same way, it counts as one more call.
func (s *Suspects) confirmedOf(one *suspect) *confirmed {
	earlier := one.byEarlier
	if len(earlier) == 0 || !one.earlier.Unvalidated {
		earlier = append(slices.Clip(earlier), one.earlier)
	}
	return &confirmed{one, s.judge(one.probe, earlier, one.byPresent), earlier[0], one.byPresent[0]}
}

// Differences lists those that stand after ConfirmPresent, each once. They are proven only after ConfirmEarlier too.
func (s *Suspects) Differences() (differences []Difference) {
	all := lists.Map(s.all(), s.confirmedOf)
	slices.SortStableFunc(all, func(a, b *confirmed) int { return isPlainer(a.suspect, b.suspect) })
	meantBy := map[sign]*cases.Case{}
	for _, one := range all {
		for _, shown := range one.finding.meant(one.stated, one.was, one.now) {
			meantBy[shown] = cmp.Or(meantBy[shown], one.stated)
		}
	}
	told := map[sign]bool{}
	for _, one := range all {
		// What is meant and what is not are told apart, even where one object shows both.
		for _, isMeant := range []bool{false, true} {
			part := one.only(func(shown sign) bool { return !told[shown] && (meantBy[shown] != nil) == isMeant })
			if len(part.signs) == 0 {
				continue
			}
			for _, shown := range part.signs {
				told[shown] = true
			}
			difference := Difference{Change: part.signs[0].change, Earlier: one.was.whole(), Present: one.now.whole(), Fields: part.fields, MeantBy: meantBy[part.signs[0]], sent: one.Case, signs: part.signs}
			difference.Case = expectation(one.probe, difference)
			differences = append(differences, difference)
		}
	}
	slices.SortStableFunc(differences, func(a, b Difference) int { return slices.Index(order, a.Change) - slices.Index(order, b.Change) })
	return withStuckFolded(differences)
}

// withStuckFolded tells a rule once where it both denies an object and keeps a stored one from being changed.
func withStuckFolded(differences []Difference) []Difference {
	var folded []Difference
	for _, stuck := range differences {
		denial := sign{report.NewlyDenied, stuck.signs[0].kind, stuck.signs[0].cause}
		index := slices.IndexFunc(differences, func(other Difference) bool { return slices.Contains(other.signs, denial) })
		if stuck.Change != report.Stuck || len(stuck.signs) > 1 || index < 0 {
			continue
		}
		deed := "labelled"
		if stuck.sent.Deletes {
			deed = "deleted"
		}
		differences[index].stuckOn = append(differences[index].stuckOn, deed)
		folded = append(folded, stuck)
	}
	return slices.DeleteFunc(differences, func(d Difference) bool {
		return slices.ContainsFunc(folded, func(stuck Difference) bool { return stuck.Case == d.Case })
	})
}

func (f finding) only(isWanted func(sign) bool) (part finding) {
	for i, shown := range f.signs {
		if !isWanted(shown) {
			continue
		}
		part.signs = append(part.signs, shown)
		if f.fields != nil {
			part.fields = append(part.fields, f.fields[i])
		}
	}
	return part
}

// Describe gives the difference as a report has it.
func (d Difference) Describe() report.Difference {
	sent := d.sent
	described := report.Difference{
		Change: d.Change, Kind: sent.Object.GetKind(), APIVersion: sent.Object.GetAPIVersion(), Operation: string(sent.Operation()),
		Object: briefWithName(sent), Earlier: answerText(d.Earlier), Present: answerText(d.Present),
	}
	if sent.Base != nil && !sent.Deletes {
		described.Stored = briefWithName(sent.Base)
	}
	for _, field := range d.Fields {
		described.Fields = append(described.Fields, report.ChangedField{Field: field.Path.String(), Earlier: cases.AsYAML(steady(field.Was)), Present: cases.AsYAML(steady(field.Now))})
	}
	if len(d.stuckOn) > 0 {
		described.Stuck = "a stored one can no longer be " + strings.Join(d.stuckOn, " or ")
	}
	if d.MeantBy != nil {
		described.MeantBy = d.MeantBy.Position
	}
	return described
}

// briefWithName shows a name only if it is long, since only then may it be what matters.
func briefWithName(c *cases.Case) string {
	const usual = 30
	if name := c.Object.GetName(); len(name) > usual {
		return c.Brief() + " named " + name
	}
	return c.Brief()
}

func answerText(outcome cases.Outcome) string {
	if outcome.Verdict == cases.Accepted {
		return string(cases.Accepted)
	}
	return outcome.String()
}
