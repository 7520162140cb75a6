// Package suite is the one runner behind the command and the e2e package: order, time limits,
// clean-up and reports.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/install/all"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/internal/yamlfile"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Options are what a call adds to a scenario. Empty ones take their defaults.
type Options struct {
	Profile    string
	Kubernetes string // a minor version; for Load, a list
	Only, Skip []string
	Repeat     int
	Artifacts  string
	// Built is a folder that Build filled with the operator's images.
	Built string

	// Keep leaves the cluster running, and unless Fresh is set takes up the one that was kept last time.
	Keep, Fresh bool

	// Kubeconfig names somebody else's cluster, and Registry the place from which it can pull.
	Kubeconfig, Registry string
	// Disrupt allows the checks that disturb an existing operator.
	Disrupt bool
}

// Plan is one run that is known to make sense. Making one needs no cluster.
type Plan struct {
	subject.Definition
	Checks []*checks.Check
	// Cell names the folder of its reports.
	Cell string

	options  Options
	node     images.Component
	provider images.Provider
	shipped  []*unstructured.Unstructured // as far as that can be known without a cluster

	workshop              *workshop
	orders, earlierOrders []order

	host           *kube.Client // nil for a cluster of hookproof's own
	registry       *images.Registry
	earlierShipped []*unstructured.Unstructured
}

// NewPlan checks a loaded scenario against what the harness offers, and reads all that it names.
func NewPlan(ctx context.Context, s *scenario.Scenario, options Options) (*Plan, error) {
	options.Profile = cmp.Or(options.Profile, checks.Core)
	options.Kubernetes = cmp.Or(strings.TrimPrefix(options.Kubernetes, "v"), images.DefaultKubernetes)
	options.Artifacts = cmp.Or(options.Artifacts, "artifacts")
	p := &Plan{Definition: subject.Definition{Scenario: s, Edits: &install.Edits{}}, Cell: s.Name, options: options, workshop: &workshop{}}
	var errs [6]error
	p.node, errs[0] = images.Node(options.Kubernetes)
	p.provider, errs[1] = images.ProviderFromEnvironment()
	p.Checks, errs[2] = checks.For(options.Profile, s.Webhooks)
	p.Cases, errs[3] = cases.Load(s.Cases)
	p.Prerequisites, errs[4] = yamlfile.Objects(s.Prerequisites)
	p.CasePrerequisites, errs[5] = yamlfile.Objects(s.CasePrerequisites)
	if err := errors.Join(append(errs[:], p.loadOwners(), p.checkAddons(), p.checkWaivers())...); err != nil {
		return nil, err
	}
	if err := p.checkFilters(); err != nil {
		return nil, err
	}
	// The earlier release is fetched and built only for a check that installs it.
	if !slices.ContainsFunc(p.Checks, func(check *checks.Check) bool { return check.Upgrades && p.Selects(check) }) {
		alone := *s
		alone.UpgradeFrom, p.Scenario = nil, &alone
	}
	var err error
	if p.Path, err = all.New(ctx, p.Scenario, p.Edits); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Position("install"), err)
	}
	// A chart may need a cluster to render. If it is broken, that is for `installs` to find.
	if p.shipped, err = p.Path.Objects(); errors.As(err, &install.Mistake{}) {
		return nil, fmt.Errorf("%s: %w", s.Position("install", "patches"), err)
	}
	if err := p.planImages(); err != nil {
		return nil, err
	}
	return p, p.planVisit(ctx)
}

func (p *Plan) existing() bool { return p.Scenario.Install.Existing != nil }

func (p *Plan) checkAddons() error {
	for i, name := range p.Scenario.Addons {
		if err := spelling.Unknown("add-on", name, addons.Names()); err != nil {
			return fmt.Errorf("%s: %w", p.Scenario.Position("addons", strconv.Itoa(i)), err)
		}
	}
	return nil
}

func (p *Plan) loadOwners() (err error) {
	s := p.Scenario
	if p.Certificates = s.Certificates; s.Webhooks {
		if p.Owner, p.Certificates, err = owners.New(s.Certificates); err != nil {
			return fmt.Errorf("%s: %w", s.Position("certificates", "owner"), err)
		}
		if p.existing() {
			p.Owner = owners.ForExisting(p.Owner)
		}
	}
	if s.UpgradeFrom != nil {
		if p.Earlier.Owner, p.Earlier.Certificates, err = owners.New(s.UpgradeFrom.Certificates); err != nil {
			return fmt.Errorf("%s: %w", s.Position("upgradeFrom", "certificates", "owner"), err)
		}
	}
	return nil
}

func (p *Plan) checkWaivers() error {
	for i, waiver := range p.Scenario.Waivers {
		if err := checks.ValidateStep(waiver.Check); err != nil {
			return fmt.Errorf("%s: %w", p.Scenario.Position("waivers", strconv.Itoa(i), "check"), err)
		}
	}
	return nil
}

func (p *Plan) checkFilters() error {
	for _, id := range slices.Concat(p.options.Only, p.options.Skip) {
		check, err := checks.Find(id)
		if err != nil {
			return err
		}
		if slices.Contains(p.options.Only, id) && !slices.Contains(p.Checks, check) {
			if !p.Scenario.Webhooks || check.Profile() != checks.Full {
				return fmt.Errorf("the scenario %s does not have the check %s", p.Scenario.Name, id)
			}
			// Asking for a check by name is clear enough without --profile.
			p.options.Profile = checks.Full
			p.Checks, _ = checks.For(checks.Full, true) // a profile that exists
		}
		if slices.Contains(p.options.Only, id) && p.withholds(check) {
			return fmt.Errorf("%s disturbs a running operator, so it needs --disrupt", id)
		}
		if slices.Contains(p.options.Skip, id) && check.Effect == checks.Installs {
			return fmt.Errorf("%s cannot be skipped: it is the install", id)
		}
	}
	return nil
}

// Selects reports whether the call's filter lets a check run. The install always does.
func (p *Plan) Selects(check *checks.Check) bool {
	return check.Effect == checks.Installs || !p.withholds(check) &&
		(len(p.options.Only) == 0 || slices.Contains(p.options.Only, check.ID)) && !slices.Contains(p.options.Skip, check.ID)
}

func (p *Plan) withholds(check *checks.Check) bool {
	return p.existing() && !p.options.Disrupt && check.Disturbs()
}

// InOrder lists the checks as they run.
func (p *Plan) InOrder() []*checks.Check {
	concludes := func(check *checks.Check) bool { return check.Effect == checks.Concludes }
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(p.Checks), concludes),
		slices.DeleteFunc(slices.Clone(p.Checks), func(check *checks.Check) bool { return !concludes(check) }))
}

// Addons lists what the run needs of the platform.
func (p *Plan) Addons() []addons.Addon {
	needed := p.Path.Describe().Addons
	if p.Owner != nil {
		needed = append(needed, p.Owner.Traits().Addons...)
	}
	if p.Scenario.UpgradeFrom != nil {
		needed = append(needed, p.Earlier.Owner.Traits().Addons...)
	}
	for _, addon := range addons.All() {
		if slices.Contains(p.Scenario.Addons, addon.Name) || addon.ServesAny(slices.Concat(p.Prerequisites, p.shipped)) {
			needed = append(needed, addon)
		}
	}
	slices.SortFunc(needed, func(a, b addons.Addon) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(needed, func(a, b addons.Addon) bool { return a.Name == b.Name })
}

// Components lists the platform's images that the run needs, the node first.
func (p *Plan) Components() []images.Component {
	var components []images.Component
	if p.host == nil {
		components = append(components, p.node)
	}
	for _, addon := range p.Addons() {
		if addon.Images != nil {
			components = append(components, *addon.Images)
		}
	}
	return components
}
