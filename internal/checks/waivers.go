package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// ValidateStep checks that a name is that of a check, or of one of its steps as check/step.
func ValidateStep(name string) error {
	id, step, hasStep := strings.Cut(name, "/")
	check, err := Find(id)
	if err != nil || !hasStep || check.EachEntry != nil { // entries are known only on a cluster
		return err
	}
	var names []string
	for _, known := range check.Steps {
		names = append(names, known.Name)
	}
	return spelling.Unknown("step of "+id, step, names)
}

// soften turns a failure into waived, or into warn for a check that is only recommended.
func soften(result *report.Check, check *Check, step string, s *scenario.Scenario, now time.Time) {
	if result.Status != report.Fail {
		return
	}
	for _, waiver := range s.Waivers {
		if (waiver.Check == check.ID || waiver.Check == check.ID+"/"+step) && waiver.InDate(now) {
			result.Status, result.Waiver = report.Waived, &report.Waiver{Reason: waiver.Reason, Until: waiver.Until}
			return
		}
	}
	if check.Level == Recommended && !s.Strict {
		result.Status = report.Warn
	}
}

// ReviewWaivers lists the waivers that are past their date or that the results did not need.
func ReviewWaivers(waivers []scenario.Waiver, results []report.Check, now time.Time) (notes []string) {
	for _, waiver := range waivers {
		if !waiver.InDate(now) {
			notes = append(notes, fmt.Sprintf("the waiver for %s ended on %s, and counts as absent", waiver.Check, waiver.Until))
			continue
		}
		id, step, hasStep := strings.Cut(waiver.Check, "/")
		result, ran := byID(results, id)
		if hasStep && len(result.Steps) > 0 {
			if result, ran = byID(result.Steps, step); !ran {
				notes = append(notes, fmt.Sprintf("the waiver for %s names no step that ran", waiver.Check))
			}
		}
		if ran && (result.Status == report.Pass || result.Status == report.Skip) {
			notes = append(notes, fmt.Sprintf("the waiver for %s is no longer needed", waiver.Check))
		}
	}
	return notes
}

func byID(results []report.Check, id string) (report.Check, bool) {
	if index := slices.IndexFunc(results, func(result report.Check) bool { return result.ID == id }); index >= 0 {
		return results[index], true
	}
	return report.Check{}, false
}
