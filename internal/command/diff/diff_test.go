package diff

import (
	"errors"
	"testing"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestOnlyAWholeComparisonWithNoSurpriseExitsWithZero(t *testing.T) {
	ended := func(status report.Status) suite.Result {
		return suite.Result{Report: &report.Report{Checks: []report.Check{{Status: status}}}}
	}
	with := func(differences ...report.Difference) *report.Diff { return &report.Diff{Differences: differences} }
	interrupted := ended(report.Pass)
	interrupted.Interrupted = true
	for name, test := range map[string]struct {
		result  *report.Diff
		err     error
		earlier suite.Result
		want    int
	}{
		"the same":                 {with(), nil, ended(report.Pass), suite.ExitPassed},
		"meant":                    {with(report.Difference{MeantBy: "cases.yaml:1"}), nil, ended(report.Pass), suite.ExitPassed},
		"a difference":             {with(report.Difference{}), nil, interrupted, suite.ExitFailed},
		"cut short":                {&report.Diff{Incomplete: "a handler hung"}, nil, ended(report.Pass), suite.ExitIncomplete},
		"a release does not work":  {nil, notWorking{}, ended(report.Fail), suite.ExitIncomplete},
		"its cluster does not":     {nil, notWorking{}, ended(report.Error), suite.ExitHost},
		"a request gets no answer": {nil, errors.New("lost"), ended(report.Pass), suite.ExitHost},
		"interrupted":              {nil, errors.New("cancelled"), interrupted, suite.ExitIncomplete},
	} {
		if got, _ := conclude(test.result, test.err, ended(report.Pass), test.earlier); got != test.want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}
