// Package subject is the operator under test, on its cluster: how to install it, what it means for
// it to be healthy, and how to get it back there. Checks are written in its terms.
package subject

import (
	"cmp"
	"context"
	"crypto/x509"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/owners"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Ownership is a release's certificate owner with its settings. Owner is nil with webhooks off.
type Ownership struct {
	Owner        owners.Owner
	Certificates scenario.Certificates
}

// Definition is what a scenario makes of the operator before any cluster exists.
type Definition struct {
	Scenario *scenario.Scenario
	Path     install.Path
	Ownership
	Earlier Ownership
	Edits   *install.Edits
	Cases   []*cases.Case

	Prerequisites, CasePrerequisites []*unstructured.Unstructured
}

// Subject is used by one check at a time.
type Subject struct {
	Definition
	Kube      *kube.Client
	Observer  *probe.Observer
	Readiness *probe.ReadinessWatch
	Admitter  probe.Admitter

	// OtherVersions counts the cases that are not for this cluster, and have been left out of Cases.
	OtherVersions int
	// FirstCertificates are the OwnCertificates of the first install.
	FirstCertificates []*x509.Certificate
	// Unsettled is why the first install never became healthy, or nil.
	Unsettled error
	// Verdicts are those that the cases got when they were first judged, by their keys.
	Verdicts map[string]string
	// HandsOff keeps waits from nudging the pods.
	HandsOff bool
	// Watch, if set, sees every snapshot of a wait before any pod is nudged.
	Watch func(*probe.Snapshot)

	home           install.Path // Path, unless a check has relocated the operator
	installed      bool
	used           bool          // since the last purge
	stopped        bool          // scaled to 0
	startup        time.Duration // of the first install
	canaries       []*cases.Case
	misjudgedSince time.Time
	stored         []objects.Ref
	casesPrepared  bool
	serving        []probe.Workload // as installed, before any scaling
	nudged         map[types.UID]time.Time
}

// New starts to observe a cluster, before the install.
func New(ctx context.Context, definition Definition, client *kube.Client, kubernetes *version.Version, scope probe.Scope) (*Subject, error) {
	observer, err := probe.NewObserver(ctx, client, scope)
	if err != nil {
		return nil, err
	}
	s := &Subject{Definition: definition, home: definition.Path, Kube: client, Observer: observer, Verdicts: map[string]string{}, nudged: map[types.UID]time.Time{}}
	s.Expect(s.Certificates)
	s.Cases = nil
	for _, c := range definition.Cases {
		if c.AppliesTo(kubernetes) {
			s.Cases = append(s.Cases, c)
		}
	}
	s.OtherVersions = len(definition.Cases) - len(s.Cases)
	s.Readiness, err = observer.WatchReadiness(ctx)
	return s, err
}

// Timeouts are the scenario's, except that an operator which is slow to start has time for a restart of two pods.
func (s *Subject) Timeouts() scenario.Timeouts {
	timeouts := s.Scenario.Timeouts
	if s.startup > slowStart {
		timeouts.Converge += 2 * s.startup
	}
	return timeouts
}

const slowStart = 30 * time.Second

// Existing reports whether the operator was there before the run.
func (s *Subject) Existing() bool { return s.Path.Describe().Lacks[install.Installs] != "" }

// Expect has the observer and the cases follow the release that Path installs.
func (s *Subject) Expect(certificates scenario.Certificates) {
	path, caseNamespace := s.Path.Describe(), cmp.Or(s.Scenario.CaseNamespace, probe.DefaultCaseNamespace)
	if path.WatchesOwnNamespace || caseNamespace == s.home.Describe().Namespace {
		caseNamespace = path.Namespace
	}
	s.Admitter = probe.Admitter{Kube: s.Kube, Namespace: caseNamespace}
	s.Observer.Expect(probe.Expectation{Certificates: certificates, Namespace: path.Namespace, CaseNamespace: caseNamespace})
}

// Env is the subject as its certificate owner sees it.
func (s *Subject) Env() owners.Env {
	return owners.Env{
		Kube: s.Kube, Path: s.Path, Dir: filepath.Dir(s.Scenario.File()), Restart: s.Restart, Converge: s.Timeouts().Converge,
		Await: func(ctx context.Context, what string, holds func(*probe.Snapshot) error) error {
			_, err := s.Await(ctx, what, s.Timeouts().Converge, func(_ context.Context, snapshot *probe.Snapshot) error { return holds(snapshot) })
			return err
		},
	}
}
