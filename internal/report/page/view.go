// Package page presents the gate's decision and its reports, as HTML and as Markdown.
package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// view is the decision, arranged for a reader.
type view struct {
	*gate.Decision
	Columns   []*column
	Scenarios []group
	Rows      []row
	Findings  []*finding
}

// column is a cell of the matrix. One that is missing has no report.
type column struct {
	*gate.Cell
	Anchor string
	// Gaps are the checks and steps that were skipped or did not run.
	Gaps []gap
}

type gap struct {
	report.Check
	Anchor string
	// Back is the anchor of its check's mark in the grid.
	Back string
}

// group is so many columns of one scenario.
type group struct {
	Name string
	Span int
}

type row struct {
	Check string
	Marks []mark
}

// mark is a status in the grid. Its sign and its word carry it, so that colour need not.
type mark struct {
	Status report.Status
	Anchor string // of its finding or its reason, if it has one
}

// backFrom is the anchor of the mark that leads to another.
func backFrom(anchor string) string { return "at-" + anchor }

const (
	absent  report.Status = "absent" // not in this cell's profile
	missing report.Status = "missing"
	partly  report.Status = "partly" // passed, with some steps skipped
)

var signs = map[report.Status]string{
	report.Pass: "✓", report.Fail: "✕", report.Warn: "!", report.Waived: "W", report.Skip: "–", report.Error: "?", report.NotRun: "○", missing: "∅", partly: "◐", absent: "·",
}

func sign(status report.Status) string { return cmp.Or(signs[status], "?") }

// finding is a check that needs explaining.
type finding struct {
	report.Check
	Column *column
	Anchor string
}

// Context is what the message says beyond wanted and found.
func (f *finding) Context() string { return render.Context(f.Check) }

// From the most urgent down.
var explained = []report.Status{report.Fail, report.Error, report.Warn, report.Waived}

func arrange(decision *gate.Decision) *view {
	v := &view{Decision: decision}
	for i, cell := range decision.Cells {
		v.Columns = append(v.Columns, &column{Cell: cell, Anchor: fmt.Sprint("run-", i)})
	}
	for _, cell := range decision.Missing() {
		v.Columns = append(v.Columns, &column{Cell: &gate.Cell{Scenario: cell[0], Kubernetes: cell[1]}})
	}
	slices.SortStableFunc(v.Columns, func(a, b *column) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Kubernetes, b.Kubernetes))
	})
	marks := map[string]map[*column]mark{}
	for _, c := range v.Columns {
		if last := len(v.Scenarios) - 1; last >= 0 && v.Scenarios[last].Name == c.Scenario {
			v.Scenarios[last].Span++
		} else {
			v.Scenarios = append(v.Scenarios, group{c.Scenario, 1})
		}
		for i := 0; c.Report != nil && i < len(c.Report.Checks); i++ {
			check := c.Report.Checks[i]
			if marks[check.ID] == nil {
				marks[check.ID] = map[*column]mark{}
			}
			marks[check.ID][c] = v.markOf(check, c)
		}
	}
	// In the order of the profile. One that this hookproof does not know has its line among the reasons.
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(marks)), func(id string) bool { return !checks.IsOwn(id) })
	for _, id := range append(checks.IDs(), own...) {
		if marks[id] == nil {
			continue
		}
		line := row{Check: id}
		for _, c := range v.Columns {
			if c.Report == nil {
				line.Marks = append(line.Marks, mark{Status: missing})
			} else {
				line.Marks = append(line.Marks, cmp.Or(marks[id][c], mark{Status: absent}))
			}
		}
		v.Rows = append(v.Rows, line)
	}
	slices.SortStableFunc(v.Findings, func(a, b *finding) int { return slices.Index(explained, a.Status) - slices.Index(explained, b.Status) })
	return v
}

func (v *view) markOf(check report.Check, c *column) mark {
	anchor := ""
	if slices.Contains(explained, check.Status) {
		anchor = fmt.Sprint("finding-", len(v.Findings))
		v.Findings = append(v.Findings, &finding{Check: check, Column: c, Anchor: anchor})
	}
	anchor = c.noteGaps(check, anchor)
	if check.Status == report.Pass && anchor != "" {
		return mark{partly, anchor}
	}
	return mark{cmp.Or(check.Status, report.Error), anchor}
}

// noteGaps returns where the check's mark leads: to the anchor of its finding, or else to its first gap, if it has either.
func (c *column) noteGaps(check report.Check, anchor string) string {
	isGap := func(result report.Check) bool { return result.Status == report.Skip || result.Status == report.NotRun }
	parts := []report.Check{check}
	if !isGap(check) {
		parts = gate.PartsOf(check)
	}
	for _, part := range lists.Where(parts, isGap) {
		own := fmt.Sprint(c.Anchor, "-gap-", len(c.Gaps))
		anchor = cmp.Or(anchor, own)
		c.Gaps = append(c.Gaps, gap{Check: part, Anchor: own, Back: backFrom(anchor)})
	}
	return anchor
}

// Changes lists once each difference from the earlier release that some run has found.
func (v *view) Changes() (changes []report.Difference) {
	for _, cell := range v.Cells {
		for _, found := range lists.Gather(cell.Report.Checks, func(check report.Check) []report.Difference { return check.Differences }) {
			if !slices.ContainsFunc(changes, func(known report.Difference) bool { return known.Summary() == found.Summary() }) {
				changes = append(changes, found)
			}
		}
	}
	return changes
}

// remark is one of the gate's reasons or caveats, with the anchor of what it is about, if the page has that.
type remark struct {
	gate.Reason
	Anchor, Target string
}

// Remarks links each to the finding or the skip that it names, or else to its run.
func (v *view) Remarks(prefix string, reasons []gate.Reason) (remarks []remark) {
	for i, reason := range reasons {
		next := remark{Reason: reason, Anchor: fmt.Sprint(prefix, "-", i)}
		isItsRun := func(c *column) bool {
			return c.Report != nil && (c.Folder == reason.Where || slices.ContainsFunc(c.Shards, func(shard *gate.Cell) bool { return shard.Folder == reason.Where }))
		}
		if run := lists.First(v.Columns, isItsRun); run != nil {
			next.Target = v.anchorOf(run, reason.Check)
		}
		remarks = append(remarks, next)
	}
	return remarks
}

// anchorOf takes the id of a check, or of a step as check/step.
func (v *view) anchorOf(run *column, id string) string {
	if skipped := lists.First(run.Gaps, func(g gap) bool { return g.ID == id }); skipped.Anchor != "" {
		return skipped.Anchor
	}
	check, _, _ := strings.Cut(id, "/")
	if found := lists.First(v.Findings, func(f *finding) bool { return f.Column == run && f.ID == check }); found != nil {
		return found.Anchor
	}
	return run.Anchor
}

// Headline is the answer to "may we ship this?".
func (v *view) Headline() string {
	if v.Passed {
		return "Signed off"
	}
	return "Refused: do not ship"
}

// Basis says what the answer rests on.
func (v *view) Basis() string {
	accepted := lists.Count(v.Cells, func(cell *gate.Cell) bool { return cell.Accepted })
	text := fmt.Sprintf("%d of %d runs are acceptable, each taken by itself", accepted, len(v.Columns))
	if v.Policy == nil {
		text += ", with no policy to say which are needed"
	} else {
		text += ", under the policy"
	}
	if v.Commit != "" {
		text += ", for the commit " + v.Commit
	}
	return fmt.Sprintf("%s. paths-agree: %s. Decided %s.", text, v.PathsAgree, v.Decided.Format("2006-01-02 15:04 UTC"))
}
