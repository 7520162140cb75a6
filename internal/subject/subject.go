// Package subject is the operator under test, on its cluster: how to install it, what it means for
// it to be healthy, and how to get it back there. Checks are written in its terms.
package subject

import (
	"context"
	"crypto/x509"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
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
	Cases   []*cases.Case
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
	// Watch, if set, sees every snapshot of a wait before any pod is nudged.
	Watch func(*probe.Snapshot)

	home      install.Path // Path, unless a check has relocated the operator
	installed bool
	used      bool // since the last purge
	canaries  []*cases.Case
	serving   []probe.Workload // as installed, before any scaling
	nudged    map[types.UID]time.Time
}

// New starts to observe a cluster that does not have the operator yet.
func New(ctx context.Context, definition Definition, client *kube.Client, kubernetes *version.Version) (*Subject, error) {
	observer, err := probe.NewObserver(ctx, client)
	if err != nil {
		return nil, err
	}
	s := &Subject{Definition: definition, home: definition.Path, Kube: client, Observer: observer, Admitter: probe.Admitter{Kube: client}, nudged: map[types.UID]time.Time{}}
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

// Timeouts are the scenario's.
func (s *Subject) Timeouts() scenario.Timeouts { return s.Scenario.Timeouts }

// Env is the subject as its certificate owner sees it.
func (s *Subject) Env() owners.Env {
	return owners.Env{
		Kube: s.Kube, Path: s.Path, Dir: filepath.Dir(s.Scenario.File()), Restart: s.Restart,
		Await: func(ctx context.Context, what string, holds func(*probe.Snapshot) error) error {
			_, err := s.Await(ctx, what, s.Timeouts().Converge, func(_ context.Context, snapshot *probe.Snapshot) error { return holds(snapshot) })
			return err
		},
	}
}
