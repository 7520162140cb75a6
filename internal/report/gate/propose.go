package gate

import (
	"io"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Propose is Decide under a policy that asks for the runs below dir, and allows their skips and waivers
// and no others. The policy is among the decision's terms. If that is refused, every policy is.
func Propose(dir, commit string, now time.Time) (*Decision, error) {
	d := newDecision(Terms{Commit: commit}, now)
	if err := d.read(dir); err != nil {
		return nil, err
	}
	d.Policy = policyFor(d.Cells)
	d.judge()
	return d, nil
}

// Write prints the policy as a file that LoadPolicy reads.
func (p *Policy) Write(out io.Writer) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(p); err != nil {
		return err
	}
	return encoder.Close()
}

func policyFor(cells []*Cell) *Policy {
	policy := &Policy{
		APIVersion: report.APIVersion, Kind: policyKind, Profile: checks.Full, Revision: scenario.NewestRevision,
		Checks: sharedOwnChecks(cells),
	}
	for _, cell := range cells {
		policy.Scenarios = lists.With(policy.Scenarios, cell.Scenario)
		for _, part := range cell.Reports() {
			policy.accept(part.Report)
		}
	}
	policy.Kubernetes = sharedVersions(cells, policy.Scenarios)
	return policy
}

// accept widens the policy as far as one report needs.
func (p *Policy) accept(r *report.Report) {
	p.Revision = min(p.Revision, revisionOf(r))
	if !hasWebhooks(r) {
		p.WebhooksOff = lists.With(p.WebhooksOff, r.Scenario)
	} else if r.Profile != checks.Full {
		p.Profile = checks.Core
	}
	for _, result := range r.Checks {
		for _, part := range PartsOf(result) {
			switch {
			case checks.ValidateStep(part.ID) != nil: // no policy could name it
			case part.Status == report.Skip:
				p.Skips = allowing(p.Skips, r.Scenario, part.ID)
			case part.Status == report.Waived:
				p.Waivers = allowing(p.Waivers, r.Scenario, part.ID)
			}
		}
	}
}

func allowing(allowances []Allowance, scenario, id string) []Allowance {
	index := slices.IndexFunc(allowances, func(allowance Allowance) bool { return allowance.Check == id })
	if index < 0 {
		return append(allowances, Allowance{Check: id, Scenarios: []string{scenario}})
	}
	allowances[index].Scenarios = lists.With(allowances[index].Scenarios, scenario)
	return allowances
}

// sharedVersions lists those that every scenario ran on, since a policy needs each scenario on each version.
func sharedVersions(cells []*Cell, scenarios []string) (versions []string) {
	ranOn := map[string][]string{}
	for _, cell := range cells {
		ranOn[cell.Kubernetes] = lists.With(ranOn[cell.Kubernetes], cell.Scenario)
	}
	for version, ran := range ranOn {
		if version != "" && len(ran) == len(scenarios) {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

// sharedOwnChecks lists the operator's own checks that every report with webhooks has.
func sharedOwnChecks(cells []*Cell) (ids []string) {
	cells = lists.Where(cells, func(cell *Cell) bool { return hasWebhooks(cell.Report) })
	if len(cells) == 0 {
		return nil
	}
	for _, result := range cells[0].Report.Checks {
		lacksIt := func(cell *Cell) bool { return !has(cell.Report.Checks, result.ID) }
		if checks.IsOwn(result.ID) && !slices.ContainsFunc(cells, lacksIt) {
			ids = append(ids, result.ID)
		}
	}
	return ids
}
