package subject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	nudgeEvery = time.Second
	// At first a pod is nudged only once the bundles trust its next leaf, or the harness would cause
	// a gap itself. But some operators write the bundle from their mounted files.
	nudgeAnyway = 3 * time.Second
)

// Await takes snapshots until one meets all conditions, and returns it. Meanwhile it nudges pods
// whose mount is behind their Secret.
func (s *Subject) Await(ctx context.Context, what string, timeout time.Duration, conditions ...Condition) (*probe.Snapshot, error) {
	var snapshot *probe.Snapshot
	began := time.Now()
	err := s.Kube.Await(ctx, what, timeout, func(ctx context.Context) (err error) {
		if snapshot, err = s.Observer.Snapshot(ctx); err != nil {
			return err
		}
		if s.Watch != nil {
			s.Watch(snapshot)
		}
		for _, holds := range conditions {
			if err := holds(ctx, snapshot); err != nil {
				s.nudge(ctx, snapshot, began)
				return err
			}
		}
		return nil
	})
	// Whatever was awaited, a pod that cannot run here is the reason, and no judgment.
	if lack := (clusterLack{}); err != nil && errors.As(s.rolledOut(ctx), &lack) {
		return nil, fmt.Errorf("waited for %s: %w", what, lack)
	}
	return snapshot, err
}

// AwaitHealthy waits for a snapshot that is healthy and meets further conditions.
func (s *Subject) AwaitHealthy(ctx context.Context, what string, further ...Condition) (*probe.Snapshot, error) {
	return s.Await(ctx, what, s.Timeouts().Converge, append([]Condition{s.Healthy}, further...)...)
}

// nudge saves the minute or more that the kubelet takes to refresh a mounted Secret.
func (s *Subject) nudge(ctx context.Context, snapshot *probe.Snapshot, began time.Time) {
	for _, backend := range snapshot.Backends {
		stored := backend.Chain()
		if len(stored) == 0 || s.HandsOff {
			continue
		}
		trusted := !slices.ContainsFunc(backend.Entries, func(entry probe.Entry) bool {
			return assert.Trusted(stored, entry.Bundle(), backend.DNSName(), time.Now()) != nil
		})
		for _, server := range backend.Servers {
			if server.Pod.Status.Phase != corev1.PodRunning || !slices.Contains(objects.MountedSecrets(server.Pod), backend.SecretName) {
				continue
			}
			onlyMountBehind := trusted && server.Err == nil && !server.Chain[0].Equal(stored[0])
			if (onlyMountBehind || time.Since(began) > nudgeAnyway) && time.Since(s.nudged[server.Pod.UID]) > nudgeEvery {
				s.nudged[server.Pod.UID] = time.Now()
				_ = s.Kube.Touch(ctx, objects.PodRef(server.Pod)) // without it the wait is only longer
			}
		}
	}
}
