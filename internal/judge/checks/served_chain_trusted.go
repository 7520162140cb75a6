package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var servedChainTrusted = &check.Check{
	ID: "served-chain-trusted", Level: check.Required, Needs: []string{"secret-valid", "cabundle-matches"}, NeedsWebhook: true,
	Holds:      "A new handshake with each pod returns the Secret's leaf, and it verifies against each entry's bundle.",
	How:        "Handshakes with each pod through a port-forward. Then it makes the API server open a new connection through the Service, with a copy of each entry that selects only the harness's object. A server that demands a client certificate fails unless the API server has one, and on hookproof's own cluster it has none.",
	Why:        "Working admission proves nothing about the certificate: the API server keeps its connections, and checks only at the handshake.",
	InTheField: "The server reads another path than the mount and serves a placeholder. Each replica makes its own pair. The chain lacks its intermediate.",
	Remedy:     "Serve the Secret's whole chain from every replica, and make each entry's path one that the server handles.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if !slices.ContainsFunc(t.Start.Backends, (*webhooks.Backend).HasRunningPod) {
			return "", check.NotRun("no pod is running; see webhooks-registered")
		}
		for _, backend := range t.Start.Backends {
			if err := webhooks.Walk(backend, t.Start.At).First(webhooks.Served, webhooks.Trust); err != nil {
				return "", err
			}
			t.Notef("%s serves %s", backend, pki.Describe(backend.Leaves()...))
		}
		if webhooks.Routed(t.Start) != nil {
			return "", check.NotRun("the API server has no way to the pods; see webhooks-registered")
		}
		// The API server of hookproof's own cluster has no client certificate. Another may have one.
		refusal := webhooks.TakesAnyClient(t.Start)
		if refusal != nil && t.Facts().Nodes > 0 {
			return "", refusal
		}
		reconnected, err := t.Extras().Reconnect(ctx)
		if refusal != nil && errors.As(err, new(*assert.Mismatch)) {
			return "", errors.Join(refusal, err)
		} else if err != nil {
			return "", err
		}
		for _, entry := range t.Start.Followed().Where(reconnected.Lacks) {
			t.Notef("%s was judged by the handshake alone", entry)
		}
		pods := check.Count(len(t.Start.Pods()), "pod", "pods")
		if len(reconnected) == 0 {
			return pods + " trusted, by the handshake alone: creating a valid case calls no validating or mutating entry", nil
		}
		return fmt.Sprintf("%s trusted; the API server connected anew through %d of %s", pods, len(reconnected),
			check.Count(len(t.Start.Followed()), "entry", "entries")), nil
	},
}
