// Package suite is the one runner behind the command and the e2e package: order, time limits,
// clean-up and reports.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/install/helm"
	"github.com/hookproof/hookproof/internal/install/kustomize"
	"github.com/hookproof/hookproof/internal/install/olm"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Each returns nil for a scenario that uses another path.
var paths = []func(*scenario.Scenario) (install.Path, error){
	helm.New,
	kustomize.New,
	olm.New,
}

// Options are what a call adds to a scenario. Empty ones take their defaults.
type Options struct {
	Profile    string
	Kubernetes string
	Only, Skip []string
	Keep       bool
	Artifacts  string
}

// Plan is a run that is known to make sense. Making one needs no cluster.
type Plan struct {
	subject.Definition
	Checks []*checks.Check

	options  Options
	node     images.Component
	provider images.Provider
}

// Load makes the plans for scenarios, each given as a file, as a name in ./scenarios, or as all of those.
// Every error is one of the call or of a scenario.
func Load(arguments []string, options Options) ([]*Plan, error) {
	files, err := findScenarios(arguments)
	if err != nil {
		return nil, err
	}
	var plans []*Plan
	for _, file := range files {
		loaded, err := scenario.Load(file)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(plans, func(other *Plan) bool { return other.Scenario.Name == loaded.Name }) {
			return nil, fmt.Errorf("%s: a second scenario named %s, whose reports would replace the first one's", loaded.Position("name"), loaded.Name)
		}
		plan, err := NewPlan(loaded, options)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func findScenarios(arguments []string) (files []string, err error) {
	known, err := filepath.Glob(filepath.Join("scenarios", "*.yaml"))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range known {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".yaml"))
	}
	for _, argument := range arguments {
		info, statErr := os.Stat(argument)
		parts := strings.FieldsFunc(argument, func(r rune) bool { return r == ',' || r == ' ' })
		switch {
		case statErr == nil && !info.IsDir():
			files = append(files, argument)
		case slices.Contains(names, argument):
			files = append(files, known[slices.Index(names, argument)])
		case argument == "all" && len(known) > 0:
			files = append(files, known...)
		case len(parts) > 1 && (strings.Contains(argument, ",") || slices.Contains(names, parts[0])):
			listed, err := findScenarios(parts)
			if err != nil {
				return nil, err
			}
			files = append(files, listed...)
		case filepath.Ext(argument) != "" || len(names) == 0:
			siblings, _ := filepath.Glob(filepath.Join(filepath.Dir(argument), "*.y*ml")) // none is fine
			return nil, cmp.Or(spelling.Unknown("scenario file", argument, siblings), statErr, fmt.Errorf("%s is a folder", argument))
		default:
			return nil, spelling.Unknown("scenario", argument, names)
		}
	}
	return files, nil
}

// NewPlan checks a loaded scenario against what the harness offers, and reads all that it names.
func NewPlan(s *scenario.Scenario, options Options) (*Plan, error) {
	options.Profile = cmp.Or(options.Profile, checks.Core)
	options.Kubernetes = cmp.Or(strings.TrimPrefix(options.Kubernetes, "v"), images.DefaultKubernetes)
	options.Artifacts = cmp.Or(options.Artifacts, "artifacts")
	p := &Plan{Definition: subject.Definition{Scenario: s}, options: options}
	var errs [4]error
	p.node, errs[0] = images.Node(options.Kubernetes)
	p.provider, errs[1] = images.ProviderFromEnvironment()
	p.Checks, errs[2] = checks.For(options.Profile, s.Webhooks)
	p.Cases, errs[3] = cases.Load(s.Cases)
	if err := errors.Join(append(errs[:], p.loadOwners(), p.checkWaivers())...); err != nil {
		return nil, err
	}
	if err := p.checkFilters(); err != nil {
		return nil, err
	}
	for _, newPath := range paths {
		path, err := newPath(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Position("install"), err)
		} else if path != nil {
			p.Path = path
		}
	}
	return p, nil
}

func (p *Plan) loadOwners() (err error) {
	s := p.Scenario
	if p.Certificates = s.Certificates; s.Webhooks {
		if p.Owner, p.Certificates, err = owners.New(s.Certificates); err != nil {
			return fmt.Errorf("%s: %w", s.Position("certificates", "owner"), err)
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
		if err := checks.ValidateWaiver(waiver); err != nil {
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
		if slices.Contains(p.options.Skip, id) && check.Effect == checks.Installs {
			return fmt.Errorf("%s cannot be skipped: it is the install", id)
		}
	}
	return nil
}

// Selects reports whether the call's filter lets a check run. The install always does.
func (p *Plan) Selects(check *checks.Check) bool {
	return check.Effect == checks.Installs ||
		(len(p.options.Only) == 0 || slices.Contains(p.options.Only, check.ID)) && !slices.Contains(p.options.Skip, check.ID)
}

// InOrder lists the checks as they run.
func (p *Plan) InOrder() []*checks.Check {
	concludes := func(check *checks.Check) bool { return check.Effect == checks.Concludes }
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(p.Checks), concludes),
		slices.DeleteFunc(slices.Clone(p.Checks), func(check *checks.Check) bool { return !concludes(check) }))
}

// upgrades reports whether a check will install the earlier release.
func (p *Plan) upgrades() bool {
	return p.Scenario.UpgradeFrom != nil && slices.ContainsFunc(p.Checks, func(check *checks.Check) bool { return check.Upgrades && p.Selects(check) })
}

// Addons lists what the run needs of the platform.
func (p *Plan) Addons() []addons.Addon {
	needed := p.Path.Describe().Addons
	if p.Owner != nil {
		needed = append(needed, p.Owner.Traits().Addons...)
	}
	if p.upgrades() {
		needed = append(needed, p.Earlier.Owner.Traits().Addons...)
	}
	slices.SortFunc(needed, func(a, b addons.Addon) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(needed, func(a, b addons.Addon) bool { return a.Name == b.Name })
}

// Components lists the platform's images that the run needs, the node first.
func (p *Plan) Components() []images.Component {
	components := []images.Component{p.node}
	for _, addon := range p.Addons() {
		if addon.Images != nil {
			components = append(components, *addon.Images)
		}
	}
	return components
}
