package gate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// judgeRun looks at what a report says of the run as a whole. It never reads the verdict.
func (d *Decision) judgeRun(cell *Cell) {
	r, tested := cell.Report, cell.Report.Tested
	if r.Error != "" {
		d.refuse(Unfinished, cell.Folder, "the run was cut short: %s", r.Error)
	}
	if d.Commit != "" && !strings.HasPrefix(tested.Commit, d.Commit) {
		d.refuse(WrongCommit, cell.Folder, "it tested the commit %s, and not %s", cmp.Or(tested.Commit, "(none recorded)"), d.Commit)
	}
	if d.Commit != "" && tested.Dirty {
		d.refuse(DirtyTree, cell.Folder, "it tested a dirty tree, with changes that are not in the commit")
	}
	if revisionOf(r) > scenario.NewestRevision {
		d.refuse(WrongRevision, cell.Folder, "it is of revision %d, whose checks this hookproof does not know; use a newer one", r.Revision)
	}
	if d.Policy == nil {
		return
	}
	if revisionOf(r) < d.Policy.Revision {
		d.refuse(WrongRevision, cell.Folder, "it is of revision %d, and the policy needs %d; set `revision` in the scenario", revisionOf(r), d.Policy.Revision)
	}
	if d.Policy.Profile == checks.Full && r.Profile != checks.Full && hasWebhooks(r) {
		d.refuse(WrongProfile, cell.Folder, "it ran the profile %s, and the policy needs %s", r.Profile, d.Policy.Profile)
	}
	if !hasWebhooks(r) && !slices.Contains(d.Policy.WebhooksOff, cell.Scenario) {
		d.refuse(SkipNotAllowed, cell.Folder, "it ran with webhooks off, and the policy does not list it under webhooksOff")
	}
	limit, _ := d.Policy.maxAge() // checked when it was read
	// A date in the future would never grow old. An hour allows for the clocks.
	if age := d.Decided.Sub(r.Started); limit > 0 && (age > limit || age < -time.Hour) {
		d.refuse(TooOld, cell.Folder, "it started at %s, which is not within the last %s", r.Started.UTC().Format(time.RFC3339), d.Policy.MaxAge)
	}
}

// hasWebhooks is false only for a report that holds nothing but the check of an install without them.
func hasWebhooks(r *report.Report) bool {
	off, _ := checks.For(checks.Core, false) // a profile that exists
	return len(r.Checks) != 1 || r.Checks[0].ID != off[0].ID
}

// judgeChecks lets a check be filtered out where mayLeaveOut says so.
func (d *Decision) judgeChecks(cell *Cell, mayLeaveOut func(id string) bool) {
	r := cell.Report
	wanted, err := checks.For(r.Profile, hasWebhooks(r))
	if err != nil {
		d.refuse(WrongProfile, cell.Folder, "%v", err)
	}
	// One line for all the checks that share a cause.
	lacking := map[Code][]string{}
	for _, check := range wanted {
		index := slices.IndexFunc(r.Checks, func(result report.Check) bool { return result.ID == check.ID })
		if check.RevisionOf("") > revisionOf(r) {
			continue
		}
		if index < 0 {
			lacking[MissingCheck] = append(lacking[MissingCheck], check.ID)
			continue
		}
		// A check that skipped as a whole, or never started, has no steps.
		for _, step := range check.Steps {
			result := r.Checks[index]
			hasSteps := result.Status != report.Skip && result.Status != report.NotRun
			isDue := hasSteps && check.RevisionOf(step.Name) <= revisionOf(r)
			if isDue && !slices.ContainsFunc(result.Steps, func(ran report.Check) bool { return ran.ID == step.Name }) {
				lacking[MissingCheck] = append(lacking[MissingCheck], check.ID+"/"+step.Name)
			}
		}
	}
	for _, id := range d.ownChecks(r) {
		if !slices.ContainsFunc(r.Checks, func(result report.Check) bool { return result.ID == id }) {
			lacking[MissingCheck] = append(lacking[MissingCheck], id)
		}
	}
	for _, result := range r.Checks {
		if !result.Filtered || !mayLeaveOut(result.ID) {
			d.judgeResult(cell, result.ID, result, lacking)
		}
	}
	for _, line := range []struct {
		code Code
		text string
	}{{MissingCheck, "missing from the report"}, {Filtered, "left out by a filter"}, {NotRun, "not run"}} {
		if ids := lacking[line.code]; len(ids) > 0 {
			d.refuse(line.code, cell.Folder, "%s: %s", line.text, strings.Join(ids, ", "))
		}
	}
}

// ownChecks are those of the operator's own suite that the policy asks of a report.
func (d *Decision) ownChecks(r *report.Report) []string {
	if d.Policy == nil || !hasWebhooks(r) {
		return nil
	}
	return d.Policy.Checks
}

// judgeResult judges the steps too, whatever their check's own status claims.
func (d *Decision) judgeResult(cell *Cell, id string, result report.Check, lacking map[Code][]string) {
	for _, step := range result.Steps {
		d.judgeResult(cell, id+"/"+step.ID, step, lacking)
	}
	revision := revisionOfCheck(id)
	isNewer := revision > revisionOf(cell.Report)
	switch {
	case isNewer && (result.Filtered || result.Status == report.Skip):
	case result.Filtered:
		lacking[Filtered] = append(lacking[Filtered], id)
	case result.Status == report.Pass, slices.ContainsFunc(result.Steps, func(step report.Check) bool { return step.Status == result.Status }):
	case result.Status == report.Fail, result.Status == report.Warn && !mayWarn(cell.Report, id, result):
		d.refuse(Failed, cell.Folder, "%s failed: %s", id, result.Message)
	case result.Status == report.Warn:
	case result.Status == report.Waived:
		d.judgeWaiver(cell, id, result.Waiver)
	case result.Status == report.Skip:
		// A policy answers only for the skips of its own revision's checks.
		mustBeListed := d.Policy != nil && (revision == 1 || d.Policy.Revision >= revision)
		if mustBeListed && !allows(d.Policy.Skips, cell.Scenario, id) {
			d.refuse(SkipNotAllowed, cell.Folder, "%s was skipped, which the policy does not allow: %s", id, result.Message)
		}
	case result.Status == report.NotRun:
		lacking[NotRun] = append(lacking[NotRun], id)
	default:
		d.refuse(Unjudged, cell.Folder, "%s could not be judged (%s): %s", id, result.Status, result.Message)
	}
}

// mayWarn goes by the check's level as this hookproof knows it. Of an operator's own check, only the report knows.
func mayWarn(r *report.Report, id string, result report.Check) bool {
	if checks.IsOwn(id) {
		return result.Level == string(check.Recommended) && !r.Strict
	}
	id, step, _ := strings.Cut(id, "/")
	known, err := checks.Find(id)
	return err == nil && known.MayWarn(step, r.Strict, r.Revision)
}

func revisionOf(r *report.Report) int { return max(r.Revision, 1) }

// revisionOfCheck gives one that this hookproof does not know no excuse.
func revisionOfCheck(id string) int {
	id, step, _ := strings.Cut(id, "/")
	check, err := checks.Find(id)
	if err != nil {
		return 1
	}
	return check.RevisionOf(step)
}

func (d *Decision) judgeWaiver(cell *Cell, id string, waiver *report.Waiver) {
	if waiver == nil || strings.TrimSpace(waiver.Reason) == "" {
		d.refuse(Failed, cell.Folder, "%s failed, and names no waiver", id)
		return
	}
	if _, err := time.Parse(time.DateOnly, waiver.Until); waiver.Until != "" && (err != nil || !(scenario.Waiver{Until: waiver.Until}).InDate(d.Decided)) {
		d.refuse(WaiverExpired, cell.Folder, "%s failed under a waiver that expired on %s", id, waiver.Until)
	}
	if d.Policy != nil && !allows(d.Policy.Waivers, cell.Scenario, id) {
		d.refuse(WaiverNotAllowed, cell.Folder, "%s failed under a waiver that the policy does not allow", id)
	}
}
