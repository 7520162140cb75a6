package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

var (
	//go:embed report.html
	pageTemplate string
	//go:embed report.css
	pageStyle string
)

// HTML writes one page that needs no script and no network. dir holds the reports, with their logs.
func HTML(out io.Writer, decision *gate.Decision, dir string) error {
	logs := &logReader{dir: dir, left: allLogs}
	page, err := template.New("").Funcs(template.FuncMap{
		"coverage": render.Coverage, "generated": render.Generated,
		"style": func() template.CSS { return template.CSS(pageStyle) },
		"back":  backFrom, "facts": render.FactsOf,
		"sign": sign, "tally": render.Tally, "logs": logs.of, "stages": stagesOf, "plot": plotOf, "spent": spentIn,
		"legend": func() []report.Status {
			return []report.Status{report.Pass, partly, report.Fail, report.Warn, report.Waived, report.Skip, report.Error, report.NotRun, missing}
		},
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(out, arrange(decision))
}

// stage is the links of one kind in a chain.
type stage struct {
	Title  string
	Links  []report.Link
	Broken bool
}

func stagesOf(chain report.Chain) (stages []stage) {
	for _, kind := range [][2]string{{"ca", "CA"}, {"leaf", "Leaf"}, {"secret", "Secret"}, {"pod", "Pods"}, {"entry", "Entries"}} {
		links := slices.DeleteFunc(slices.Clone(chain.Links), func(link report.Link) bool { return link.Kind != kind[0] })
		stages = append(stages, stage{kind[1], links, slices.ContainsFunc(links, func(link report.Link) bool { return link.Problem != "" })})
	}
	return stages
}

// bar is a stretch of a run, with its share of the longest in per cent.
type bar struct {
	report.Phase
	Share float64
}

// spentIn lists the longest stretches, and the rest as one.
func spentIn(r *report.Report) (bars []bar) {
	const shown = 8
	all := slices.Clone(r.Phases)
	for _, check := range r.Checks {
		all = append(all, report.Phase{Name: check.ID, Seconds: check.Seconds})
	}
	slices.SortStableFunc(all, func(a, b report.Phase) int { return cmp.Compare(b.Seconds, a.Seconds) })
	if len(all) > shown+1 {
		rest := report.Phase{Name: fmt.Sprintf("the other %d", len(all)-shown)}
		for _, phase := range all[shown:] {
			rest.Seconds += phase.Seconds
		}
		all = append(all[:shown], rest)
	}
	for _, phase := range all {
		bars = append(bars, bar{phase, 100 * phase.Seconds / max(all[0].Seconds, all[len(all)-1].Seconds, 0.1)})
	}
	return bars
}
