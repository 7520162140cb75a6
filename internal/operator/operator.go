// Package operator is the operator under test, on a real cluster, as the checks see it. It only joins
// its parts, each of which owns its state: release, pods, certs and admission.
package operator

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/operator/admission"
	"github.com/hookproof/hookproof/internal/operator/certs"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/operator/pods"
	"github.com/hookproof/hookproof/internal/operator/races"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/nodenet"
)

// Operator implements check.Restorer. One check uses it at a time.
type Operator struct {
	*watcher
	Release   *release.Release
	Certs     *certs.Certs
	Admission *admission.Admission
	First     *FirstInstall

	// run ends when the run does.
	run        context.Context
	cluster    Cluster
	definition release.Definition
	pods       *pods.Pods
	traffic    *admission.Traffic
	readiness  *observe.ReadinessWatch
	stopwatch  *races.Stopwatch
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
	// Folder lasts as long as a kept cluster, and is empty for any other.
	Folder string
	// Network is nil for somebody else's cluster.
	Network *nodenet.Network
}

func (c Cluster) expose() direct.Expose {
	if c.Network == nil {
		return nil
	}
	return c.Network.Expose
}

// New starts to observe a cluster, before the install. It does so until ctx ends.
func New(ctx context.Context, definition release.Definition, cluster Cluster) (*Operator, error) {
	observer, err := observe.New(ctx, cluster.Client, cluster.Scope)
	if err != nil {
		return nil, err
	}
	site := &observe.Site{Client: cluster.Client, Observer: observer, Timeouts: definition.Scenario.Timeouts}
	o := &Operator{run: ctx, cluster: cluster, definition: definition, First: newFirstInstall(ctx, cluster.Client)}
	o.Release, err = release.New(ctx, site, definition, cluster.Guest)
	if err != nil {
		return nil, err
	}
	restraint := &admission.Restraint{}
	if cluster.Guest && !cluster.Disrupt {
		restraint = admission.NewRestraint(definition.Existing())
	}
	o.Admission = admission.New(site, admission.Settings{
		Scenario: definition.Scenario, Samples: definition.Samples, Words: definition.Words, Prerequisites: definition.CasePrerequisites, Restraint: restraint, Expose: cluster.expose(),
		Cases:    slices.DeleteFunc(slices.Clone(definition.Cases), func(c *cases.Case) bool { return !c.AppliesTo(cluster.Version) }),
		RunsPods: func(namespace string) bool { return slices.Contains(o.Release.Namespaces(), namespace) },
	})
	o.Admission.Explorer.Corpus = definition.Corpus
	o.Admission.Explorer.MayStore = func() bool { return restraint.CannotStore() == "" }
	o.Admission.Namespaces.Reset(o.home())
	o.Release.Stored = o.Admission.Stored
	o.traffic = &admission.Traffic{Canaries: o.Admission.Canaries}
	o.pods = &pods.Pods{Site: site, IsExisting: definition.Existing()}
	o.Certs = &certs.Certs{
		Site: site, Definition: definition, Release: o.Release, Searches: map[string]webhooks.Search{}, Memory: certs.Memory(cluster.Folder),
		Restart: func(ctx context.Context) error { return o.pods.Restart(ctx, false) },
	}
	o.watcher = &watcher{Site: site, release: o.Release, certs: o.Certs, admission: o.Admission, first: o.First, restraint: restraint}
	o.Certs.Await = o.Await
	o.stopwatch = &races.Stopwatch{Client: cluster.Client}
	o.readiness, err = observer.WatchReadiness(ctx, o.stopwatch.Time)
	if err != nil {
		return nil, err
	}
	o.Logs = o.readiness.Logs
	return o, nil
}

// Facts returns what is known so far.
func (o *Operator) Facts() check.Facts {
	facts := o.Release.Facts()
	o.First.addTo(&facts)
	facts.Timeouts, facts.Nodes, facts.MissingPreStop = o.Timeouts, o.cluster.Nodes, o.cluster.MissingPreStop
	facts.ReadOnly, facts.CannotStore = o.restraint.Holds(), o.restraint.CannotStore()
	facts.Cases, facts.Samples, facts.Canaries = o.Admission.Cases, o.definition.Samples, o.Admission.Canaries.List()
	facts.OtherVersions = len(o.definition.Cases) - len(facts.Cases)
	facts.Supplied, facts.LongestLease, facts.Sightings = o.Certs.Supplied(), o.pods.LongestLease, o.readiness.Sightings()
	facts.ProbeTimes = o.stopwatch.Times()
	return facts
}

// Admit sends requests, once what the cases need is there.
func (o *Operator) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	if err := o.Admission.EnsurePrepared(ctx); err != nil {
		return nil, err
	}
	return o.Admission.Admit(ctx, requests...)
}

// Explorer is the run's one, so that all checks share what it has found.
func (o *Operator) Explorer() *explore.Explorer { return o.Admission.Explorer }

// Coverage reads what the API server has called since the run began.
func (o *Operator) Coverage(ctx context.Context) (webhooks.Coverage, error) {
	return o.First.callsSince(ctx)
}

// Restraint says why the operator may not be disturbed as it is now, or nothing.
func (o *Operator) Restraint(ctx context.Context) (reason string, err error) {
	if o.Release.State >= release.Unsettled {
		err = o.restraint.Review(ctx, o.Observer)
	}
	return o.restraint.Reason, err
}

// ImagesRun lists the images of all containers that have started during the run.
func (o *Operator) ImagesRun() []string { return o.readiness.ImagesRun() }
