package subject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Condition is a judgment on a snapshot.
type Condition func(context.Context, *probe.Snapshot) error

// Routed holds if there is a webhook, and each entry's Service and port lead to Ready pods.
func Routed(snapshot *probe.Snapshot) error {
	if !slices.ContainsFunc(snapshot.Entries, func(entry probe.Entry) bool { return !entry.Unused }) {
		return assert.Wanted("at least one webhook", "that the install registered none")
	}
	for _, backend := range snapshot.Backends {
		if err := routed(backend); err != nil {
			return fmt.Errorf("%s: %w", backend.Entries[0], err)
		}
	}
	return nil
}

func routed(backend *probe.Backend) error {
	switch {
	case backend.Service == nil:
		return assert.Wanted(backend.String(), "that it does not exist")
	case backend.Exposed == nil:
		return assert.Wanted(fmt.Sprintf("port %d on %s", backend.Port, backend), "no such port")
	case len(backend.Servers) == 0:
		return assert.Wanted("pods behind "+backend.String(), "none with the labels %q and the target port %s",
			labels.Set(backend.Service.Spec.Selector), &backend.Exposed.TargetPort)
	}
	for _, server := range backend.Servers {
		if err := assert.PodReady(server.Pod); err != nil {
			return err
		}
	}
	return nil
}

// ErrNoSecret is no fault of the operator, which may well be built that way.
var ErrNoSecret = errors.New("the pods serve a trusted certificate that is in no Secret of their namespace; if it lives only in the container, set `certificates.secret: none`")

// SecretValid holds if the backend's Secret holds a pair that could be served for its Service.
func SecretValid(backend *probe.Backend) error {
	if backend.Secret == nil && backend.SecretName != "" {
		return assert.Wanted("Secret "+backend.SecretName, "that it does not exist")
	} else if backend.Secret == nil {
		var mounted []string
		for _, server := range backend.Servers {
			if mounted = objects.MountedSecrets(server.Pod); server.Err == nil && len(mounted) == 0 && trustedByAll(backend, server) == nil {
				return ErrNoSecret
			}
		}
		return assert.Wanted(fmt.Sprintf("a Secret with the key %s for %s", backend.Keys.Cert, backend),
			"none; the pods mount %q (see certificates.secret and certificates.keys)", mounted)
	}
	err := assert.KeyFits(backend.Stored(backend.Keys.Cert), backend.Stored(backend.Keys.Key))
	if err == nil {
		err = assert.ServesName(backend.Chain()[0], backend.DNSName(), time.Now())
	}
	if err != nil {
		return fmt.Errorf("Secret %s: %w", backend.SecretName, err)
	}
	return nil
}

// ServesTrusted holds if each pod serves the Secret's leaf, if there is a Secret, and each entry trusts it.
func ServesTrusted(backend *probe.Backend) error {
	for _, server := range backend.Servers {
		err := probe.Answers(server.Err)
		if stored := backend.Chain(); err == nil && len(stored) > 0 {
			err = assert.SameLeaf(server.Chain[0], stored[0])
		}
		if err != nil {
			return fmt.Errorf("pod %s: %w", server.Pod.Name, err)
		}
		if err := trustedByAll(backend, server); err != nil {
			return err
		}
	}
	return nil
}

func trustedByAll(backend *probe.Backend, server probe.Server) error {
	for _, entry := range backend.Entries {
		if err := assert.Trusted(server.Chain, entry.Bundle(), backend.DNSName(), time.Now()); err != nil {
			return fmt.Errorf("pod %s, %s: %w", server.Pod.Name, entry, err)
		}
	}
	return nil
}

// sound judges the certificates before the pods' readiness, since they are often why a pod is not Ready.
func sound(snapshot *probe.Snapshot, certificates scenario.Certificates) error {
	for _, backend := range snapshot.Backends {
		if !slices.ContainsFunc(backend.Servers, func(server probe.Server) bool { return server.Pod.Status.Phase == corev1.PodRunning }) {
			continue
		}
		if err := SecretValid(backend); err != nil && certificates.Secret != scenario.NoSecret {
			return err
		}
		if err := ServesTrusted(backend); err != nil {
			return err
		}
	}
	return Routed(snapshot)
}

// Healthy holds if every pod is up and serves a trusted, current certificate, and admission works.
func (s *Subject) Healthy(ctx context.Context, snapshot *probe.Snapshot) error {
	if err := sound(snapshot, s.Certificates); err != nil {
		return err
	}
	if err := s.rolledOut(ctx); err != nil {
		return err
	}
	return s.admissionWorks(ctx)
}

// Replaced holds if none of the old pods serves any more, or with gone, if they have all ended.
func Replaced(old []*corev1.Pod, gone bool) Condition {
	return func(_ context.Context, snapshot *probe.Snapshot) error {
		present := snapshot.Pods()
		for _, backend := range snapshot.Backends {
			if gone {
				present = append(present, backend.Leaving...)
			}
		}
		if survivors := Survivors(old, present); len(survivors) > 0 {
			return assert.Wanted("the old pods to be replaced", "pod %s still there", survivors[0].Name)
		}
		return nil
	}
}

// Survivors are those of the present pods that were among the old ones.
func Survivors(old, present []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(present), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(old, func(earlier *corev1.Pod) bool { return earlier.UID == pod.UID })
	})
}

// Calm holds if no pod is terminating.
func Calm(_ context.Context, snapshot *probe.Snapshot) error {
	for _, backend := range snapshot.Backends {
		if len(backend.Leaving) > 0 {
			return assert.Wanted("the old pods to end", "pod %s still terminating", backend.Leaving[0].Name)
		}
	}
	return nil
}
