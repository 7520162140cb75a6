package gate

import (
	"fmt"
	"strings"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// noteCaveats lists a run's waivers, the required checks that it skipped, and a cluster that was not new.
func (d *Decision) noteCaveats(cell *Cell) {
	note := func(code Code, format string, args ...any) {
		d.Caveats = append(d.Caveats, Reason{Code: code, Where: cell.Folder, Message: fmt.Sprintf("%.2000s", fmt.Sprintf(format, args...))})
	}
	var skipped []string
	for _, result := range cell.Report.Checks {
		level := check.Required
		if known, err := checks.Find(result.ID); err == nil {
			level = known.Level
		} else if checks.IsOwn(result.ID) && result.Level == string(check.Recommended) {
			level = check.Recommended
		}
		for _, part := range partsOf(result) {
			if part.Status == report.Waived && part.Waiver != nil {
				note(Waived, "the %s check %s failed under a waiver: %s", level, part.ID, part.Waiver.Reason)
			}
			if part.Status == report.Skip && level == check.Required {
				skipped = append(skipped, part.ID)
			}
		}
	}
	if len(skipped) > 0 {
		note(Skipped, "required, and skipped: %s", strings.Join(skipped, ", "))
	}
	if cell.Report.Environment.Cluster == report.ReusedCluster {
		note(ReusedCluster, "it ran on a cluster that an earlier run had used")
	}
}

// partsOf returns a check's steps, named check/step, or the check itself if it has none or skipped them all.
func partsOf(result report.Check) (parts []report.Check) {
	if len(result.Steps) == 0 || result.Status == report.Skip {
		return []report.Check{result}
	}
	for _, step := range result.Steps {
		step.ID = result.ID + "/" + step.ID
		parts = append(parts, step)
	}
	return parts
}
