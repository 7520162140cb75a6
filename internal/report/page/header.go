package page

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// maxLeads is how many lines of the first screen say what went wrong.
const maxLeads = 4

// Operator names it as its packages do. An older report has no name, so its image's stands in.
func (v *view) Operator() string {
	var names []string
	for _, cell := range v.Cells {
		if name := cell.Report.Tested.Name; name != "" {
			names = append(names, name)
			continue
		}
		for _, image := range imagesOf(cell) {
			name, _, _ := strings.Cut(strings.ReplaceAll(path.Base(image), "@", ":"), ":")
			names = append(names, name)
		}
	}
	return few(names)
}

// imagesOf takes those that were pulled only where the scenario has none of its own, since a sidecar says less.
func imagesOf(cell *gate.Cell) []string {
	images := cell.Report.Tested.Images
	if len(images) == 0 {
		images = cell.Report.Tested.PulledImages
	}
	return slices.Sorted(maps.Keys(images))
}

// build is the runs that tested the same images at the same commit, with the same profile.
type build struct {
	Images, Commit, Profile string
	Runs                    []*column
}

// Builds lists each once, in the order of the grid.
func (v *view) Builds() (builds []*build) {
	for _, c := range v.Columns {
		if c.Report == nil {
			continue
		}
		next := &build{Images: few(imagesOf(c.Cell)), Commit: "an unknown commit", Profile: c.Profile}
		if commit := c.Report.Tested.Commit; commit != "" {
			next.Commit = fmt.Sprintf("commit %.12s", commit)
		}
		if c.Report.Tested.Dirty {
			next.Commit += " with uncommitted changes"
		}
		known := lists.First(builds, func(b *build) bool {
			return b.Images == next.Images && b.Commit == next.Commit && b.Profile == next.Profile
		})
		if known == nil {
			known, builds = next, append(builds, next)
		}
		known.Runs = append(known.Runs, c)
	}
	return builds
}

// Where names a build's runs, with the versions of each scenario together, or counts them if they are many.
func (b *build) Where() string {
	var parts []string
	for i, run := range b.Runs {
		if i > 0 && b.Runs[i-1].Scenario == run.Scenario {
			parts[len(parts)-1] += ", " + run.Kubernetes
		} else {
			parts = append(parts, run.String())
		}
	}
	text := strings.Join(parts, "; ")
	if clip(text) != text {
		return fmt.Sprintf("%s and %d more runs", b.Runs[0], len(b.Runs)-1)
	}
	return text
}

// LeastReach is that of the run whose generated objects reached the smallest share of the fields, or nothing.
func (v *view) LeastReach() string {
	cells := lists.Where(v.Cells, func(cell *gate.Cell) bool { return cell.Reach != nil && cell.Reach.Fields > 0 })
	if len(cells) == 0 {
		return ""
	}
	least := slices.MinFunc(cells, func(a, b *gate.Cell) int {
		return a.Reach.FieldsReached*b.Reach.Fields - b.Reach.FieldsReached*a.Reach.Fields
	})
	text := render.FieldsReached(least.Reach)
	if len(cells) > 1 {
		text += ", in the run that reached least"
	}
	return text
}

// few lists the first different names.
func few(names []string) string {
	const shown = 3
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	text := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return cmp.Or(clip(text), "none")
}

func clip(text string) string {
	const longest = 160
	if letters := []rune(text); len(letters) > longest {
		return string(letters[:longest]) + "…"
	}
	return text
}

// lead is a cause of the refusal, told once however many runs it met.
type lead struct {
	Name, Where, Text, Anchor string
	Others                    int
}

// Leads are the checks that failed or could not be judged, and then the gate's other reasons. Those
// that only follow from a failure, such as checks that did not run, are left to the whole list.
func (v *view) Leads() (leads []*lead) {
	add := func(next lead) {
		index := slices.IndexFunc(leads, func(known *lead) bool { return known.Name == next.Name })
		if index >= 0 {
			leads[index].Others++
		} else {
			leads = append(leads, &next)
		}
	}
	for _, found := range v.Findings {
		if found.Status == report.Fail || found.Status == report.Error {
			add(lead{Name: found.ID, Where: found.Column.String(), Text: clip(cmp.Or(found.Found, found.Message)), Anchor: found.Anchor})
		}
	}
	hasFailures := len(leads) > 0
	for i, reason := range v.Reasons {
		if !hasFailures || !slices.Contains([]gate.Code{gate.Failed, gate.Unjudged, gate.NotRun}, reason.Code) {
			add(lead{Name: string(reason.Code), Where: reason.Where, Text: clip(reason.Message), Anchor: fmt.Sprint("reason-", i)})
		}
	}
	return leads[:min(len(leads), maxLeads)]
}
