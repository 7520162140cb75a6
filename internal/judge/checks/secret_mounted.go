package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var secretMounted = &check.Check{
	ID: "secret-mounted", Level: check.Required, NeedsWebhook: true,
	Holds:      "The serving container mounts the Secret with no subPath, under OLM at both its paths, and does not take the pair by secretKeyRef instead. If it reads the Secret through the API, it serves the Secret's leaf.",
	How:        "Reads the mounts of the container that declares the webhook's port, or of every container if none does.",
	Why:        "The kubelet never refreshes a subPath mount or a variable, so the pod serves its first certificate until that expires.",
	InTheField: "Single files are mounted into a folder that holds other things. One install route forgets the mount, and the server falls back on a built-in pair.",
	Remedy:     "Mount the whole Secret at a folder of its own, in the container that serves the webhook.",
	Skip: func(facts check.Facts) string {
		if !slices.ContainsFunc(facts.Owners, func(owner webhooks.Owner) bool { return owner.HasSecret }) {
			return "the pair lives only in the container"
		}
		return ""
	},
	Run: func(_ context.Context, t *check.T) (string, error) {
		var pods []*corev1.Pod
		for _, backend := range t.Start.Backends {
			if !backend.Owner.HasSecret {
				continue
			}
			if backend.Secret == nil {
				return "", check.NotRun("there is no Secret; see secret-valid")
			}
			if err := webhooks.Walk(backend, t.Start.At).First(webhooks.Mount); err != nil {
				return "", err
			}
			for _, server := range backend.Servers {
				if err := getsSecret(t, backend, server); err != nil {
					return "", fmt.Errorf("%s: %w", server, err)
				}
				if !webhooks.ContainsPod(pods, server.Pod) {
					pods = append(pods, server.Pod)
				}
			}
		}
		if len(pods) == 0 {
			return "", check.NotRun("there is no pod; see webhooks-registered")
		}
		return check.Count(len(pods), "pod mounts the Secret or serves", "pods mount the Secret or serve") + " its leaf", nil
	},
}

func getsSecret(t *check.T, backend *webhooks.Backend, server webhooks.Server) error {
	mounts := server.Mounts(backend.SecretName)
	for _, mount := range mounts {
		t.Notef("%s mounts %s at %s", server, backend.SecretName, mount.MountPath)
	}
	if len(mounts) > 0 {
		return nil
	}
	if server.Err != nil && !errors.As(server.Err, new(*assert.Mismatch)) {
		return server.Err
	}
	stored := backend.StoredChain()
	if server.Err != nil || len(stored) == 0 || !server.Chain[0].Equal(stored[0]) {
		return assert.Wanted("the serving container to mount Secret "+backend.SecretName+", or to serve its leaf", "neither")
	}
	t.Notef("%s does not mount %s, and serves its leaf", server, backend.SecretName)
	return nil
}
