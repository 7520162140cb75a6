package lint

import (
	"fmt"
	"strings"

	"github.com/hookproof/hookproof/internal/command/vary"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// Place is the file, with the line if it is known, and the object.
func (f Finding) Place() string {
	place := f.File
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	if f.Object != "" {
		place += ", " + f.Object
	}
	return place
}

// Text is the result for a terminal.
func (r Result) Text() string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(render.Plain(fmt.Sprintf(format, args...)) + "\n") }
	for _, p := range r.Packages {
		has := check.Count(p.Entries, "entry", "entries")
		if p.Policies > 0 {
			has += " and " + check.Count(p.Policies, "admission policy", "admission policies")
		}
		line("package %s: %s in %s", p.Name, has, check.Count(p.Objects, "object", "objects"))
		isOwn := func(finding Finding) bool { return finding.Package == p.Name }
		for _, finding := range lists.Where(r.Findings, isOwn) {
			line("  %-8s%-26s%s", finding.Status, finding.Check, finding.Place())
			if finding.Set != nil {
				line("          %s", finding.ways())
			}
			line("          %s", finding.Message)
			if finding.Risk {
				line("          a risk: only a run shows whether it does harm")
			}
			if finding.Waiver != nil {
				line("          waiver: %s", finding.Waiver.Reason)
			} else {
				line("          remedy: %s", finding.Remedy)
			}
		}
		for _, open := range lists.Where(r.Unseen, isOwn) {
			line("  %-8s%-26s%s", "unseen", open.Check, strings.TrimPrefix(open.Object+": ", ": ")+open.Message)
		}
		for _, note := range p.Notes {
			line("  note: %s", note)
		}
		if p.Varied != nil {
			for _, idle := range p.Varied.Idle {
				line("  note: %s", idle.message())
			}
			line("  %s", p.Varied.summary())
		}
	}
	line("%d fail, %d warn, %d waived, %d unseen. Only the objects were read; `hookproof run` shows whether the webhooks work.",
		r.Count(report.Fail), r.Count(report.Warn), r.Count(report.Waived), len(r.Unseen))
	return text.String()
}

// maxWays is how many further settings a message names. JSON has them all.
const maxWays = 2

// ways names the values that show a finding.
func (f Finding) ways() string {
	text := "with " + vary.Flag(f.Set)
	for _, set := range f.AlsoWith[:min(len(f.AlsoWith), maxWays)] {
		text += ", or " + vary.Flag(set)
	}
	if more := len(f.AlsoWith) - maxWays; more > 0 {
		text += fmt.Sprintf(", or %d more", more)
	}
	return text
}

func (i Idle) message() string {
	return fmt.Sprintf("the value %s changes nothing; tried %s", i.Value, vary.Flag(i.Set))
}

func (v Varied) summary() string {
	text := fmt.Sprintf("varied %s in %s", check.Count(v.Values, "value", "values"), check.Count(v.Renders, "render", "renders"))
	if v.Refused > 0 {
		text += "; the chart refused " + check.Count(v.Refused, "setting", "settings")
	}
	if v.LeftOut > 0 {
		text += fmt.Sprintf("; %d more were past the limit, and were not tried", v.LeftOut)
	}
	return text
}
