package check

import (
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Section is one paragraph about a check.
type Section struct{ Title, Text string }

// Explain is the text of both `hookproof explain` and docs/checks.md.
func (c *Check) Explain() []Section {
	sections := []Section{{"Holds when", c.Holds}, {"What it does", c.How}}
	steps := lists.Map(c.Steps, func(step Step) string { return step.Name })
	if len(steps) > 0 {
		sections = append(sections, Section{"Steps", strings.Join(steps, ", ")})
	}
	if c.Revision > 1 {
		sections = append(sections, Section{"Revision", strconv.Itoa(c.Revision)})
	}
	return append(sections, Section{"Why it matters", c.Why}, Section{"In the field", c.InTheField}, Section{"How to fix it", c.Remedy})
}
