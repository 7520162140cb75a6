package suite

import (
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/model/cases"
)

// keep writes the cases of a check's finding, and returns the name of the file, or nothing.
func (r *Run) keep(id, comment string, list []*cases.Case) string {
	r.kept[id]++
	return r.writeCases(fmt.Sprintf("%s-%d", id, r.kept[id]), comment, list)
}

func (r *Run) writeCases(name, comment string, list []*cases.Case) string {
	r.learnSecrets()
	file, err := r.output.writeCases(name, comment, list)
	if err != nil {
		r.note("the generated cases could not be written: " + err.Error())
		return ""
	}
	return file
}

// noteGenerated records how far the variations got, and writes those that were denied as cases.
func (r *Run) noteGenerated() {
	survey := r.operator.Explorer().Explored()
	// Another shard may have sent variations only to find an invalid object.
	isOthers := r.plan.isPart && !slices.Contains(r.executor.Planned, "survives-variations")
	if survey == nil || isOthers {
		return
	}
	for _, sentence := range r.operator.Explorer().WhyIndirect() {
		r.note(sentence)
	}
	r.report.Generated = survey.Describe(r.plan.Scenario.Generate.Seed)
	if denials := survey.Cases(); len(denials) > 0 {
		r.report.Generated.Denials = r.writeCases("denials",
			"Each of these is denied today, by a rule of its own. Once they are among your cases, a rule that goes missing fails rejects-invalid.", denials)
	}
}
