package check

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Operator is all that a check sees of the operator under test.
type Operator interface {
	// Facts returns what is known so far, with no request to the cluster.
	Facts() Facts
	// Observe takes a snapshot.
	Observe(context.Context) (*webhooks.Snapshot, error)
	// Coverage reads what the API server has called in this run so far.
	Coverage(context.Context) (webhooks.Coverage, error)
	// Await returns the snapshot with which a wait ended.
	Await(context.Context, Wait) (*webhooks.Snapshot, error)
	cases.Admitter
	// Explorer makes objects from schemas, and keeps what became of them.
	Explorer() *explore.Explorer
	// Act does something, and waits for its goal. The record is never nil, and after an error holds what came before it.
	Act(context.Context, Action) (*Record, error)
	// Plant puts a fault in place. Until the install is restored, a pod that turns Ready is not judged.
	Plant(context.Context, Fault) (undo func(context.Context) error, err error)
	// Extras are what only a single check needs.
	Extras() Extras
}

// Restorer is what the executor needs besides, to give each check the install that it starts from.
type Restorer interface {
	Operator
	// Review is Observe, and brings the facts on the first install up to date.
	Review(context.Context) (*webhooks.Snapshot, error)
	// Recover returns once the install is healthy at its own number of replicas.
	Recover(ctx context.Context, patience time.Duration) (*webhooks.Snapshot, error)
	// Purge removes the operator and all that it may have left, however broken it is.
	Purge(context.Context) error
	// Discard gives the install up as broken.
	Discard()
}

// ErrNotInstalled is Recover's error when a check has removed, moved or discarded the install.
var ErrNotInstalled = errors.New("the operator is not installed")

// Facts are what the scenario says, and what the run has learnt so far.
type Facts struct {
	Scenario *scenario.Scenario
	// Timeouts are the scenario's, with more time for an operator that is slow to start.
	Timeouts scenario.Timeouts

	// Path names the install path, and Namespace the one that it installs into.
	Path, Namespace string
	// CannotInstall and CannotRelocate say why the path cannot, or nothing.
	CannotInstall, CannotRelocate string
	// IsChart is set if Helm installs it, and CanRollBack if the path has a way back from an upgrade.
	IsChart, CanRollBack bool
	// Nodes counts those of a cluster of hookproof's own. It is 0 on somebody else's.
	Nodes int
	// ReadOnly is set if no fault may be planted. CannotStore says why no generated object may be stored, or nothing.
	ReadOnly    bool
	CannotStore string
	// MissingPreStop names a preStop program that an image from Go lacks, or nothing.
	MissingPreStop string
	// Shipped are the package's objects.
	Shipped []*unstructured.Unstructured

	// Cases are those for this cluster's version, and OtherVersions counts the rest.
	Cases         []*cases.Case
	OtherVersions int
	// Samples are the scenario's unverified cases, which are not among Cases.
	Samples []*cases.Case
	// Canaries are cases that reach an entry and that the operator gets right: at most one for each kind and verdict.
	Canaries []*cases.Case

	// Unsettled is why the first install never became healthy, or nil.
	Unsettled error
	// First is the first install once it was healthy, or nil.
	First    *webhooks.Snapshot
	Baseline webhooks.Baseline
	// Owners are those of the first install's backends, or until then the scenario's.
	Owners []webhooks.Owner
	// Served are the resources that the API server had after the first install.
	Served []schema.GroupVersionResource
	// Supplied is the data that the harness last wrote as the user.
	Supplied map[string][]byte
	// LongestLease is the length of those in the operator's namespace, as of the last deletion of pods.
	LongestLease time.Duration
	// ProbeTimes say how long each pod took from its start until its probes said yes, where that was seen.
	ProbeTimes map[types.UID]time.Duration
	// Sightings are the handshakes with webhook pods as they turned Ready.
	Sightings []webhooks.Sighting
}

// Existing reports whether the operator was there before the run.
func (f Facts) Existing() bool { return f.CannotInstall != "" }

// FirstCertificates are the first install's leaves, and its CAs if it made those too.
func (f Facts) FirstCertificates() []*x509.Certificate {
	if f.First == nil {
		return nil
	}
	return f.First.OwnCertificates()
}
