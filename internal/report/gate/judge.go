package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// judgeRun looks at what a report says of the run as a whole. It never reads the verdict.
func (d *Decision) judgeRun(cell *Cell) {
	r := cell.Report
	if r.Error != "" {
		d.refuse(Unfinished, cell.Folder, "the run was cut short: %s", r.Error)
	}
	d.judgeCommit(cell)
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

// judgeReach goes by the operator's own fields, since how many of Kubernetes' are reached depends on the machine's speed.
// An operator with none of its own is judged by all.
func (d *Decision) judgeReach(cell *Cell) {
	if d.Policy == nil || d.Policy.MinReach == 0 || !hasWebhooks(cell.Report) {
		return
	}
	if cell.Reach == nil || cell.Reach.Fields == 0 {
		d.refuse(TooLittleReached, cell.Folder, "it records no generated objects, and the policy needs %d%% of the fields reached", d.Policy.MinReach)
		return
	}
	reached, fields := cell.Reach.OwnFieldsReached, cell.Reach.OwnFields
	if fields == 0 {
		reached, fields = cell.Reach.FieldsReached, cell.Reach.Fields
	}
	if reached*100 < d.Policy.MinReach*fields {
		d.refuse(TooLittleReached, cell.Folder, "it reached %d of %d fields, and the policy needs %d%%; add cases with the fields that its report lists as not reached", reached, fields, d.Policy.MinReach)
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
	known := revisionKnownTo(r)
	for _, check := range wanted {
		index := slices.IndexFunc(r.Checks, func(result report.Check) bool { return result.ID == check.ID })
		if check.RevisionOf("") > known {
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
			isDue := hasSteps && max(check.RevisionOf(step.Name), check.StepsSince) <= known
			if isDue && !has(result.Steps, step.Name) {
				lacking[MissingCheck] = append(lacking[MissingCheck], check.ID+"/"+step.Name)
			}
		}
	}
	for _, id := range d.ownChecks(r) {
		if !has(r.Checks, id) {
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
			d.refuseFor(ids[0], line.code, cell.Folder, "%s: %s", line.text, strings.Join(ids, ", "))
		}
	}
}

func has(results []report.Check, id string) bool {
	return slices.ContainsFunc(results, func(result report.Check) bool { return result.ID == id })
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
	switch {
	case result.Filtered:
		lacking[Filtered] = append(lacking[Filtered], id)
	case result.Status == report.Pass, slices.ContainsFunc(result.Steps, func(step report.Check) bool { return step.Status == result.Status }):
	case result.Status == report.Fail, result.Status == report.Warn && !mayWarn(cell.Report, id, result):
		d.refuseFor(id, Failed, cell.Folder, "%s failed: %s", id, result.Message)
	case result.Status == report.Warn:
	case result.Status == report.Waived:
		d.judgeWaiver(cell, id, result.Waiver)
	case result.Status == report.Skip:
		d.judgeSkip(cell, id, result.Message)
	case result.Status == report.NotRun:
		lacking[NotRun] = append(lacking[NotRun], id)
	default:
		d.refuseFor(id, Unjudged, cell.Folder, "%s could not be judged (%s): %s", id, result.Status, result.Message)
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

// judgeSkip lets a policy answer only for the skips that its revision had.
func (d *Decision) judgeSkip(cell *Cell, id, reason string) {
	if d.Policy == nil || allows(d.Policy.Skips, cell.Scenario, id) {
		return
	}
	if revision := revisionOfSkip(id, reason); revision > max(d.Policy.Revision, 1) {
		d.noteFor(id, NewerSkip, cell.Folder, "%s was skipped, which came with revision %d, after the policy's: %s", id, revision, reason)
		return
	}
	d.refuseFor(id, SkipNotAllowed, cell.Folder, "%s was skipped, which the policy does not allow: %s", id, reason)
}

func (d *Decision) judgeWaiver(cell *Cell, id string, waiver *report.Waiver) {
	if waiver == nil || strings.TrimSpace(waiver.Reason) == "" {
		d.refuseFor(id, Failed, cell.Folder, "%s failed, and names no waiver", id)
		return
	}
	if _, err := time.Parse(time.DateOnly, waiver.Until); waiver.Until != "" && (err != nil || !(scenario.Waiver{Until: waiver.Until}).InDate(d.Decided)) {
		d.refuseFor(id, WaiverExpired, cell.Folder, "%s failed under a waiver that expired on %s", id, waiver.Until)
	}
	if d.Policy != nil && !allows(d.Policy.Waivers, cell.Scenario, id) {
		d.refuseFor(id, WaiverNotAllowed, cell.Folder, "%s failed under a waiver that the policy does not allow", id)
	}
}
