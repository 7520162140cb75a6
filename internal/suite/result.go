package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/pkg/report"
)

// The exit statuses of the command.
const (
	ExitPassed     = 0
	ExitFailed     = 1
	ExitUsage      = 2
	ExitHost       = 3
	ExitIncomplete = 4
)

const notReached = "the run has not got this far"

// Result is a finished run.
type Result struct {
	Report *report.Report
	// Err is why the run ended early, or could not clean up.
	Err         error
	Interrupted bool
	// Kubeconfig is the path of a kept cluster's.
	Kubeconfig string
}

// ExitStatus is 0 only if every check that was asked for was judged, and none failed.
func (r Result) ExitStatus() int {
	has := func(status report.Status) bool {
		return slices.ContainsFunc(r.Report.Checks, func(check report.Check) bool { return check.Status == status && !check.Filtered })
	}
	switch {
	case has(report.Fail):
		return ExitFailed
	case r.Interrupted:
		return ExitIncomplete
	case r.Err != nil, has(report.Error):
		return ExitHost
	case has(report.NotRun):
		return ExitIncomplete
	}
	return ExitPassed
}

// Version is hookproof's own, as the Go toolchain recorded it.
func Version() string {
	if info, found := debug.ReadBuildInfo(); found {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/hookproof/hookproof" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

func (p *Plan) newReport() *report.Report {
	path := p.Path.Describe()
	r := &report.Report{
		APIVersion: report.APIVersion, Kind: report.Kind,
		Scenario: p.Scenario.Name, Profile: p.options.Profile, Strict: p.Scenario.Strict,
		Started: time.Now(), Error: "the run has not finished", Phases: []report.Phase{},
		Environment: report.Environment{Hookproof: Version()},
		Tested:      report.Tested{Path: path.Name, Package: path.Digest, Owner: p.Certificates.Owner},
	}
	// Not the patches' text, which may hold a secret.
	for _, patch := range p.Scenario.Install.Patches {
		r.Tested.Changes = append(r.Tested.Changes, strings.TrimSpace("patched "+patch.Kind+" "+patch.Name))
	}
	for _, check := range p.Checks {
		r.Checks = append(r.Checks, report.Check{ID: check.ID, Level: string(check.Level), Status: report.NotRun, Message: notReached})
	}
	return r
}

func (r *Run) dir() string            { return filepath.Join(r.plan.options.Artifacts, r.plan.Scenario.Name) }
func (r *Run) diagnosticsDir() string { return filepath.Join(r.dir(), "diagnostics") }

func (r *Run) write() error {
	r.report.Verdict, r.report.Seconds = r.report.Judge(), since(r.report.Started)
	text, jsonErr := json.MarshalIndent(r.report, "", "  ")
	junit, junitErr := render.JUnit(r.report)
	err := errors.Join(jsonErr, junitErr, os.MkdirAll(r.dir(), 0o755))
	if err == nil {
		err = cmp.Or(
			os.WriteFile(filepath.Join(r.dir(), "report.json"), append(text, '\n'), 0o644),
			os.WriteFile(filepath.Join(r.dir(), "junit.xml"), junit, 0o644))
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w", err)
	}
	return nil
}

// redactCheck also bounds what an operator's messages add to the report.
func redactCheck(check *report.Check) {
	texts := []*string{&check.Message, &check.Wanted, &check.Found}
	for i := range check.Evidence {
		texts = append(texts, &check.Evidence[i])
	}
	for i := 0; check.Timeline != nil && i < len(check.Timeline.Events); i++ {
		texts = append(texts, &check.Timeline.Events[i].Detail)
	}
	for _, text := range texts {
		*text = fmt.Sprintf("%.2000s", redact.Text(*text))
	}
	for i := range check.Steps {
		redactCheck(&check.Steps[i])
	}
}
