package render

import (
	"encoding/xml"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

const hostile = "a\x1b[2J\n::error::b</failure>]]>\x00"

func TestJUnitCountsAndEscapes(t *testing.T) {
	text, err := JUnit(&report.Report{Scenario: "s", Checks: []report.Check{
		{ID: "a", Status: report.Pass},
		{ID: "b", Status: report.Fail, Message: hostile},
		{ID: "c", Status: report.NotRun},
		{ID: "d", Status: report.NotRun, Filtered: true},
		{ID: "e", Status: report.Waived},
	}})
	var parsed junitSuites
	if err := errors.Join(err, xml.Unmarshal(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	got := parsed.Suite
	if got.Tests != 5 || got.Failures != 1 || got.Errors != 1 || got.Skipped != 2 || !strings.Contains(got.Cases[1].Failure.Message, "b</failure>]]>") {
		t.Errorf("got %s", text)
	}
}

func TestTerminalExplainsAFailureInPlainLines(t *testing.T) {
	var out strings.Builder
	NewTerminal(&out).CheckEnded(report.Check{
		ID: "secret-valid", Status: report.Fail, Message: "Secret tls: wanted a SAN; found " + hostile, Wanted: "a SAN", Found: hostile, Remedy: "Add it.",
		Quotes: []report.Quote{{From: "container a", Lines: []string{"::error::\x1b[2J"}}},
	})
	want := `  fail    secret-valid                 0.0s  Secret tls
          wanted: a SAN
          found:  a [2J ::error::b</failure>]]> 
          from:   container a
                  | ::error:: [2J
          remedy: Add it.
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}

func TestMatrixListsRunsInTheOrderOfTheirNumbers(t *testing.T) {
	want := []string{"helm-1.33-run1", "helm-1.34-run1", "helm-1.34-run2", "helm-1.34-run10", "helm-1.34-run100", "olm-1.33-run1"}
	reports := map[string]*report.Report{}
	for _, cell := range want {
		reports[cell] = &report.Report{Verdict: report.Passed}
	}
	var printed strings.Builder
	NewTerminal(&printed).Matrix(reports)
	if got := regexp.MustCompile(`\S+-run\d+`).FindAllString(printed.String(), -1); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestJUnitNamesTellVersionsApart(t *testing.T) {
	text, err := JUnit(&report.Report{Scenario: "olm", Environment: report.Environment{Kubernetes: "v1.33.4"}, Checks: []report.Check{{ID: "installs"}}})
	if err != nil || !strings.Contains(string(text), `classname="hookproof.olm-1_33"`) {
		t.Errorf("got %s, %v", text, err)
	}
}
