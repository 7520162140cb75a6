package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

// classify makes a result of what a body returned. Only a mismatch blames the operator.
func classify(message string, err error) report.Check {
	if err == nil {
		return report.Check{Status: report.Pass, Message: message}
	}
	result := report.Check{Status: report.Error, Message: err.Error()}
	var mismatch *assert.Mismatch
	switch {
	case errors.As(err, &mismatch):
		result.Status, result.Wanted, result.Found = report.Fail, mismatch.Wanted, mismatch.Found
	case errors.As(err, new(Skipped)), errors.As(err, &webhooks.TooFewNodes{}), errors.Is(err, explore.ErrNoVariations):
		result.Status = report.Skip
	case errors.As(err, new(NotRun)), errors.Is(err, webhooks.ErrNoSecret), errors.As(err, &explore.Harm{}):
		result.Status = report.NotRun
	}
	return result
}

// From best to worst. A skipped step counts only if all are.
var severity = []report.Status{report.Skip, report.Pass, report.Waived, report.Warn, report.NotRun, report.Error, report.Fail}

// combine gives a check the status of its worst step.
func combine(steps []report.Check) report.Check {
	worst := slices.MaxFunc(steps, func(a, b report.Check) int {
		return slices.Index(severity, a.Status) - slices.Index(severity, b.Status)
	})
	result := report.Check{Status: worst.Status, Wanted: worst.Wanted, Found: worst.Found, Remedy: worst.Remedy, Quotes: worst.Quotes, Steps: steps}
	switch worst.Status {
	case report.Skip:
		result.Message = worst.Message
	case report.Pass:
		result.Message = passedSteps(steps)
	default:
		result.Message = worst.ID + ": " + worst.Message
	}
	return result
}

// passedSteps also gives their message if they share one, so that no qualification in it is lost.
func passedSteps(steps []report.Check) string {
	passed := lists.Where(steps, func(step report.Check) bool { return step.Status == report.Pass })
	messages := lists.Map(passed, func(step report.Check) string { return step.Message })
	text := fmt.Sprintf("%s passed, %d skipped", Count(len(messages), "step", "steps"), len(steps)-len(messages))
	if shared := slices.Compact(messages); len(shared) == 1 {
		text += ": " + shared[0]
	}
	return text
}
