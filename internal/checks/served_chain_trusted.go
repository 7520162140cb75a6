package checks

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/subject"
)

var servedChainTrusted = &Check{
	ID: "served-chain-trusted", Level: Required, Needs: []string{"secret-valid", "cabundle-matches"},
	Holds:      "A new handshake with each pod returns the Secret's leaf, and it verifies against each entry's bundle.",
	How:        "Handshakes with each pod through a port-forward. Then it makes the API server open a new connection through the Service, with a copy of each entry that selects only the harness's object.",
	Why:        "Working admission proves nothing about the certificate: the API server keeps its connections, and checks only at the handshake.",
	InTheField: "The server reads another path than the mount and serves a placeholder. Each replica makes its own pair. The chain lacks its intermediate.",
	Remedy:     "Serve the Secret's whole chain from every replica, and make each entry's path one that the server handles.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if !slices.ContainsFunc(t.Start.Pods(), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }) {
			return "", notRun("no pod is running; see webhooks-registered")
		}
		for _, backend := range t.Start.Backends {
			if err := subject.ServesTrusted(backend); err != nil {
				return "", err
			}
			t.Notef("%s serves %s", backend, pki.Describe(backend.Leaves()...))
		}
		if subject.Routed(t.Start) != nil {
			return "", notRun("the API server has no way to the pods; see webhooks-registered")
		}
		unproven, err := t.ProveConnection(ctx, t.Start)
		for _, entry := range unproven {
			t.Notef("%s was judged by the handshake alone, since creating no valid case calls it", entry)
		}
		return fmt.Sprintf("%s trusted; the API server connected anew through %s", count(len(t.Start.Pods()), "pod", "pods"),
			count(len(t.Start.Called())-len(unproven), "entry", "entries")), err
	},
}
