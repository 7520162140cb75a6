package suite

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/hookproof/hookproof/pkg/report"
)

const notReached = "the run has not got this far"

func (p *Plan) newReport() *report.Report {
	path := p.Path.Describe()
	r := &report.Report{
		APIVersion: report.APIVersion, Kind: report.Kind,
		Scenario: p.Scenario.Name, Profile: p.options.Profile, Strict: p.Scenario.Strict, Revision: max(p.Scenario.Revision, 1),
		Shard: p.shard, Started: time.Now(), Error: "the run has not finished", Phases: []report.Phase{}, Notes: slices.Clone(p.notes),
		Environment: report.Environment{Hookproof: Version()},
		Tested:      report.Tested{Path: path.Name, HelmVersion: path.HelmVersion, Package: path.Digest, Owner: p.Scenario.Certificates.Owner},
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
func (p *Plan) Dir() string { return filepath.Join(p.options.Artifacts, p.Cell) }
