package suite

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/command"
	"github.com/hookproof/hookproof/internal/diagnostics"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
)

// More than this many sets of diagnostics would only repeat each other.
const maxDiagnostics = 3

// noteSource records the commit that is tested. Images that were built from another make it dirty.
func (r *Run) noteSource() {
	tested, built := &r.report.Tested, r.plan.options.Built
	tested.Commit, tested.Dirty = r.plan.source(r.ctx, r.plan.options.Artifacts, built)
	if built == "" || tested.Commit == "" {
		return
	}
	if from, _ := os.ReadFile(filepath.Join(built, builtFrom)); string(from) != tested.Commit { // with no record it is not known
		tested.Dirty = true
		r.report.Notes = append(r.report.Notes, "the operator's images were not built from this commit in a clean tree")
	}
}

// source returns the commit of the repository that holds the scenario, if there is one, and whether
// it has changes outside the harness's own folders.
func (p *Plan) source(ctx context.Context, outputs ...string) (commit string, dirty bool) {
	git := func(args ...string) (string, error) {
		return command.Command{Program: "git", Args: args, Dir: filepath.Dir(p.Scenario.File())}.Run(ctx)
	}
	root, rootErr := git("rev-parse", "--show-toplevel")
	commit, commitErr := git("rev-parse", "HEAD")
	if rootErr != nil || commitErr != nil {
		return "", false // the gate refuses such a report if it is asked for a commit
	}
	args := []string{"--no-optional-locks", "status", "--porcelain", "--", ":/"}
	for _, output := range outputs {
		absolute, _ := filepath.Abs(output) // one that cannot be placed is not left out
		absolute, _ = filepath.EvalSymlinks(absolute)
		if inside, err := filepath.Rel(root, absolute); output != "" && err == nil && inside != "." && filepath.IsLocal(inside) {
			args = append(args, ":(top,exclude,literal)"+inside)
		}
	}
	changes, err := git(args...)
	return commit, changes != "" || err != nil
}

// noteInstall records what the install registered and runs, for the gate to compare with other runs.
func (r *Run) noteInstall() error {
	s := r.Subject()
	snapshot, err := s.Observer.Snapshot(r.ctx)
	if err != nil {
		return err
	}
	if r.report.Webhooks = subject.Webhooks(snapshot); s.Owner != nil {
		r.report.Chains = s.Chains(r.ctx, snapshot)
	}
	running, err := s.Running(r.ctx)
	all := len(running)
	for name := range r.report.Tested.Images {
		delivered := images.NodeName(r.platform.Images.Reference(images.Tagged(name)))
		maps.DeleteFunc(running, func(image, _ string) bool { return images.NodeName(image) == delivered })
	}
	if r.report.Tested.PulledImages = running; all > 0 && len(running) == all && len(r.report.Tested.Images) > 0 {
		r.report.Notes = append(r.report.Notes, "none of the operator's pods runs an image of the scenario; see whether `images` spells the names as the manifests do")
	}
	return err
}

// onFailure gathers the evidence before anything is restored.
func (r *Run) onFailure(ctx context.Context, id string, result *report.Check) {
	if s := r.Subject(); s.Owner != nil {
		if snapshot, err := s.Observer.Snapshot(ctx); err == nil { // the diagnostics say what could not be read
			result.Chains = s.Chains(ctx, snapshot)
		}
	}
	r.diagnose(ctx, id)
}

func (r *Run) diagnose(ctx context.Context, name string) {
	if len(r.diagnosed) == maxDiagnostics || slices.Contains(r.diagnosed, name) {
		return
	}
	r.diagnosed = append(r.diagnosed, name)
	learnt, err := diagnostics.Collect(ctx, r.platform.Kube, filepath.Join(r.plan.diagnosticsDir(), name), r.scope().Namespace, r.secrets)
	if r.secrets = learnt; err != nil {
		r.report.Notes = append(r.report.Notes, "the diagnostics could not be written: "+err.Error())
	}
}
