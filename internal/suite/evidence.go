package suite

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/builder"
	"github.com/hookproof/hookproof/internal/diagnostics"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/operator"
	"github.com/hookproof/hookproof/internal/provenance"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

func (r *Run) note(text string) { r.report.Notes = append(r.report.Notes, text) }

// noteSource records the commit that is tested. Images that were built from another make it dirty.
func (r *Run) noteSource() {
	tested, built := &r.report.Tested, r.plan.options.Built
	tested.Commit, tested.Dirty = provenance.Of(r.ctx, r.plan.Scenario.File(), r.plan.options.Artifacts, built)
	if built != "" && tested.Commit != "" && builder.CommitOf(built) != tested.Commit {
		tested.Dirty = true
		r.note("the operator's images were not built from this commit in a clean tree")
	}
}

// noteInstall records what the install registered and runs, for the gate to compare with other runs.
func (r *Run) noteInstall() error {
	snapshot, err := r.operator.Observe(r.ctx)
	if err != nil {
		return err
	}
	r.report.Webhooks = webhooks.Describe(snapshot.Entries)
	if r.plan.Scenario.Webhooks {
		r.report.Chains = webhooks.DescribeChains(snapshot)
	}
	if namespace := r.operator.CaseNamespace(); namespace != admit.DefaultNamespace && r.plan.Scenario.CaseNamespace == "" {
		r.note("the cases were sent to the namespace " + namespace + ", which the entries select")
	}
	running := operator.RunningImages(snapshot)
	pulled := maps.Clone(running)
	for name := range r.report.Tested.Images {
		delivered := images.NodeName(r.target.Cluster().Images.Reference(images.Tagged(name)))
		maps.DeleteFunc(pulled, func(image, _ string) bool { return images.NodeName(image) == delivered })
	}
	r.report.Tested.PulledImages = pulled
	if len(running) > 0 && len(pulled) == len(running) && len(r.report.Tested.Images) > 0 {
		r.note("none of the operator's pods runs an image of the scenario; see whether `images` spells the names as the manifests do")
	}
	return nil
}

// noteCalls records the cases' verdicts, and which entries the API server has called.
func (r *Run) noteCalls() {
	r.report.Cases = r.operator.Verdicts()
	if r.ctx.Err() != nil || r.broken != nil {
		return
	}
	coverage, err := r.operator.FirstCoverage(r.ctx)
	if err != nil {
		r.note("which entries were called is not known: " + err.Error())
	}
	r.report.Coverage = coverage
}

// onFailure gathers the evidence before anything is restored.
func (r *Run) onFailure(ctx context.Context, id, step string, result *report.Check) {
	if r.plan.Scenario.Webhooks {
		if snapshot, err := r.operator.Observe(ctx); err == nil { // the diagnostics say what could not be read
			result.Chains = webhooks.DescribeChains(snapshot)
		}
	}
	// The first failure of a check has the folder of its name.
	if _, err := os.Stat(filepath.Join(r.plan.diagnosticsDir(), id)); err == nil {
		id += "." + step
	}
	r.diagnose(ctx, id)
}

func (r *Run) diagnose(ctx context.Context, name string) {
	scope, _ := r.target.Scope(r.plan.Needs)
	var err error
	r.secrets, err = diagnostics.Collect(ctx, r.target.Cluster().Kube, filepath.Join(r.plan.diagnosticsDir(), name), scope.Namespace, r.secrets)
	if err != nil {
		r.note("the diagnostics could not be written: " + err.Error())
	}
}
