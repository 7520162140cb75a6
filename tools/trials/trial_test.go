package main

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestTheDefectsCoverEveryCheckAndKind(t *testing.T) {
	defects, err := load(t.Context(), "../../fixtures/defects", selection{}, suite.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range checks.All() {
		if !slices.ContainsFunc(defects, func(defect *trial) bool { return defect.Fails[check.ID] != "" }) {
			t.Errorf("no defect for %s", check.ID)
		}
	}
	for kind := 1; kind <= 28; kind++ {
		if !slices.ContainsFunc(defects, func(defect *trial) bool { return slices.Contains(defect.Kinds, kind) }) {
			t.Errorf("no defect of kind %d", kind)
		}
	}
	for _, defect := range defects {
		if len(defect.Fails)+len(defect.Warns)+len(defect.Says) == 0 || len(defect.May) > 3 || defect.About == "" {
			t.Errorf("%s needs a line about it, a check that notices, and at most three that may", defect.Name)
		}
	}
}

func TestEveryScenarioIsListedAndRenders(t *testing.T) {
	for _, dir := range []string{"../../fixtures/defects", "../../fixtures/variants"} {
		trials, err := load(t.Context(), dir, selection{}, suite.Options{})
		files, _ := filepath.Glob(dir + "/*.yaml")
		if err != nil || len(trials) != len(files)-1 {
			t.Fatalf("%s: %d trials for %d files: %v", dir, len(trials), len(files), err)
		}
		for _, trial := range trials {
			if _, err := trial.plan.Path.Objects(); err != nil {
				t.Errorf("%s: %v", trial.Name, err)
			}
		}
	}
}

func TestADefectIsCaughtOnlyForItsCause(t *testing.T) {
	expected := expectation{Fails: map[string]string{"a": "subPath"}, May: []string{"b"}, isDefect: true}
	failed := func(id, message string) report.Check {
		return report.Check{ID: id, Status: report.Fail, Message: message}
	}
	for name, test := range map[string]struct {
		results []report.Check
		caught  bool
	}{
		"as expected":   {[]report.Check{failed("a", "a subPath"), failed("b", ""), {ID: "c", Status: report.NotRun}}, true},
		"passes":        {[]report.Check{{ID: "a", Status: report.Pass, Message: "no subPath"}}, false},
		"never ran":     {[]report.Check{{ID: "a", Status: report.NotRun}}, false},
		"another cause": {[]report.Check{failed("a", "a timeout")}, false},
		"one too many":  {[]report.Check{failed("a", "a subPath"), failed("c", "")}, false},
		"an error":      {[]report.Check{failed("a", "a subPath"), {ID: "b", Status: report.Error}}, false},
	} {
		if _, problems := expected.judge(&report.Report{Checks: test.results}); (len(problems) == 0) != test.caught {
			t.Errorf("%s: got %q", name, problems)
		}
	}
}

func TestARunMustBearLintOut(t *testing.T) {
	expected := expectation{Lint: []string{"a"}, isDefect: true}
	for status, agrees := range map[report.Status]bool{report.Fail: true, report.NotRun: true, report.Pass: false, report.Skip: false} {
		if _, problems := expected.judge(&report.Report{Checks: []report.Check{{ID: "a", Status: status}}}); (len(problems) == 0) != agrees {
			t.Errorf("%s: got %q", status, problems)
		}
	}
}

func TestLintFindsWhatIsListedAndNoMore(t *testing.T) {
	for _, dir := range []string{"../../fixtures/defects", "../../fixtures/variants"} {
		trials, err := load(t.Context(), dir, selection{}, suite.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, trial := range trials {
			subject, err := lint.OfScenario(t.Context(), trial.plan.Scenario, lint.Options{})
			if err != nil {
				t.Fatal(err)
			}
			result, err := lint.Run([]*lint.Subject{subject}, time.Now())
			var found []string
			for _, finding := range result.Findings {
				found = append(found, finding.Check)
			}
			if slices.Sort(found); err != nil || !slices.Equal(slices.Compact(found), slices.Sorted(slices.Values(trial.Lint))) {
				t.Errorf("%s: wanted %q; got %v and\n%s", trial.Name, trial.Lint, err, result.Text())
			}
		}
	}
}
