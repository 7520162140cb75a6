package subject

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
)

// Install makes one attempt, and waits for the workloads. It nudges no pod, so it takes as long as
// it would for a user.
func (s *Subject) Install(ctx context.Context) error {
	if s.Existing() {
		s.installed = true
		return s.ensureCaseNamespace(ctx)
	}
	began := time.Now()
	err := s.apply(ctx, "the install", s.Ownership, s.Path.Install)
	if err == nil && s.startup == 0 {
		s.startup = time.Since(began)
	}
	return err
}

// InstallEarlier installs the scenario's earlier release, and waits until it is healthy.
func (s *Subject) InstallEarlier(ctx context.Context) error {
	// That release is not the one under test.
	defer s.Readiness.Pause(s.Readiness.Pause(true))
	if err := s.apply(ctx, "the earlier release's install", s.Earlier, s.Path.InstallEarlier); err != nil {
		return err
	}
	// Today's cases need not be its cases, so only its certificates are judged.
	_, err := s.Await(ctx, "the earlier release to serve", s.Timeouts().Converge, func(_ context.Context, snapshot *probe.Snapshot) error {
		return sound(snapshot, s.Earlier.Certificates)
	})
	return err
}

// Upgrade goes from the earlier release to the present one.
func (s *Subject) Upgrade(ctx context.Context) error {
	return s.apply(ctx, "the upgrade", s.Ownership, s.Path.Upgrade)
}

// Reapply applies the present release again.
func (s *Subject) Reapply(ctx context.Context) error {
	return s.attempt(ctx, "applying the same release again", s.Path.Reapply)
}

func (s *Subject) apply(ctx context.Context, what string, ownership Ownership, step func(context.Context, *kube.Client) error) error {
	namespace := s.Path.Describe().Namespace
	if err := s.AwaitCleared(ctx, namespace); err != nil {
		return err
	}
	s.installed, s.used, s.stopped, s.serving = true, true, false, nil
	s.Expect(ownership.Certificates)
	err := errors.Join(s.Kube.EnsureNamespace(ctx, namespace, s.Scenario.Install.NamespaceLabels), s.ensureCaseNamespace(ctx))
	if err == nil {
		err = s.applyPrerequisites(ctx)
	}
	if err == nil && ownership.Owner != nil {
		err = ownership.Owner.Prepare(ctx, s.Env())
	}
	if err != nil {
		return err
	}
	return s.attempt(ctx, what, step)
}

// ensureCaseNamespace labels no namespace that is somebody else's.
func (s *Subject) ensureCaseNamespace(ctx context.Context) error {
	name := s.Admitter.Namespace
	exists, err := s.Kube.Exists(ctx, objects.Ref{Resource: objects.Namespaces, Name: name})
	if err != nil || exists && (s.Existing() || !s.Observer.InScope(name)) {
		return err
	}
	wanted := s.Scenario.CaseNamespaceLabels
	if name == s.Path.Describe().Namespace {
		wanted = labels.Merge(s.Scenario.Install.NamespaceLabels, wanted)
	}
	return s.Kube.EnsureNamespace(ctx, name, wanted)
}

func (s *Subject) attempt(ctx context.Context, what string, step func(context.Context, *kube.Client) error) error {
	return s.watchingPulls(ctx, func(ctx context.Context) error {
		if err := step(ctx, s.Kube); errors.As(err, &install.Mistake{}) {
			return await.Final{Err: err}
		} else if err != nil {
			return install.Blame(what+" to succeed at the first attempt", err)
		}
		return s.Kube.Await(ctx, what+" to finish (timeouts.install)", s.Timeouts().Install, s.rolledOut)
	})
}

// watchingPulls ends a wait as soon as a pod's image cannot be had, which is no fault of the operator.
func (s *Subject) watchingPulls(ctx context.Context, wait func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	pull := make(chan error, 1)
	go func(namespace string) {
		pull <- s.Observer.AwaitFailedPull(ctx, namespace)
		stop()
	}(s.Path.Describe().Namespace)
	err := wait(ctx)
	stop()
	if pullErr := <-pull; err != nil && pullErr != nil {
		return await.Final{Err: pullErr}
	}
	return err
}

// Settle waits until a new install is healthy, and notes its workloads as they are meant to be.
func (s *Subject) Settle(ctx context.Context) error {
	s.misjudgedSince = time.Time{}
	snapshot, err := s.AwaitHealthy(ctx, "admission to work")
	if err != nil {
		return err
	}
	workloads, err := s.Observer.Workloads(ctx)
	s.serving = append([]probe.Workload{}, snapshot.Serving(workloads)...) // not nil, even if there is none
	if s.FirstCertificates == nil {
		s.FirstCertificates = s.OwnCertificates(snapshot)
	}
	return err
}

// OwnCertificates are the leaves, and the CAs if the install makes those too.
func (s *Subject) OwnCertificates(snapshot *probe.Snapshot) (own []*x509.Certificate) {
	for _, backend := range snapshot.Backends {
		if own = append(own, backend.Leaves()...); s.Owner.Traits().MakesCA {
			own = append(own, backend.CAs()...)
		}
	}
	return own
}

// Uninstall removes the release as its users would, and waits until its pods have ended.
func (s *Subject) Uninstall(ctx context.Context) error {
	workloads, err := s.Observer.Workloads(ctx)
	if err != nil {
		return err
	}
	if err := s.RemoveStored(ctx); err != nil {
		return err
	}
	s.installed = false
	return s.watchingPulls(ctx, func(ctx context.Context) error {
		if err := s.Path.Uninstall(ctx, s.Kube); err != nil {
			return install.Blame("the uninstall to succeed", err)
		}
		return s.awaitNoPods(ctx, workloads)
	})
}

// Reinstall makes a clean, healthy install.
func (s *Subject) Reinstall(ctx context.Context) error {
	if s.Existing() {
		return errors.New("the operator did not recover, and is not hookproof's to reinstall")
	}
	if err := s.Purge(ctx); err != nil {
		return err
	}
	return s.InstallHealthy(ctx)
}

// InstallHealthy is Install and Settle.
func (s *Subject) InstallHealthy(ctx context.Context) error {
	if err := s.Install(ctx); err != nil {
		return err
	}
	return s.Settle(ctx)
}

// AwaitRestored waits, with no write, until an existing operator is as sound as it was found.
func (s *Subject) AwaitRestored(ctx context.Context) error {
	s.HandsOff = true
	s.Readiness.Pause(true)
	_, err := s.Await(ctx, "the operator to be healthy with its own objects back", s.Timeouts().Converge,
		func(_ context.Context, snapshot *probe.Snapshot) error { return sound(snapshot, s.Certificates) }, s.RolledOut)
	return err
}

// ErrNotInstalled says that a check has removed, moved or discarded the install.
var ErrNotInstalled = errors.New("the operator is not installed")

// Recover returns a snapshot of the install once it is healthy at its own number of replicas, or with
// anyScale at whatever number above 0 it has.
func (s *Subject) Recover(ctx context.Context, patience time.Duration, anyScale bool) (*probe.Snapshot, error) {
	if !s.installed || s.Path != s.home || s.serving == nil {
		return nil, ErrNotInstalled
	}
	if !anyScale || s.stopped {
		if err := s.ScaleBack(ctx); err != nil {
			return nil, err
		}
	}
	return s.Await(ctx, "a healthy install", patience, s.Healthy)
}

// Discard gives the install up as broken.
func (s *Subject) Discard() { s.serving = nil }
