package suite

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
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
		Tested:      report.Tested{Name: operatorName(p.Shipped), Path: path.Name, HelmVersion: path.HelmVersion, Package: path.Digest, Owner: p.Scenario.Certificates.Owner},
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

// operatorName is that of a bundle, or else the one that the first workload gives its application. It is empty if there is neither.
func operatorName(shipped []*unstructured.Unstructured) string {
	if csvs := objects.OfKind(shipped, "ClusterServiceVersion"); len(csvs) > 0 {
		name, _, _ := strings.Cut(csvs[0].GetName(), ".")
		return name
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		if workloads := objects.OfKind(shipped, kind); len(workloads) > 0 {
			labels := workloads[0].GetLabels()
			return cmp.Or(labels["app.kubernetes.io/part-of"], labels["app.kubernetes.io/name"], workloads[0].GetName())
		}
	}
	return ""
}
