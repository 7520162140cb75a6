package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hookproof/hookproof/internal/cache"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/stopwatch"
	"github.com/hookproof/hookproof/pkg/report"
)

const notReached = "the run has not got this far"

func (p *Plan) newReport() *report.Report {
	path := p.Path.Describe()
	r := &report.Report{
		APIVersion: report.APIVersion, Kind: report.Kind,
		Scenario: p.Scenario.Name, Profile: p.options.Profile, Strict: p.Scenario.Strict, Revision: max(p.Scenario.Revision, 1),
		Started: time.Now(), Error: "the run has not finished", Phases: []report.Phase{},
		Environment: report.Environment{Hookproof: Version()},
		Tested:      report.Tested{Path: path.Name, Package: path.Digest, Owner: p.Scenario.Certificates.Owner},
	}
	// So that a run which never gets a cluster still shows as its cell.
	if p.options.Kubeconfig == "" {
		r.Environment.Kubernetes = "v" + p.options.Kubernetes
	}
	for _, check := range p.Checks {
		r.Checks = append(r.Checks, report.Check{ID: check.ID, Level: string(check.Level), Status: report.NotRun, Message: notReached})
	}
	return r
}

// Dir is the folder of the run's reports.
func (p *Plan) Dir() string            { return filepath.Join(p.options.Artifacts, p.Cell) }
func (p *Plan) diagnosticsDir() string { return filepath.Join(p.Dir(), "diagnostics") }

// writeFirst replaces an earlier run's reports, so that neither a kill nor a full disk leaves its pass in place.
func (p *Plan) writeFirst(r *report.Report) error {
	return cmp.Or(
		os.RemoveAll(filepath.Join(p.Dir(), "report.json")),
		os.RemoveAll(filepath.Join(p.Dir(), "junit.xml")),
		os.RemoveAll(p.diagnosticsDir()),
		p.write(r))
}

// write leaves each file whole: as it was, if the disk is full.
func (p *Plan) write(r *report.Report) error {
	r.Verdict, r.Seconds = r.Judge(), stopwatch.Since(r.Started)
	text, jsonErr := json.MarshalIndent(r, "", "  ")
	junit, junitErr := render.JUnit(r)
	save := func(name string, content []byte) error {
		return cache.Write(filepath.Join(p.Dir(), name), func(out io.Writer) error {
			_, err := out.Write(content)
			return err
		})
	}
	err := errors.Join(jsonErr, junitErr, os.MkdirAll(p.Dir(), 0o755))
	if err == nil {
		err = cmp.Or(save("report.json", append(text, '\n')), save("junit.xml", junit))
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w", err)
	}
	return nil
}
