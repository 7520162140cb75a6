package checks

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestEveryCheckIsComplete(t *testing.T) {
	var earlier []string
	for _, check := range All() {
		for _, section := range check.Explain() {
			if section.Text == "" {
				t.Errorf("%s has no %q", check.ID, section.Title)
			}
		}
		for _, premise := range check.Needs {
			if !slices.Contains(earlier, premise) {
				t.Errorf("%s needs %s, which does not come before it", check.ID, premise)
			}
		}
		earlier = append(earlier, check.ID)
	}
}

func TestOnlyAMismatchBlamesTheOperator(t *testing.T) {
	for want, err := range map[report.Status]error{
		report.Pass:   nil,
		report.Fail:   fmt.Errorf("waited: %w", assert.Wanted("a", "b")),
		report.Error:  errors.New("connection refused"),
		report.Skip:   skipped("no promise"),
		report.NotRun: subject.ErrNoCanary,
	} {
		var result report.Check
		if classify(&result, err); result.Status != want {
			t.Errorf("%v: got %s, want %s", err, result.Status, want)
		}
	}
}

func TestSoften(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	waived := func(check, until string) scenario.Scenario {
		return scenario.Scenario{Strict: true, Waivers: []scenario.Waiver{{Check: check, Until: until}}}
	}
	for name, test := range map[string]struct {
		check    *Check
		scenario scenario.Scenario
		from, to report.Status
	}{
		"required":          {expiryRenewed, scenario.Scenario{}, report.Fail, report.Fail},
		"recommended":       {secretDamageHeals, scenario.Scenario{}, report.Fail, report.Warn},
		"strict":            {secretDamageHeals, scenario.Scenario{Strict: true}, report.Fail, report.Fail},
		"whole check":       {secretDamageHeals, waived("secret-damage-heals", ""), report.Fail, report.Waived},
		"this step":         {secretDamageHeals, waived("secret-damage-heals/ca", "2027-01-01"), report.Fail, report.Waived},
		"another step":      {secretDamageHeals, waived("secret-damage-heals/key", ""), report.Fail, report.Fail},
		"past its date":     {secretDamageHeals, waived("secret-damage-heals", "2026-12-31"), report.Fail, report.Fail},
		"an error stays so": {secretDamageHeals, waived("secret-damage-heals", ""), report.Error, report.Error},
	} {
		result := report.Check{Status: test.from}
		if soften(&result, test.check, "ca", &test.scenario, now); result.Status != test.to {
			t.Errorf("%s: got %s, want %s", name, result.Status, test.to)
		}
	}
}

func TestCombineTakesTheWorstStepThatApplies(t *testing.T) {
	for _, test := range [][]report.Status{ // the result, then the steps
		{report.Pass, report.Skip, report.Pass},
		{report.Skip, report.Skip, report.Skip},
		{report.Waived, report.Pass, report.Waived},
		{report.NotRun, report.Waived, report.NotRun},
		{report.Fail, report.Error, report.Fail},
	} {
		if got := combine([]report.Check{{Status: test[1]}, {Status: test[2]}}).Status; got != test[0] {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestReviewWaivers(t *testing.T) {
	results := []report.Check{
		{ID: "a", Status: report.Pass},
		{ID: "b", Status: report.Waived, Steps: []report.Check{{ID: "x", Status: report.Waived}, {ID: "y", Status: report.Pass}}},
		{ID: "c", Status: report.NotRun},
	}
	waivers := []scenario.Waiver{{Check: "a"}, {Check: "b/x"}, {Check: "b/y"}, {Check: "b/z"}, {Check: "c"}, {Check: "d"}, {Check: "b", Until: "2001-01-01"}}
	want := []string{
		"the waiver for a is no longer needed",
		"the waiver for b/y is no longer needed",
		"the waiver for b/z names no step that ran",
		"the waiver for b ended on 2001-01-01, and counts as absent",
	}
	if got := ReviewWaivers(waivers, results, time.Now()); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
