package pods

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const (
	refreshEvery = time.Second
	// At first a mount is refreshed only once the bundles trust its next leaf, or the harness would cause
	// a gap itself. But some operators write the bundle from their mounted files.
	refreshAnyway = 3 * time.Second
)

// Mounts saves the minute or more that the kubelet takes to refresh a mounted Secret. It is for one wait.
type Mounts struct {
	client    *kube.Client
	began     time.Time
	refreshed map[types.UID]time.Time
}

// NewMounts begins a wait.
func NewMounts(client *kube.Client) *Mounts {
	return &Mounts{client: client, began: time.Now(), refreshed: map[types.UID]time.Time{}}
}

// Refresh annotates each pod that is due, upon which the kubelet looks at its volumes.
func (m *Mounts) Refresh(ctx context.Context, snapshot *webhooks.Snapshot) {
	for _, backend := range snapshot.Backends {
		stored := backend.StoredChain()
		if len(stored) == 0 {
			continue
		}
		nextIsTrusted := backend.Trusts(stored, snapshot.At) == nil
		for _, server := range backend.Servers {
			pod := server.Pod
			if pod.Status.Phase != corev1.PodRunning || !slices.Contains(objects.MountedSecrets(pod), backend.SecretName) {
				continue
			}
			onlyMountIsBehind := nextIsTrusted && server.Err == nil && !server.Chain[0].Equal(stored[0])
			isDue := onlyMountIsBehind || time.Since(m.began) > refreshAnyway
			if isDue && time.Since(m.refreshed[pod.UID]) > refreshEvery {
				m.refreshed[pod.UID] = time.Now()
				_ = m.client.Touch(ctx, objects.PodRef(pod)) // without it the wait is only longer
			}
		}
	}
}
