package check

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Soften turns a failure into waived, or into warn for a check that is only recommended. Under
// strict that holds only for one that is newer than the scenario.
func Soften(result report.Check, check *Check, step string, s *scenario.Scenario, now time.Time) report.Check {
	if result.Status != report.Fail {
		return result
	}
	for _, waiver := range s.Waivers {
		applies := waiver.Check == check.ID || waiver.Check == check.ID+"/"+step
		if applies && waiver.InDate(now) {
			result.Status, result.Waiver = report.Waived, &report.Waiver{Reason: waiver.Reason, Until: waiver.Until}
			return result
		}
	}
	if check.MayWarn(step, s.Strict, s.Revision) {
		result.Status = report.Warn
	}
	return result
}

// MayWarn reports whether a failure of the check, or of one of its steps, only warns in a scenario.
func (c *Check) MayWarn(step string, strict bool, revision int) bool {
	isRecommended := c.Level == Recommended || c.step(step).Recommended
	return isRecommended && (!strict || c.RevisionOf(step) > max(revision, 1))
}

// ReviewWaivers lists the waivers that are past their date or that the results did not need.
func ReviewWaivers(waivers []scenario.Waiver, results []report.Check, now time.Time) (notes []string) {
	for _, waiver := range waivers {
		if !waiver.InDate(now) {
			notes = append(notes, fmt.Sprintf("the waiver for %s ended on %s, and counts as absent", waiver.Check, waiver.Until))
			continue
		}
		id, step, hasStep := strings.Cut(waiver.Check, "/")
		result := lists.First(results, func(ran report.Check) bool { return ran.ID == id })
		if hasStep && len(result.Steps) > 0 {
			result = lists.First(result.Steps, func(ran report.Check) bool { return ran.ID == step })
			if result.ID == "" {
				notes = append(notes, fmt.Sprintf("the waiver for %s names no step that ran", waiver.Check))
			}
		}
		if result.Status == report.Pass || result.Status == report.Skip {
			notes = append(notes, fmt.Sprintf("the waiver for %s is no longer needed", waiver.Check))
		}
	}
	return notes
}
