package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/report/diagnostics"
)

// Errand is a command that searches. Its value names its own folder within Plan.Dir, and begins the names of the cases that it finds.
type Errand string

// Fuzz installs twins of the images from Go. A comparison has a run for each of its two releases.
const (
	Fuzz        Errand = "fuzz"
	Diff        Errand = "diff"
	diffEarlier Errand = "diff-earlier"
)

// Search is the view of a run with an Errand, for the command that does the searching.
type Search struct{ run *Run }

// Search returns that view.
func (r *Run) Search() Search { return Search{r} }

// SearchDir is the folder for what a search writes, besides its cases.
func (p *Plan) SearchDir() string { return filepath.Join(p.Dir(), string(p.options.Errand)) }

// Context ends at Ctrl-C, or with the cluster.
func (s Search) Context() context.Context { return s.run.ctx }

// NoTwin says why no image has coverage, or nothing.
func (s Search) NoTwin() string {
	if s.run.hasTwin {
		return ""
	}
	return s.Redactor().Message(cmp.Or(s.run.twinFailure, "no image of the scenario is from Go"))
}

// Redactor knows the secrets that have been learnt so far.
func (s Search) Redactor() *redact.Redactor { return &s.run.output.redactor }

// LearnSecrets has the Redactor know those that are on the cluster now.
func (s Search) LearnSecrets() { s.run.learnSecrets() }

// Executor returns one that knows of no earlier check.
func (s Search) Executor(operator check.Restorer) *check.Executor {
	return &check.Executor{Operator: operator, PlatformAlive: s.run.platformAlive}
}

// Diagnose writes the operator's logs of this moment for a check's next finding, and returns where their last panic began, or nothing.
func (s Search) Diagnose(id string) string {
	r := s.run
	return images.WithoutTwinFolder(diagnostics.LatestPanic(r.diagnose(r.ctx, id, fmt.Sprint(r.kept[id]+1))))
}

// Keep writes the cases of a finding, and returns their path, or nothing.
func (s Search) Keep(id, comment string, list []*cases.Case) string {
	r := s.run
	r.kept[id]++
	if len(list) == 0 {
		return ""
	}
	file := r.writeCases(fmt.Sprintf("%s-%s-%d", r.plan.options.Errand, id, r.kept[id]), comment, list)
	if file == "" {
		return ""
	}
	return filepath.Join(r.plan.Dir(), file)
}

// buildTwins returns the orders that are left for an ordinary build.
func (r *Run) buildTwins(ctx context.Context) (twins []images.Archive, rest []builder.Order) {
	for _, order := range r.plan.orders.Present {
		if r.plan.options.Errand != Fuzz || order.Go == "" {
			rest = append(rest, order)
			continue
		}
		twin, err := builder.BuildTwin(ctx, order, r.target.Cluster().Arch)
		if err != nil {
			r.twinFailure = fmt.Sprintf("the twin of %s did not build: %v", order.Name, err)
			rest = append(rest, order)
			continue
		}
		twins = append(twins, twin)
		r.hasTwin = true
	}
	if r.hasTwin && r.twinFailure != "" {
		r.note(r.twinFailure)
	}
	return twins, rest
}

// clearSearch removes an earlier search's cases and diagnostics, and leaves all that a run has written.
func (o *output) clearSearch() error {
	dir := filepath.Join(o.dir, string(o.errand), artifact.Diagnostics)
	if err := artifact.CheckDiagnosticNames(dir, isDiagnosed); err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(dir), artifact.RemoveFound(o.dir, string(o.errand)+"-"))
}
