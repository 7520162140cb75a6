// Package render presents a run: on a terminal, and as JUnit.
package render

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/report"
)

var colours = map[report.Status]string{
	report.Pass: "32", report.Fail: "31", report.Error: "31", report.Warn: "33", report.Waived: "33", report.NotRun: "33", report.Skip: "2",
}

// Terminal prints a run as it goes. Without a terminal it prints the same lines, plain.
type Terminal struct {
	out  io.Writer
	live bool
}

// NewTerminal writes to out.
func NewTerminal(out io.Writer) *Terminal {
	file, isFile := out.(*os.File)
	return &Terminal{out: out, live: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// printf has nowhere to report its own failure.
func (t *Terminal) printf(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format, args...) }

func (t *Terminal) paint(status report.Status, text string) string {
	if !t.live {
		return text
	}
	return "\x1b[" + colours[status] + "m" + text + "\x1b[0m"
}

// Begin prints the heading of a run.
func (t *Terminal) Begin(r *report.Report, where string) {
	if r.Shard != nil {
		where = fmt.Sprintf("shard %d/%d, %s", r.Shard.Index, r.Shard.Count, where)
	}
	t.printf("%s: profile %s, %s\n", r.Scenario, r.Profile, Plain(where))
}

// BeginSearch prints the heading of a command such as fuzz.
func (t *Terminal) BeginSearch(name, command, where string) {
	t.printf("%s: %s, %s\n", name, command, Plain(where))
}

// Foreseen prints a finding of lint, which is no result of the run.
func (t *Terminal) Foreseen(check, place, message string) {
	t.printf("  %s%-26s%s\n          %s\n", t.paint(report.Warn, "lint    "), check, Plain(place), Plain(message))
}

// PhaseStarted leaves its line open for the time.
func (t *Terminal) PhaseStarted(name string) { t.printf("  %-34s", name) }

// PhaseEnded completes the line.
func (t *Terminal) PhaseEnded(phase report.Phase) { t.printf("%6.1fs\n", phase.Seconds) }

// CheckStarted shows what is running, on a line that its result overwrites.
func (t *Terminal) CheckStarted(id string) {
	if t.live {
		t.printf("  %-8s%s\r", "...", id)
	}
}

// CheckEnded prints one line, and for a failure what was wanted, what was found and what to do.
func (t *Terminal) CheckEnded(check report.Check) {
	t.line("", check)
	for _, step := range check.Steps {
		if check.Status != report.Pass && check.Status != report.Skip {
			t.line("  ", step)
		}
	}
	for _, quote := range check.Quotes {
		t.detail("from", quote.From)
		for _, line := range quote.Lines {
			t.printf("%18s| %s\n", "", Plain(line)) // the bar keeps a log's line from being a command to a CI runner
		}
	}
	if check.Remedy != "" && check.Status != report.Waived {
		t.detail("remedy", check.Remedy)
	}
}

func (t *Terminal) line(indent string, check report.Check) {
	t.printf("  %s%s%-*s%6.1fs  %s\n", indent, t.paint(check.Status, fmt.Sprintf("%-8s", check.Status)), 26-len(indent), Plain(check.ID), check.Seconds, Plain(Context(check)))
	if check.Wanted != "" && len(check.Steps) == 0 {
		t.detail("wanted", check.Wanted)
		t.detail("found", check.Found)
	}
	if check.Waiver != nil {
		t.detail("waiver", check.Waiver.Reason)
	}
}

// Context is a check's message without its mismatch. What comes before that says where it was found.
func Context(check report.Check) string {
	if check.Wanted == "" {
		return check.Message
	}
	before, _, _ := strings.Cut(check.Message, "wanted "+check.Wanted)
	return strings.TrimSuffix(before, ": ")
}

func (t *Terminal) detail(label, text string) { t.printf("          %-8s%s\n", label+":", Plain(text)) }

// End prints the notes and the verdict.
func (t *Terminal) End(r *report.Report, dir string) {
	if len(r.Coverage) > 0 {
		t.printf("  coverage: %s\n", Plain(Coverage(r.Coverage)))
	}
	if r.Generated != nil {
		t.printf("  generated: %s\n", Plain(Generated(r.Generated)))
	}
	for _, note := range r.Notes {
		t.printf("  note: %s\n", Plain(note))
	}
	if r.Shard != nil && r.Shard.Count > 1 {
		t.printf("  note: one shard alone is incomplete; `hookproof gate` judges all %d as one run\n", r.Shard.Count)
	}
	reach := ""
	if r.Generated != nil {
		reach = "; " + Plain(Reach(r.Generated.Reach()))
	}
	t.printf("%s %s in %.0fs (%s)%s; reports in %s\n", t.verdict(r, "%s"), r.Scenario, r.Seconds, Tally(r.Checks), reach, Plain(dir))
}

// Matrix prints a line for each of several runs, by their cells.
func (t *Terminal) Matrix(reports map[string]*report.Report) {
	t.printf("\n")
	byNumber := collate.New(language.Und, collate.Numeric) // run2 before run10
	for _, cell := range slices.SortedFunc(maps.Keys(reports), byNumber.CompareString) {
		t.printf("%s%-32s%5.0fs  %s\n", t.verdict(reports[cell], "%-12s"), cell, reports[cell].Seconds, Tally(reports[cell].Checks))
	}
}

func (t *Terminal) verdict(r *report.Report, format string) string {
	status := map[report.Verdict]report.Status{report.Passed: report.Pass, report.Failed: report.Fail, report.Incomplete: report.NotRun}[r.Verdict]
	return t.paint(status, fmt.Sprintf(format, strings.ToUpper(string(r.Verdict))))
}

// Coverage says how many entries the API server called, and names the first that it did not.
// It is empty for a report that has no count.
func Coverage(entries []report.Coverage) string {
	if len(entries) == 0 {
		return ""
	}
	const named = 3
	idle := lists.Where(entries, func(entry report.Coverage) bool { return !entry.Called() })
	uncalled := lists.Map(idle, func(entry report.Coverage) string { return entry.Name })
	text := fmt.Sprintf("%d of %s called", len(entries)-len(uncalled), check.Count(len(entries), "entry was", "entries were"))
	if len(uncalled) > 0 {
		text += "; not " + strings.Join(uncalled[:min(len(uncalled), named)], ", ")
	}
	if len(uncalled) > named {
		text += fmt.Sprintf(" and %d more", len(uncalled)-named)
	}
	return text
}

// Generated says how many variations were sent, and how much of the schemas they reached.
func Generated(generated *report.Generated) string {
	reach, denied := generated.Reach(), 0
	for _, kind := range generated.Kinds {
		denied += kind.Denied
	}
	text := fmt.Sprintf("%d variations in %.1fs reached %d of %d fields", generated.Sent, generated.Seconds, reach.FieldsReached, reach.Fields)
	if generated.OutOfTime {
		text += "; the answers came too slowly to send the rest"
	}
	if generated.Denials != "" {
		text += fmt.Sprintf("; %s has a case for each rule recognised among the %d denied", generated.Denials, denied)
	}
	return text
}

// Tally counts the checks by status, as in "10 pass, 1 skip".
func Tally(checks []report.Check) string {
	var counts []string
	for _, status := range []report.Status{report.Pass, report.Fail, report.Warn, report.Waived, report.Skip, report.Error, report.NotRun} {
		if n := lists.Count(checks, func(check report.Check) bool { return check.Status == status }); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(counts, ", ")
}

// Plain puts text on one line with no control characters, so that an operator's message can neither
// drive the terminal nor start a line with a command to a CI runner.
func Plain(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text), "##[", "## [")
}
