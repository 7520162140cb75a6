// Package suite is the one runner behind the command and the e2e package: it orders the checks and
// gathers their results.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/hookproof/hookproof/internal/command/preflight"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/provenance"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/target"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Options are what a call adds to a scenario. Empty ones take their defaults.
type Options struct {
	Profile    string
	Kubernetes string // a minor version; for Load, a list
	Only, Skip []string
	// Shard is K/N.
	Shard     string
	Repeat    int
	Artifacts string
	// Built is a folder that Build filled with the operator's images.
	Built string

	// Keep leaves the cluster running, and unless Fresh is set takes up the one that was kept last time.
	Keep, Fresh bool

	// Kubeconfig names somebody else's cluster, and Registry the place from which it can pull.
	Kubeconfig, Registry string
	// Disrupt allows the checks that disturb an existing operator, and generated objects to be stored.
	Disrupt bool

	// Errand is set for a command that only needs the install. Such a run writes no report.
	Errand Errand

	// Own are the checks of the operator's own suite, and BeforeInstall its set-up.
	Own           []*check.Check
	BeforeInstall func(context.Context, *rest.Config) error
}

func (o Options) preflight() preflight.Options {
	return preflight.Options{IsGuest: o.Kubeconfig != "", HasOwnSetUp: o.BeforeInstall != nil}
}

// Plan is one run that is known to make sense. Making one starts no cluster, and asks somebody else's only for its version.
type Plan struct {
	release.Definition
	// Node is the image for a cluster of hookproof's own, and Nodes their number.
	Node     images.Component
	Nodes    int
	Provider images.Provider
	Addons   []addons.Addon
	// Shipped are the objects of both releases, as far as they can be known without a cluster.
	Shipped []*unstructured.Unstructured

	Checks []*check.Check
	// Cell names the folder of its reports.
	Cell string

	options Options
	target  target.Target
	builder *builder.Builder
	orders  builder.Orders
	notes   []string
	// wordsRead guards the reading of the source, which only a plan that is started needs.
	wordsRead sync.Once
	wordsErr  error
	// source is the state of the repository while the scenario and its package were read.
	source     provenance.State
	repository provenance.Repository
	// shard is nil for a whole run.
	shard   *report.Shard
	inShard []*check.Check
	// isPart is set for a shard that runs beside the others, for one report.
	isPart bool
}

// NewPlan checks a loaded scenario against what the harness offers, and reads all that it names.
func NewPlan(ctx context.Context, s *scenario.Scenario, options Options) (*Plan, error) {
	options.Profile = cmp.Or(options.Profile, checks.Core)
	options.Kubernetes = cmp.Or(strings.TrimPrefix(options.Kubernetes, "v"), images.DefaultKubernetes())
	options.Artifacts = cmp.Or(options.Artifacts, defaultArtifacts)
	p := &Plan{Cell: s.Name, options: options, builder: &builder.Builder{}, repository: options.repositoryOf(s.File())}
	before := p.repository.State(ctx)
	var nodeErr, providerErr, profileErr, definitionErr error
	p.Node, nodeErr = images.Node(options.Kubernetes)
	p.Provider, providerErr = images.ProviderFromEnvironment()
	p.Checks, profileErr = checks.For(options.Profile, s.Webhooks)
	p.Definition, definitionErr = release.Define(ctx, s, options.Kubernetes)
	if err := yamlfile.JoinSome(nodeErr, providerErr, profileErr, definitionErr, p.checkAddons(), checks.ValidateWaivers(s)); err != nil {
		return nil, err
	}
	if len(options.Own) > 0 && !s.Webhooks {
		return nil, errors.New("a check of your own needs a scenario with webhooks")
	}
	if err := p.checkFilters(); err != nil {
		return nil, err
	}
	p.Checks = append(p.Checks, options.Own...)
	if err := p.takeShard(); err != nil {
		return nil, err
	}
	if err := p.chooseTarget(ctx); err != nil {
		return nil, err
	}
	if err := p.readPackage(ctx); err != nil {
		return nil, err
	}
	p.source = before.Until(p.repository.State(ctx))
	p.noteIdleLines(s)
	if options.Kubeconfig == "" {
		return p, nil
	}
	return p, p.checkAsGuest(ctx)
}

func (p *Plan) readPackage(ctx context.Context) (err error) {
	// The earlier release is fetched and built only for a check that installs it.
	upgrades := slices.ContainsFunc(p.Checks, func(c *check.Check) bool { return c.Upgrades && p.Selects(c) })
	if err := p.LoadPackage(ctx, upgrades); err != nil {
		return err
	}
	supplies, err := preflight.Hold(ctx, &p.Definition, p.options.preflight())
	if err != nil {
		return err
	}
	// A chart may need a cluster to render. If it is broken, that is for `installs` to find.
	p.Shipped, err = p.Path.Objects()
	hasRendered := err == nil
	if err := p.countNodes(); err != nil {
		return err
	}
	manifests := slices.Concat(p.Prerequisites, p.Shipped)
	p.Addons = p.neededAddons(manifests, supplies.Addons)
	p.orders, err = builder.OrdersOf(p.Scenario, manifests, p.goesBeyondCore())
	p.notes = append(p.notes, p.orders.Notes...)
	if err != nil || !hasRendered {
		return err
	}
	return builder.CheckNamed(p.Scenario, manifests)
}

// countNodes gives a cluster of hookproof's own as many as the shipped replicas need, unless the scenario says.
func (p *Plan) countNodes() error {
	need, asked := webhooks.NodesToInstall(p.Shipped), p.Scenario.Nodes
	p.Nodes = cmp.Or(asked, need.Needed)
	switch {
	case p.options.Kubeconfig != "":
	case need.Needed > scenario.MaxNodes:
		return fmt.Errorf("%s: %s need %d nodes, and hookproof makes at most %d; install fewer", p.Scenario.Position("install"), need.For, need.Needed, scenario.MaxNodes)
	case p.Nodes < need.Needed:
		return fmt.Errorf("%s: %s", p.Scenario.Position("nodes"), need.Error())
	case asked == 0 && need.Needed > 1:
		p.notes = append(p.notes, fmt.Sprintf("the cluster has %d nodes, since %s cannot share one", p.Nodes, need.For))
	}
	return nil
}

// goesBeyondCore reports whether the run has a check that may apply the release again, or uninstall it.
func (p *Plan) goesBeyondCore() bool {
	return slices.ContainsFunc(p.Checks, func(c *check.Check) bool { return p.Selects(c) && checks.ProfileOf(c) == checks.Full })
}

func (p *Plan) checkAddons() error {
	for i, name := range p.Scenario.Addons {
		if err := spelling.Unknown("add-on", name, addons.Names()); err != nil {
			return fmt.Errorf("%s: %w", p.Scenario.Position("addons", strconv.Itoa(i)), err)
		}
	}
	return nil
}

func (p *Plan) neededAddons(manifests []*unstructured.Unstructured, supplied []addons.Addon) []addons.Addon {
	needed := slices.Concat(p.Path.Describe().Addons, supplied)
	for _, set := range []*owners.Set{p.Owners, p.EarlierOwners} {
		if set != nil {
			needed = append(needed, set.Declared.Traits().Addons...)
		}
	}
	isWanted := func(addon addons.Addon) bool {
		return slices.Contains(p.Scenario.Addons, addon.Name) || addon.ServesAny(manifests)
	}
	needed = append(needed, lists.Where(addons.All(), isWanted)...)
	slices.SortFunc(needed, func(a, b addons.Addon) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(needed, func(a, b addons.Addon) bool { return a.Name == b.Name })
}

// Components lists the platform's images that a run on a cluster of hookproof's own needs, the node first.
func (p *Plan) Components() []images.Component {
	return append([]images.Component{p.Node}, p.needs().AddonImages()...)
}

func (p *Plan) needs() target.Needs {
	path := p.Path.Describe()
	return target.Needs{
		Scenario: p.Scenario, Kubernetes: p.Kubernetes, Node: p.Node, Nodes: p.Nodes, Provider: p.Provider, Addons: p.Addons, Shipped: p.Shipped,
		Namespace: path.Namespace, Reserved: []string{install.RelocatedNamespace, admit.DefaultNamespace}, MadeByCluster: path.MadeByCluster,
	}
}

func (p *Plan) chooseTarget(ctx context.Context) error {
	switch {
	case p.options.Kubeconfig != "":
		guest, err := target.NewGuest(p.options.Kubeconfig, p.options.Registry)
		if err != nil {
			return err
		}
		p.target, p.Kubernetes = guest, guest.Minor(ctx)
	case p.Existing():
		return fmt.Errorf("%s: an existing operator needs --kubeconfig FILE; hookproof never takes the current context unasked", p.Scenario.Position("install"))
	case p.options.Keep:
		p.target = &target.Kept{Resumes: !p.options.Fresh}
	default:
		p.target = &target.Fresh{}
	}
	return nil
}

// checkAsGuest checks what can be known of a run on somebody else's cluster before it starts.
func (p *Plan) checkAsGuest(ctx context.Context) (err error) {
	builds := p.Path.Describe().Builds
	if orders := p.orders.All(); len(orders) > 0 {
		builds = "the image " + orders[0].Name
	}
	if builds != "" && p.options.Registry == "" {
		return fmt.Errorf("%s: %s is made on this host; give --registry REF to push it to, or name only images that the cluster can pull", p.Scenario.File(), builds)
	}
	p.Shipped, err = p.RenderBoth(ctx)
	if err != nil {
		return fmt.Errorf("on somebody else's cluster the package must render beforehand, to show that it installs over nothing: %w", err)
	}
	return nil
}
