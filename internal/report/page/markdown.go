package page

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// GitHub takes 1 MiB for the summary of one step. The rest is room for the last line.
const markdownLimit = 1<<20 - 1<<10

// Decision is the sign-off alone: the answer, the reasons and the digests.
func Decision(decision *gate.Decision) []byte {
	var out markdown
	v := arrange(decision)
	out.verdict(v)
	out.digests(v)
	out.reach(v)
	out.heading("Reports", "folder", "scenario", "Kubernetes", "profile", "acceptable", "digest of the report")
	for _, whole := range v.Cells {
		for _, cell := range whole.Reports() {
			out.row(render.Code(cell.Folder), render.Code(cell.Scenario), render.Code(cell.Kubernetes), render.Code(cell.Profile), map[bool]string{true: "yes", false: "no"}[cell.Accepted], render.Code(cell.Digest))
		}
	}
	return out.Bytes()
}

// Summary is for a job's summary. What matters most comes first, since the end may be cut off.
func Summary(decision *gate.Decision) []byte {
	var out markdown
	v := arrange(decision)
	out.verdict(v)
	out.heading("Runs", "scenario", "Kubernetes", "profile", "acceptable", "checks", "coverage", "time")
	for _, c := range v.Columns {
		if c.Report == nil {
			out.row(render.Code(c.Scenario), render.Code(c.Kubernetes), "", sign(missing)+" missing", "", "", "")
			continue
		}
		answer := map[bool]string{true: sign(report.Pass) + " yes", false: sign(report.Fail) + " no"}[c.Accepted]
		out.row(render.Code(c.Scenario), render.Code(c.Kubernetes), render.Code(c.Profile), answer, render.Tally(c.Report.Checks), render.Code(render.Coverage(c.Report.Coverage)), fmt.Sprintf("%.0f s", c.Report.Seconds))
	}
	for _, f := range v.Findings {
		out.line("\n### %s %s: %s in %s\n", sign(f.Status), f.Status, render.Code(f.ID), render.Code(f.Column.FolderOf(f.ID)))
		for _, item := range [][2]string{{"wanted", f.Wanted}, {"found", f.Found}, {"details", f.Context()}, {"remedy", f.Remedy}} {
			if item[1] != "" {
				out.line("- %s: %s", item[0], render.Code(item[1]))
			}
		}
	}
	out.reach(v)
	out.digests(v)
	return out.Bytes()
}

type markdown struct {
	bytes.Buffer
	full bool
}

func (m *markdown) line(format string, args ...any) {
	text := fmt.Sprintf(format+"\n", args...)
	if !m.full && m.Len()+len(text) > markdownLimit {
		m.WriteString("\n**Cut off here to fit the size limit. The HTML report has the rest.**\n")
		m.full = true
	} else if !m.full {
		m.WriteString(text)
	}
}

func (m *markdown) heading(title string, columns ...string) {
	m.line("\n## %s\n", title)
	m.row(columns...)
	m.line("|%s", strings.Repeat("---|", len(columns)))
}

func (m *markdown) row(cells ...string) {
	for i, cell := range cells {
		// A backslash before the bar would undo its escape.
		cells[i] = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(cell)
	}
	m.line("| %s |", strings.Join(cells, " | "))
}

func (m *markdown) verdict(v *view) {
	m.line("# %s\n\n%s\n", v.Headline(), v.Basis())
	for _, reason := range v.Reasons {
		m.line("- **%s** %s %s", reason.Code, render.Code(reason.Where), render.Code(reason.Message))
	}
	if len(v.Caveats) > 0 {
		m.line("\n## Caveats\n")
	}
	for _, caveat := range v.Caveats {
		m.line("- **%s** %s %s", caveat.Code, render.Code(caveat.Where), render.Code(caveat.Message))
	}
}

func (m *markdown) reach(v *view) {
	m.heading("What the generated objects reached", "scenario", "Kubernetes", "fields and entries")
	for _, cell := range v.Cells {
		m.row(render.Code(cell.Scenario), render.Code(cell.Kubernetes), cmp.Or(render.Code(render.Reach(cell.Reach)), "none were sent"))
	}
}

func (m *markdown) digests(v *view) {
	m.heading(map[bool]string{true: "What is signed off", false: "What was tested"}[v.Passed], "what", "name", "digest")
	for _, name := range slices.Sorted(maps.Keys(v.Images)) {
		m.row("image", render.Code(name), render.Code(v.Images[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(v.Packages)) {
		m.row("package", render.Code(name), render.Code(v.Packages[name]))
	}
}
