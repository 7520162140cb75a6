// Package gate decides whether a folder of reports is complete evidence for a release.
package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
)

// Code names a kind of reason to refuse. Programs may depend on these.
type Code string

// docs/release.md lists each.
const (
	NoReports        Code = "no-reports"
	MissingCell      Code = "missing-cell"
	MissingShard     Code = "missing-shard"
	ShardsDiffer     Code = "shards-differ"
	CutShort         Code = "cut-short"
	Unreadable       Code = "unreadable"
	UnknownVersion   Code = "unknown-version"
	Unfinished       Code = "unfinished"
	Filtered         Code = "filtered"
	MissingCheck     Code = "missing-check"
	Failed           Code = "failed"
	Unjudged         Code = "unjudged"
	NotRun           Code = "not-run"
	WaiverExpired    Code = "waiver-expired"
	WaiverNotAllowed Code = "waiver-not-allowed"
	SkipNotAllowed   Code = "skip-not-allowed"
	WrongProfile     Code = "wrong-profile"
	WrongRevision    Code = "wrong-revision"
	TooOld           Code = "too-old"
	TooLittleReached Code = "too-little-reached"
	ImagesDiffer     Code = "images-differ"
	PackagesDiffer   Code = "packages-differ"
	WrongCommit      Code = "wrong-commit"
	CommitsDiffer    Code = "commits-differ"
	DirtyTree        Code = "dirty-tree"
	ReportsDisagree  Code = "reports-disagree"
	WrongCall        Code = "wrong-call"
	Outdated         Code = "outdated"
	PathsDisagree    Code = "paths-agree"
)

// The kinds of caveat. DirtyTree is one too, where no commit is asked for.
const (
	Warned          Code = "warned"
	Waived          Code = "waived"
	Skipped         Code = "skipped"
	NewerSkip       Code = "newer-skip"
	OlderReport     Code = "older-report"
	PatchedOut      Code = "patched-out"
	StandInImage    Code = "stand-in-image"
	NotBuilt        Code = "not-built"
	ReusedCluster   Code = "reused-cluster"
	ExistingCluster Code = "existing-cluster"
)

// Kind is that of gate.json.
const Kind = "Decision"

// Terms are what the gate is asked to go by. Both are optional.
type Terms struct {
	Policy *Policy `json:"policy,omitempty"`
	Commit string  `json:"commit,omitempty"`
}

// Reason is one ground for refusing.
type Reason struct {
	Code Code `json:"code"`
	// Where is a report's folder, or the cell or the version that the reason is about.
	Where   string `json:"where,omitempty"`
	Message string `json:"message"`
	// Check is the check or the step that the message is about, or the first of several. The page links to it.
	Check string `json:"-"`
}

// Decision is gate.json.
type Decision struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Passed     bool      `json:"passed"`
	Decided    time.Time `json:"decided"`
	Terms
	Reasons []Reason `json:"reasons"`
	// Caveats are what the answer rests on besides passes. They refuse nothing.
	Caveats []Reason `json:"caveats,omitempty"`
	Cells   []*Cell  `json:"cells"`
	// PathsAgree is pass, fail, error, or skip if no version has two scenarios with webhooks.
	PathsAgree report.Status `json:"pathsAgree"`
	// Images are by name and Packages by scenario. They are signed off only if Passed is set.
	Images   map[string]string `json:"images"`
	Packages map[string]string `json:"packages"`
}

func newDecision(terms Terms, now time.Time) *Decision {
	return &Decision{
		APIVersion: report.APIVersion, Kind: Kind, Decided: now.UTC().Truncate(time.Second), Terms: terms, PathsAgree: report.Skip,
		Reasons: []Reason{}, Cells: []*Cell{}, Images: map[string]string{}, Packages: map[string]string{},
	}
}

// Refusal is a decision for which no report was judged.
func Refusal(terms Terms, code Code, message string, now time.Time) *Decision {
	d := newDecision(terms, now)
	d.refuse(code, "", "%s", message)
	return d
}

// Decide judges the reports below dir. Its error means that there is no such folder.
func Decide(dir string, terms Terms, now time.Time) (*Decision, error) {
	d := newDecision(terms, now)
	if err := d.read(dir); err != nil {
		return nil, err
	}
	d.judge()
	return d, nil
}

func (d *Decision) judge() {
	if len(d.Cells) == 0 {
		d.refuse(NoReports, "", "there is no report to go by")
	}
	for _, cell := range d.Cells {
		before := len(d.Reasons)
		if len(cell.Shards) > 0 {
			d.judgeShards(cell)
		} else {
			d.judgeRun(cell)
			d.judgeChecks(cell, func(string) bool { return false })
		}
		cell.Reach = cell.Report.Generated.Reach()
		d.judgeReach(cell)
		cell.Accepted = len(d.Reasons) == before
		d.noteCaveats(cell)
	}
	d.requireCells()
	d.compareCommits()
	d.compareTested()
	d.compareTwins()
	d.comparePaths()
	d.Passed = len(d.Reasons) == 0
}

// newReason takes the id of the check that it is about, or nothing.
func newReason(check string, code Code, where, format string, args ...any) Reason {
	return Reason{Code: code, Where: where, Check: check, Message: fmt.Sprintf("%.2000s", fmt.Sprintf(format, args...))}
}

func (d *Decision) refuse(code Code, where, format string, args ...any) {
	d.refuseFor("", code, where, format, args...)
}

func (d *Decision) refuseFor(check string, code Code, where, format string, args ...any) {
	d.Reasons = append(d.Reasons, newReason(check, code, where, format, args...))
}

func (d *Decision) note(code Code, where, format string, args ...any) {
	d.noteFor("", code, where, format, args...)
}

func (d *Decision) noteFor(check string, code Code, where, format string, args ...any) {
	d.Caveats = append(d.Caveats, newReason(check, code, where, format, args...))
}

// Missing lists the cells that the policy needs and that have no report, as scenario and version.
// Where the policy names only one of the two, the other is empty.
func (d *Decision) Missing() (missing [][2]string) {
	if d.Policy == nil {
		return nil
	}
	scenarios, versions := d.Policy.Scenarios, d.Policy.Kubernetes
	if len(scenarios) == 0 {
		scenarios = lists.With(scenarios, lists.Map(d.Cells, func(cell *Cell) string { return cell.Scenario })...)
	}
	if len(versions) == 0 {
		versions = []string{""}
	}
	for _, scenario := range scenarios {
		for _, version := range versions {
			isIt := func(cell *Cell) bool {
				return cell.Scenario == scenario && (version == "" || cell.Kubernetes == version)
			}
			if !slices.ContainsFunc(d.Cells, isIt) {
				missing = append(missing, [2]string{scenario, version})
			}
		}
	}
	return missing
}

func (d *Decision) requireCells() {
	for _, cell := range d.Missing() {
		d.refuse(MissingCell, strings.TrimSuffix(cell[0]+"-"+cell[1], "-"), "the policy needs %s on %s, and its report is missing", cell[0], cmp.Or(cell[1], "some version"))
	}
}
