package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/pkg/report"
)

// maxLeads is how many lines of the first screen say what went wrong.
const maxLeads = 4

// subject is one line of what was tested.
type subject struct{ Label, Text string }

// Subjects name the operator by its scenarios, and its images, commit and profile.
func (v *view) Subjects() []subject {
	var scenarios, commits, profiles, versions []string
	images := map[string]string{}
	for _, cell := range v.Cells {
		tested := cell.Report.Tested
		commit := fmt.Sprintf("%.12s", cmp.Or(tested.Commit, "not recorded"))
		if tested.Dirty {
			commit += " with changes"
		}
		scenarios, commits = append(scenarios, cell.Scenario), append(commits, commit)
		profiles, versions = append(profiles, cell.Profile), append(versions, cell.Kubernetes)
		// A sidecar says less than the scenario's own, so those that were pulled count only where there is no other.
		maps.Copy(images, tested.Images)
		if len(tested.Images) == 0 {
			maps.Copy(images, tested.PulledImages)
		}
	}
	if len(v.Cells) == 0 {
		return nil
	}
	return []subject{
		{"Operator", few(scenarios)},
		{"Image", few(slices.Collect(maps.Keys(images)))},
		{"Commit", few(commits)},
		{"Profile", few(profiles) + ", on Kubernetes " + few(versions)},
	}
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
	for _, reason := range v.Reasons {
		if !hasFailures || !slices.Contains([]gate.Code{gate.Failed, gate.Unjudged, gate.NotRun}, reason.Code) {
			add(lead{Name: string(reason.Code), Where: reason.Where, Text: clip(reason.Message), Anchor: "reasons"})
		}
	}
	return leads[:min(len(leads), maxLeads)]
}
