package checks

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var secretMounted = &Check{
	ID: "secret-mounted", Level: Required,
	Holds:      "The serving container mounts the Secret with no subPath, under OLM at both its paths. If it reads the Secret through the API, it serves the Secret's leaf.",
	How:        "Reads the mounts of the container that declares the webhook's port, or of every container if none does.",
	Why:        "The kubelet never refreshes a subPath mount, so the pod serves its first certificate until that expires.",
	InTheField: "Single files are mounted into a folder that holds other things. One install route forgets the mount, and the server falls back on a built-in pair.",
	Remedy:     "Mount the whole Secret at a folder of its own, in the container that serves the webhook.",
	Skip: func(s *subject.Subject) string {
		if s.Certificates.Secret == scenario.NoSecret {
			return "the pair lives only in the container"
		}
		return ""
	},
	Run: func(_ context.Context, t *Trial) (string, error) {
		for _, backend := range t.Start.Backends {
			if backend.Secret == nil {
				return "", notRun("there is no Secret; see secret-valid")
			}
			for _, server := range backend.Servers {
				if err := getsSecret(t, backend, server); err != nil {
					return "", fmt.Errorf("pod %s: %w", server.Pod.Name, err)
				}
			}
		}
		if len(t.Start.Pods()) == 0 {
			return "", notRun("there is no pod; see webhooks-registered")
		}
		return count(len(t.Start.Pods()), "pod", "pods") + " can follow the Secret", nil
	},
}

func getsSecret(t *Trial, backend *probe.Backend, server probe.Server) error {
	candidates := server.Pod.Spec.Containers
	if server.Container != nil {
		candidates = []corev1.Container{*server.Container}
	}
	mounted := false
	for _, container := range candidates {
		for _, mount := range objects.SecretMounts(server.Pod, &container, backend.SecretName) {
			if err := assert.SecretMounted(server.Pod, &container, backend.SecretName, t.Owner.Traits().MountPaths...); err != nil {
				return err
			}
			mounted = true
			t.Notef("pod %s mounts %s at %s", server.Pod.Name, backend.SecretName, mount.MountPath)
		}
	}
	if mounted {
		return nil
	}
	if server.Err != nil && !errors.As(server.Err, &probe.NotServing{}) {
		return server.Err
	}
	if stored := backend.Chain(); server.Err != nil || len(stored) == 0 || !server.Chain[0].Equal(stored[0]) {
		return assert.Wanted("the serving container to mount Secret "+backend.SecretName+", or to serve its leaf", "neither")
	}
	t.Notef("pod %s does not mount %s, and serves its leaf", server.Pod.Name, backend.SecretName)
	return nil
}
