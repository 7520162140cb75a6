package check

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Operator is all that a check sees of the operator under test.
type Operator interface {
	// Facts returns what is known so far, with no request to the cluster.
	Facts() Facts
	// Observe takes a snapshot.
	Observe(context.Context) (*webhooks.Snapshot, error)
	// Coverage reads what the API server has called so far.
	Coverage(context.Context) (webhooks.Coverage, error)
	// Await returns the snapshot with which a wait ended.
	Await(context.Context, Wait) (*webhooks.Snapshot, error)
	// Admit sends requests through admission. Its error means that no answer came.
	Admit(context.Context, ...Request) ([]Answer, error)
	// Explorer makes objects from schemas, and keeps what became of them.
	Explorer() *explore.Explorer
	// Act does something, and waits for its goal. The record is never nil, and after an error holds what came before it.
	Act(context.Context, Action) (*Record, error)
	// Plant puts a fault in place.
	Plant(context.Context, Fault) (undo func(context.Context) error, err error)
}

// Restorer is what the executor needs besides, to give each check the install that it starts from.
type Restorer interface {
	Operator
	// Recover returns once the install is healthy at its own number of replicas, or with anyScale at
	// whatever number above 0 it has.
	Recover(ctx context.Context, patience time.Duration, anyScale bool) (*webhooks.Snapshot, error)
	// Purge removes the operator and all that it may have left, however broken it is.
	Purge(context.Context) error
	// Discard gives the install up as broken.
	Discard()
	// JudgeReadiness says whether pods that turn Ready from now on are sighted.
	JudgeReadiness(bool)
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

// Verb is what a request does with its case.
type Verb int

// Only DryRun stores nothing for good. It stores a base meanwhile, unless Store has.
const (
	DryRun Verb = iota
	Store
	// List, Read, Replace, Apply and Label are for a stored case, in any version.
	List
	Read
	Replace
	Apply
	Label
	// Delete only asks for the deletion.
	Delete
	RemoveFinalizers
	// Remove deletes a case if it was stored, and sees it gone, whatever the operator says. Its message names any finalizers that it took off.
	Remove
)

// Request is one case to send.
type Request struct {
	Verb Verb
	Case *cases.Case
	// Namespace, if set, takes the place of the cases' own for a dry run.
	Namespace string
	// Until, if set, has the request repeated until it gets this verdict.
	Until cases.Verdict
	// Patient has it repeated while its call fails, until timeouts.converge has passed.
	Patient bool
	// Unchecked sends it past the entries that have a Bypass.
	Unchecked bool
	// Unmask has a dry run's failed call come back as one, also where failurePolicy Ignore hides it.
	Unmask bool
}

// DryRuns makes a request of each case.
func DryRuns(list ...*cases.Case) (requests []Request) {
	for _, c := range list {
		requests = append(requests, Request{Case: c})
	}
	return requests
}

// Answer is what became of a request.
type Answer struct {
	cases.Outcome
	// Selection says which entries a dry run of a user's case was due to reach.
	Selection webhooks.Selection
}

// ErrBorrowedNamespace is DeleteNamespace's error for a namespace that was there before the install.
var ErrBorrowedNamespace = errors.New("hookproof did not make the namespace")
