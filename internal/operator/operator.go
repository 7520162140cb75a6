// Package operator is the operator under test, on a real cluster, as the checks see it.
package operator

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/faults"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// state is how far the operator is on the cluster.
type state int

const (
	absent    state = iota // nothing of it is there
	removed                // uninstalled, with whatever that left
	unsettled              // applied, and not known to work
	running                // it has worked since it was applied
	stopped                // scaled to zero after that
)

// Operator implements check.Restorer. One check uses it at a time.
type Operator struct {
	definition     Definition
	client         *kube.Client
	observer       *observe.Observer
	readiness      *observe.ReadinessWatch
	restraint      restraint
	borrowed       borrowed
	isGuest        bool
	missingPreStop string
	// cannotStore says why no generated object may be stored, or nothing.
	cannotStore string
	explorer    *explore.Explorer
	// unchecked is the client that gets past a bypass, once one has been planted. bypassed are the entries that have one now.
	unchecked *kube.Client
	bypassed  webhooks.Entries
	// podHolds are the undos of the namespaces in which no pod may be made, by their names.
	podHolds map[string]faults.Undo
	// lastCount is the API server's, after the last requests that were to be unmasked.
	lastCount *webhooks.Coverage

	state   state
	release release
	first   firstInstall
	cases   caseSet

	// nodes counts those of a cluster of hookproof's own.
	nodes int
	// earlierStorage has the storage version of each CRD under the earlier release.
	earlierStorage map[string]string
	// hasRenewed is set once a renewal has converged.
	hasRenewed   bool
	trafficEvery time.Duration // 0 until it has been measured
	longestLease time.Duration
	searches     map[string]webhooks.Search
	latest       *webhooks.Snapshot
	recording    *check.Record // of the action under way, or nil
	nudged       map[types.UID]time.Time
}

// release is what was last applied.
type release struct {
	path   install.Path
	owners *owners.Set // nil with webhooks off
	// workloads are those that serve webhooks or keep their certificates, as installed.
	workloads []controlled
}

// firstInstall is what later installs are compared with.
type firstInstall struct {
	// described is set once its entries and owners have been noted, whether or not it worked.
	described bool
	// disturbed is set once the harness has changed anything of it.
	disturbed bool
	startup   time.Duration
	snapshot  *webhooks.Snapshot // nil unless it worked
	unsettled error
	earlyLoss error
	baseline  webhooks.Baseline
	owners    []webhooks.Owner
	served    []schema.GroupVersionResource
	// callsBefore is the API server's count at the start, and calls that of this install once it is gone.
	callsBefore webhooks.Coverage
	calls       *webhooks.Coverage
}

// Cluster is where an operator is tested.
type Cluster struct {
	Client  *kube.Client
	Version *version.Version
	Scope   observe.Scope
	// Guest is set on somebody else's cluster, and Disrupt if its owner allows checks that can fail other people's requests.
	Guest, Disrupt bool
	// MissingPreStop is as in check.Facts.
	MissingPreStop string
	// Nodes is 0 for somebody else's cluster, whose nodes are never drained.
	Nodes int
}

// New starts to observe a cluster, before the install. It does so until ctx ends.
func New(ctx context.Context, definition Definition, cluster Cluster) (*Operator, error) {
	observer, err := observe.New(ctx, cluster.Client, cluster.Scope)
	if err != nil {
		return nil, err
	}
	o := &Operator{
		definition:     definition,
		client:         cluster.Client,
		observer:       observer,
		restraint:      newRestraint(cluster, definition.Existing()),
		isGuest:        cluster.Guest,
		missingPreStop: cluster.MissingPreStop,
		nodes:          cluster.Nodes,
		release:        release{path: definition.Path, owners: definition.Owners},
		cases:          caseSet{verdicts: map[string]string{}, ownNamespaces: map[string]map[string]string{}, held: map[*cases.Case]bool{}},
		podHolds:       map[string]faults.Undo{},
		searches:       map[string]webhooks.Search{},
		nudged:         map[types.UID]time.Time{},
	}
	o.cases.all = slices.DeleteFunc(slices.Clone(definition.Cases), func(c *cases.Case) bool { return !c.AppliesTo(cluster.Version) })
	o.explorer = &explore.Explorer{Cluster: exploredCluster{o}, Targets: o.targets, Cases: slices.Concat(o.cases.all, definition.Samples), Settings: definition.Scenario.Generate}
	o.explorer.IsGentle = o.isRestrained
	if cluster.Guest && !cluster.Disrupt {
		o.cannotStore = "storing an object wakes the operator, so on somebody else's cluster it needs --disrupt"
	}
	// On somebody else's cluster a release is installed only into namespaces that the run makes.
	var used []string
	if !cluster.Guest {
		used = o.releaseNamespaces()
	}
	o.borrowed, err = findBorrowed(ctx, o.client, used)
	if err != nil {
		return nil, err
	}
	o.useCaseNamespace(o.usualCaseNamespace())
	o.first.callsBefore, _ = o.Coverage(ctx) // the checks that need the count report that it cannot be read
	o.readiness, err = observer.WatchReadiness(ctx)
	if err != nil {
		return nil, err
	}
	return o, nil
}

// StaticFacts are those that a scenario and its package give, with no cluster.
func StaticFacts(s *scenario.Scenario, path install.Path) check.Facts {
	described := path.Describe()
	facts := check.Facts{
		Scenario: s, Path: described.Name, Namespace: described.Namespace,
		CannotInstall: described.Lacks[install.Installs], CannotRelocate: described.Lacks[install.Relocates],
	}
	_, facts.IsChart = path.(install.Chart)
	_, facts.CanRollBack = path.(install.Reversible)
	return facts
}

// Facts returns what is known so far.
func (o *Operator) Facts() check.Facts {
	facts := StaticFacts(o.definition.Scenario, o.release.path)
	facts.Timeouts, facts.Shipped = o.timeouts(), o.shipped()
	facts.Cases, facts.Samples, facts.Canaries = o.cases.all, o.definition.Samples, o.canaries()
	facts.OtherVersions = len(o.definition.Cases) - len(o.cases.all)
	facts.Nodes, facts.ReadOnly, facts.CannotStore, facts.MissingPreStop = o.nodes, o.restraint.reason != "", o.cannotStore, o.missingPreStop
	facts.Unsettled, facts.First, facts.Baseline = o.first.unsettled, o.first.snapshot, o.first.baseline
	facts.Owners, facts.Served = o.first.owners, o.first.served
	facts.LongestLease, facts.Sightings = o.longestLease, o.readiness.Sightings()
	if set := o.definition.Owners; set != nil {
		if len(facts.Owners) == 0 {
			facts.Owners = []webhooks.Owner{set.Declared.Traits().Owner}
		}
		if user, supplies := set.Declared.(owners.Supplier); supplies {
			facts.Supplied = user.Supplied()
		}
	}
	return facts
}

const slowStart = 30 * time.Second

// timeouts are the scenario's, except that an operator which is slow to start has time for a restart of two pods.
func (o *Operator) timeouts() scenario.Timeouts {
	timeouts := o.definition.Scenario.Timeouts
	if o.first.startup > slowStart {
		timeouts.Converge += 2 * o.first.startup
	}
	return timeouts
}

// JudgeReadiness says whether pods that turn Ready from now on are sighted.
func (o *Operator) JudgeReadiness(judged bool) { o.readiness.SetPaused(!judged) }

// Discard gives the install up as broken.
func (o *Operator) Discard() {
	if o.hasSettled() {
		o.state = unsettled
	}
}

func (o *Operator) hasSettled() bool { return o.state == running || o.state == stopped }

// Recover returns once the install is healthy at its own number of replicas, or with anyScale at
// whatever number above 0 it has.
func (o *Operator) Recover(ctx context.Context, patience time.Duration, anyScale bool) (*webhooks.Snapshot, error) {
	if !o.hasSettled() || o.isRelocated() {
		return nil, check.ErrNotInstalled
	}
	if !anyScale || o.state == stopped {
		if err := o.start(ctx); err != nil {
			return nil, err
		}
	}
	// One look is enough, since the last check has seen it healthy several times over.
	return o.await(ctx, check.Wait{For: "a healthy install", State: check.Healthy, Timeout: patience}, 1)
}

func (o *Operator) isRelocated() bool {
	return o.release.path.Describe().Namespace != o.definition.Path.Describe().Namespace
}

// AwaitRestored waits, with no write, until an existing operator is as sound as it was found.
func (o *Operator) AwaitRestored(ctx context.Context) error {
	o.JudgeReadiness(false)
	_, err := o.Await(ctx, check.Wait{For: "the operator to be healthy with its own objects back", State: check.Trusted, HandsOff: true})
	return err
}
