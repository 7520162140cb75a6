package subject

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Install makes one attempt, and waits for the workloads. It nudges no pod, so it takes as long as
// it would for a user.
func (s *Subject) Install(ctx context.Context) error {
	return s.apply(ctx, "the install", s.Ownership, s.Path.Install)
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
	s.installed, s.used, s.serving = true, true, nil
	s.Observer.Expect(ownership.Certificates)
	err := errors.Join(
		s.Kube.EnsureNamespace(ctx, s.Path.Describe().Namespace, s.Scenario.Install.NamespaceLabels),
		s.Kube.EnsureNamespace(ctx, probe.CaseNamespace, s.Scenario.CaseNamespaceLabels))
	if err == nil && ownership.Owner != nil {
		err = ownership.Owner.Prepare(ctx, s.Env())
	}
	if err != nil {
		return err
	}
	return s.attempt(ctx, what, step)
}

func (s *Subject) attempt(ctx context.Context, what string, step func(context.Context, *kube.Client) error) error {
	if err := step(ctx, s.Kube); err != nil {
		return assert.Wanted(what+" to succeed at the first attempt", "%v", err)
	}
	return s.Kube.Await(ctx, what+" to finish", s.Timeouts().Install, s.rolledOut)
}

// Settle waits until a new install is healthy, and notes its workloads as they are meant to be.
func (s *Subject) Settle(ctx context.Context) error {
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
	s.installed = false
	if err := s.Path.Uninstall(ctx, s.Kube); err != nil {
		return assert.Wanted("the uninstall to succeed", "%v", err)
	}
	return s.awaitNoPods(ctx, workloads)
}

// Purge removes the operator and all that it may have left, however broken it is.
func (s *Subject) Purge(ctx context.Context) error {
	if !s.used {
		return nil
	}
	namespace := s.Path.Describe().Namespace
	// First, since a dead webhook can block its own removal.
	if err := s.deleteAdded(ctx, kube.Validating, kube.Mutating); err != nil {
		return err
	}
	if s.installed {
		_ = s.Path.Uninstall(ctx, s.Kube) // whatever that leaves goes below
	}
	s.installed = false
	// Nobody is waiting for a graceful end here.
	if err := s.Kube.CoreV1().Pods(namespace).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}, metav1.ListOptions{}); err != nil {
		return err
	}
	err := s.Kube.DeleteAndWait(ctx, s.Timeouts().Install, kube.Ref{Resource: kube.Namespaces, Name: namespace})
	if err == nil {
		err = s.deleteAdded(ctx, kube.Validating, kube.Mutating, kube.CRDs)
	}
	if err != nil {
		return fmt.Errorf("clear the cluster: %w", err)
	}
	s.Kube.Mapper.Reset()
	s.used, s.Path = false, s.home
	return nil
}

func (s *Subject) deleteAdded(ctx context.Context, resources ...schema.GroupVersionResource) error {
	for _, resource := range resources {
		added, err := s.Observer.Added(ctx, resource)
		if err != nil {
			return err
		}
		var refs []kube.Ref
		for _, object := range added {
			refs = append(refs, kube.Ref{Resource: resource, Name: object.Name})
		}
		// A running operator may put a configuration back at once, so only CRDs are seen gone.
		if resource == kube.CRDs {
			err = s.Kube.DeleteAndWait(ctx, s.Timeouts().Install, refs...)
		} else {
			err = s.Kube.Delete(ctx, refs...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Reinstall makes a clean, healthy install.
func (s *Subject) Reinstall(ctx context.Context) error {
	if err := s.Purge(ctx); err != nil {
		return err
	}
	if err := s.Install(ctx); err != nil {
		return err
	}
	return s.Settle(ctx)
}

// ErrNotInstalled says that a check has removed, moved or discarded the install.
var ErrNotInstalled = errors.New("the operator is not installed")

// Recover returns a snapshot of the install once it is healthy at its own number of replicas.
func (s *Subject) Recover(ctx context.Context, patience time.Duration) (*probe.Snapshot, error) {
	if !s.installed || s.Path != s.home || s.serving == nil {
		return nil, ErrNotInstalled
	}
	if err := s.ScaleBack(ctx); err != nil {
		return nil, err
	}
	return s.Await(ctx, "a healthy install", patience, s.Healthy)
}

// Discard gives the install up as broken.
func (s *Subject) Discard() { s.serving = nil }
