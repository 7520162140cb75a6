package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/command/preflight"
	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// load reads the draft as a run would. Credentials stay in memory, and never reach the file.
func (d *draft) load(p *project.Project) (_ *scenario.Scenario, err error) {
	file, err := os.CreateTemp("", "hookproof-init-*.yaml")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Remove(file.Name())) }()
	printed := *d
	printed.leaveOutCredentials(p)
	if err := errors.Join(printed.print(file, ""), file.Close()); err != nil {
		return nil, err
	}
	loaded, err := scenario.Load(file.Name())
	if err == nil && d.Install.Helm != nil {
		loaded.Install.Helm.Chart, loaded.Install.Helm.Set = d.Install.Helm.Chart, d.Install.Helm.Set
	}
	return loaded, err
}

// failures are the findings of lint that would fail a run.
func (d *draft) failures(ctx context.Context, p *project.Project) (failures []string, err error) {
	loaded, err := d.load(p)
	if err != nil {
		return nil, err
	}
	read, err := lint.OfScenario(ctx, loaded, lint.Options{Kubernetes: d.Kubernetes})
	if err != nil {
		return nil, err
	}
	result, err := lint.Run([]*lint.Subject{read}, time.Now())
	for _, finding := range result.Findings {
		if finding.Status == report.Fail {
			failures = append(failures, finding.Check+": "+finding.Message)
		}
	}
	return failures, err
}

// aboutServing matches the further values that a webhook may need, once it is on.
var aboutServing = regexp.MustCompile(aboutWebhooks.String() + `|cert|tls|service\.`)

// withMoreSwitches turns further values on while that mends what lint finds. It is only for a chart whose
// values are init's own choice: a fault under the defaults is the package's, and must stay in sight.
func (s subject) withMoreSwitches(ctx context.Context, start draft, best outline) outline {
	failures, err := best.draft.failures(ctx, s.repository)
	if err != nil {
		return best
	}
	switches := best.rendering.switches(aboutServing)
	for _, name := range switches[:min(len(switches), maxOffSwitches)] {
		if len(failures) == 0 || slices.Contains(best.rendering.spec.Helm.Set, name+"=true") {
			continue
		}
		r, err := best.rendering.switched(ctx, name)
		if err != nil || !r.shipped.hasWebhook() {
			continue
		}
		next := s.outline(ctx, start, r)
		if left, err := next.draft.failures(ctx, s.repository); err == nil && len(left) < len(failures) {
			best, failures = next, left
		}
	}
	return best
}

// maxFindings keeps the scenario readable. lint prints them all.
const maxFindings = 5

// temporaryPlace is a position in the file that load wrote, which means nothing to the user.
var temporaryPlace = regexp.MustCompile(`\S*hookproof-init-\d+\.yaml(:\d+)*:? ?`)

// try holds the finished draft against the preflight and lint, and notes what is found.
func (d *draft) try(ctx context.Context, p *project.Project) {
	const refused = "Fill in: `hookproof run` refuses this scenario as it is."
	lacks := d.takeSupplies(ctx, p)
	failures, err := d.failures(ctx, p)
	if err := cmp.Or(lacks, err); err != nil {
		d.note(refused, err.Error())
	}
	for _, failure := range failures[:min(len(failures), maxFindings)] {
		d.note("`hookproof lint` finds this, in the package or in a choice below:", failure)
	}
	if more := len(failures) - maxFindings; more > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("It finds %d more.", more))
	}
}

// takeSupplies writes down what the preflight would add to the scenario, and returns what it cannot add.
func (d *draft) takeSupplies(ctx context.Context, p *project.Project) error {
	loaded, err := d.load(p)
	if err != nil {
		return err
	}
	supplies, err := preflight.Check(ctx, loaded, d.Kubernetes)
	for _, addon := range supplies.Addons {
		d.Addons = lists.With(d.Addons, addon.Name)
	}
	for _, crd := range supplies.StandIns {
		definition := inventory.DefinitionOf(crd)
		kind := definition.Kind + "." + definition.Resource.Group
		d.StandIns = append(d.StandIns, kind)
		d.Foreign = slices.DeleteFunc(d.Foreign, func(other string) bool { return other == kind })
	}
	d.Namespaces, d.Values = supplies.Namespaces, cmp.Or(d.Values, supplies.Values)
	return err
}

// note adds a finding, without the values that were given.
func (d *draft) note(heading, finding string) {
	if d.Install.Helm != nil {
		finding = withoutValues(errors.New(finding), d.Install.Helm.Set).Error()
	}
	d.Findings = lists.With(d.Findings, heading)
	for line := range strings.Lines(temporaryPlace.ReplaceAllString(finding, "")) {
		d.Findings = append(d.Findings, "  "+strings.TrimRight(line, "\n"))
	}
}
