package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// noteCaveats lists what a run's result rests on besides passes.
func (d *Decision) noteCaveats(cell *Cell) {
	d.noteResults(cell)
	if lacking := newerChecks(cell.Report); len(lacking) > 0 {
		d.note(OlderReport, cell.Folder, "it was written before these checks came, and lacks them: %s", strings.Join(lacking, ", "))
	}
	tested := cell.Report.Tested
	if len(tested.Removed) > 0 {
		d.note(PatchedOut, cell.Folder, "it ran without these, which the scenario patches out: %s", strings.Join(tested.Removed, ", "))
	}
	// A run that ended early may not have come to its images.
	if cell.Report.Error == "" {
		d.noteImages(cell)
	}
	if tested.Dirty && d.Commit == "" {
		d.note(DirtyTree, cell.Folder, dirtyTree)
	}
	switch cell.Report.Environment.Cluster {
	case report.ReusedCluster:
		d.note(ReusedCluster, cell.Folder, "it ran on a cluster that an earlier run had used")
	case report.ExistingCluster:
		d.note(ExistingCluster, cell.Folder, "it ran on an existing cluster, which hookproof did not make")
	}
}

// noteResults lists the warnings, the waivers and the required checks that were skipped.
func (d *Decision) noteResults(cell *Cell) {
	var skipped []string
	for _, result := range cell.Report.Checks {
		level := levelOf(result)
		for _, part := range PartsOf(result) {
			switch {
			case part.Status == report.Warn && mayWarn(cell.Report, part.ID, result):
				d.noteFor(part.ID, Warned, cell.Folder, "%s failed, and is only recommended: %s", part.ID, part.Message)
			case part.Status == report.Waived && part.Waiver != nil:
				d.noteFor(part.ID, Waived, cell.Folder, "the %s check %s failed under a waiver: %s", level, part.ID, part.Waiver.Reason)
			case part.Status == report.Skip && level == check.Required:
				skipped = append(skipped, part.ID)
			}
		}
	}
	if len(skipped) > 0 {
		d.noteFor(skipped[0], Skipped, cell.Folder, "required, and skipped: %s", strings.Join(skipped, ", "))
	}
}

func levelOf(result report.Check) check.Level {
	if known, err := checks.Find(result.ID); err == nil {
		return known.Level
	}
	if checks.IsOwn(result.ID) && result.Level == string(check.Recommended) {
		return check.Recommended
	}
	return check.Required
}

// noteImages lists the images that ran and that a release's own build of the commit would not give.
func (d *Decision) noteImages(cell *Cell) {
	tested := cell.Report.Tested
	var unknown, notBuilt []string
	for _, name := range slices.Sorted(maps.Keys(tested.Images)) {
		origin := tested.Origins[name]
		if origin.From == report.FromGo {
			d.note(StandInImage, cell.Folder, "hookproof built the image %s from Go, so it only stands in for the one that a Dockerfile or ko makes", name)
		}
		if origin.From == "" {
			unknown = append(unknown, name)
		} else if !origin.Tracked {
			notBuilt = append(notBuilt, name)
		}
	}
	switch {
	case tested.Commit == "":
		d.note(NotBuilt, cell.Folder, "it records no commit, so nothing is known to be built from one")
	case len(notBuilt) == len(tested.Images):
		d.note(NotBuilt, cell.Folder, "it built nothing from the commit; the images that ran were made from something else, or elsewhere")
	case len(notBuilt) > 0:
		d.note(NotBuilt, cell.Folder, "it did not build these images from the commit: %s", strings.Join(notBuilt, ", "))
	}
	if len(unknown) > 0 {
		d.note(NotBuilt, cell.Folder, "it does not record how these images were made: %s", strings.Join(unknown, ", "))
	}
}

// PartsOf returns a check's steps, named check/step, or the check itself if it has none or skipped them all.
func PartsOf(result report.Check) (parts []report.Check) {
	if len(result.Steps) == 0 || result.Status == report.Skip {
		return []report.Check{result}
	}
	for _, step := range result.Steps {
		step.ID = result.ID + "/" + step.ID
		parts = append(parts, step)
	}
	return parts
}
