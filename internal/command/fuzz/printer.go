package fuzz

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/corpus"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// printer writes a search's lines.
type printer struct{ out io.Writer }

// linef has nowhere to report its own failure.
func (p *printer) linef(format string, args ...any) {
	_, _ = fmt.Fprintln(p.out, render.Plain(fmt.Sprintf(format, args...)))
}

func (p *printer) notes(redactor *redact.Redactor, notes []string) {
	for _, note := range notes {
		p.linef("  note: %s", redactor.Message(note))
	}
}

func (p *printer) steering(noTwin string) {
	if noTwin == "" {
		p.linef("  the coverage of a twin steers the search")
		return
	}
	p.linef("  new answers steer the search, since %s", noTwin)
}

func (p *printer) variations(survey *explore.Survey) {
	p.linef("  the %d variations of `run` are judged", survey.Sent)
	for _, specimen := range survey.Specimens {
		if len(specimen.Valid) == 0 {
			p.linef("  note: %s is left out, since none was accepted; list a valid sample under `cases`", specimen.Kind)
		}
	}
}

func (p *printer) start(trace *tracer, kept int) {
	p.linef("  it starts from %s", standing(trace, kept))
}

func (p *printer) progress(elapsed time.Duration, rate float64, trace *tracer, kept, findings int) {
	p.linef("  %6s  %5.0f objects/s, %s, %s", elapsed.Round(time.Second), rate, standing(trace, kept), check.Count(findings, "finding", "findings"))
}

func standing(trace *tracer, kept int) string {
	if reached, all := trace.handlers().Statements(trace.reached); all > 0 {
		return fmt.Sprintf("%d of %d statements, %d in the corpus", reached, all, kept)
	}
	return fmt.Sprintf("%d in the corpus", kept)
}

func (p *printer) finding(result report.Check, file string) {
	label := "finding"
	if result.Status == report.Waived {
		label = "waived"
	}
	p.linef("  %-8s%s", label, result.ID)
	for _, detail := range [][2]string{{"wanted:", result.Wanted}, {"found:", result.Found}, {"where:", result.Remedy}, {"case:", file}} {
		if detail[1] != "" {
			p.linef("          %-8s%s", detail[0], detail[1])
		}
	}
}

func (p *printer) results(figures Figures, corpusDir string, gaps []cover.Gap, profile string) {
	p.linef("  corpus: %s in %s", check.Count(figures.Corpus, "entry", "entries"), corpusDir)
	if figures.Corpus >= corpus.MaxEntries {
		p.linef("  note: the corpus is full, and takes no more until you delete some of its files")
	}
	if figures.Statements == 0 {
		return
	}
	// Rounded down, so that only all of them are 100%.
	p.linef("  reached: %d of the handlers' %d statements (%d%%); the variations of `run` reach %d (%d%%)",
		figures.Reached, figures.Statements, 100*figures.Reached/figures.Statements, figures.ReachedByRun, 100*figures.ReachedByRun/figures.Statements)
	var files []string
	lines := map[string][]string{}
	for _, gap := range gaps {
		files = lists.With(files, gap.File)
		lines[gap.File] = append(lines[gap.File], strings.TrimSuffix(fmt.Sprintf("%d-%d", gap.From, gap.To), fmt.Sprintf("-%d", gap.From)))
	}
	const maxFiles, maxGaps = 15, 10
	for _, file := range files[:min(len(files), maxFiles)] {
		shown := lines[file]
		if len(shown) > maxGaps {
			shown = append(shown[:maxGaps], fmt.Sprintf("and %d more", len(shown)-maxGaps))
		}
		p.linef("  not reached: %s:%s", file, strings.Join(shown, ", "))
	}
	if len(files) > maxFiles {
		p.linef("  not reached: lines of %s", check.Count(len(files)-maxFiles, "more file", "more files"))
	}
	p.linef("  to see the lines, in the operator's module: go tool cover -html=%s", profile)
}

func (p *printer) conclusion(name string, findings, objects, status int) {
	switch {
	case findings > 0:
		p.linef("FOUND %s: %s in %d objects", name, check.Count(findings, "finding", "findings"), objects)
	case status == suite.ExitPassed:
		p.linef("NOTHING FOUND %s: no finding in %d objects", name, objects)
	default:
		p.linef("INCOMPLETE %s: no finding in %d objects", name, objects)
	}
}
