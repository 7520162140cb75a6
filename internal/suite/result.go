package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/stopwatch"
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
	// Refused is set if the call did not fit the cluster that it named.
	Refused bool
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
	case r.Refused:
		return ExitUsage
	case r.Err != nil, has(report.Error):
		return ExitHost
	case has(report.NotRun):
		return ExitIncomplete
	}
	return ExitPassed
}

// StatusOf is the exit status for an error of Load.
func StatusOf(ctx context.Context, err error) int {
	switch {
	case ctx.Err() != nil:
		return ExitIncomplete
	case errors.As(err, &install.Unavailable{}):
		return ExitHost
	}
	return ExitUsage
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
	// So that a run which never gets a cluster still shows as its cell.
	if p.host == nil {
		r.Environment.Kubernetes = "v" + p.options.Kubernetes
	}
	for _, check := range p.Checks {
		r.Checks = append(r.Checks, report.Check{ID: check.ID, Level: string(check.Level), Status: report.NotRun, Message: notReached})
	}
	return r
}

// secrets are the values that no report or log may hold.
func (p *Plan) secrets() [][]byte {
	secrets := p.Path.Describe().Secrets
	for _, object := range slices.Concat(p.Prerequisites, p.CasePrerequisites, p.shipped) {
		for _, container := range objects.Containers(object) {
			secrets = append(secrets, redact.SecretsIn(map[string]any(container))...)
		}
		if object.GetKind() == "Secret" {
			secrets = append(secrets, redact.SecretsIn(object.Object["data"])...)
			secrets = append(secrets, redact.SecretsIn(object.Object["stringData"])...)
		}
	}
	return secrets
}

// Dir is the folder of the run's reports.
func (p *Plan) Dir() string           { return filepath.Join(p.options.Artifacts, p.Cell) }
func (r *Run) diagnosticsDir() string { return filepath.Join(r.plan.Dir(), "diagnostics") }

func (p *Plan) write(r *report.Report) error {
	r.Verdict, r.Seconds = r.Judge(), stopwatch.Since(r.Started)
	text, jsonErr := json.MarshalIndent(r, "", "  ")
	junit, junitErr := render.JUnit(r)
	err := errors.Join(jsonErr, junitErr, os.MkdirAll(p.Dir(), 0o755))
	if err == nil {
		err = cmp.Or(
			os.WriteFile(filepath.Join(p.Dir(), "report.json"), append(text, '\n'), 0o644),
			os.WriteFile(filepath.Join(p.Dir(), "junit.xml"), junit, 0o644))
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w", err)
	}
	return nil
}
