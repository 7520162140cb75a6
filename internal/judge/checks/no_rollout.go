package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

func isOLMs(owner webhooks.Owner) bool { return owner.Name == webhooks.OwnerOLM }

func unlessOLMRenews(facts check.Facts) string {
	switch {
	case !slices.ContainsFunc(facts.Owners, isOLMs):
		return "it is for a certificate that OLM makes"
	case facts.First != nil && facts.Nodes == 0:
		return "it pauses OLM, which hookproof does only on a cluster of its own"
	}
	return ""
}

// reloadsWithoutRollout is a renewal as under OLM v1, where only the Secret and the bundles change.
func reloadsWithoutRollout(ctx context.Context, t *check.T) (message string, err error) {
	start, err := t.Await(ctx, check.CalmAnd(check.Healthy))
	if err != nil {
		return "", err
	}
	var undos []func(context.Context) error
	defer func() {
		for _, undo := range slices.Backward(undos) {
			err = errors.Join(err, undo(ctx))
		}
	}()
	plant := func(fault check.Fault) error {
		undo, err := t.Plant(ctx, fault)
		if err == nil {
			undos = append(undos, undo)
		}
		return err
	}
	if err := plant(check.PausedOLM{}); err != nil {
		return "", err
	}
	var swapped []webhooks.Rule
	for _, backend := range lists.Where(start.BySecret(), func(backend *webhooks.Backend) bool { return isOLMs(backend.Owner) }) {
		isServed, err := swapPair(start, backend, plant)
		if err != nil {
			return "", err
		}
		swapped = append(swapped, isServed)
	}
	end, err := t.Await(ctx, check.Wait{For: "the pods to take up a new pair with no rollout", Until: swapped})
	if err != nil {
		return "", remedy.With(err, "Reload the pair whenever its files change, since OLM v1 does not restart the pods at a renewal.")
	}
	if webhooks.Undisturbed(start.Pods(), end.Pods()) != nil {
		return "the pods restarted by themselves, and took up a new pair", nil
	}
	return "the pods took up a new pair with no rollout", nil
}

// swapPair adds a new CA to the bundles, and puts a leaf of it into the Secret. The rule holds once every pod serves that leaf.
func swapPair(start *webhooks.Snapshot, backend *webhooks.Backend, plant func(check.Fault) error) (webhooks.Rule, error) {
	old := backend.StoredChain()[0]
	ca, err := pki.Foreign()
	if err != nil {
		return nil, err
	}
	leaf, err := ca.Issue(old.DNSNames, ca.Cert.NotAfter)
	if err != nil {
		return nil, err
	}
	key, err := leaf.KeyPEM()
	if err != nil {
		return nil, err
	}
	sharesSecret := func(other *webhooks.Backend) bool { return other.SecretRef() == backend.SecretRef() }
	entries := lists.Gather(lists.Where(start.Backends, sharesSecret), func(other *webhooks.Backend) webhooks.Entries { return other.Entries })
	bothCAs := pki.Encode(append(backend.StoredCAs(), ca.Cert)...)
	if err := plant(check.WrongBundle{Entries: entries, Bundle: bothCAs}); err != nil {
		return nil, err
	}
	data := map[string][]byte{backend.Keys.Cert: pki.Encode(leaf.Cert), backend.Keys.Key: key}
	return func(snapshot *webhooks.Snapshot) error {
		now := snapshot.Backend(backend.Endpoint)
		if now == nil || len(now.Servers) == 0 {
			return assert.Wanted("a pod behind "+backend.String(), "none")
		}
		for _, server := range now.Servers {
			err := server.Err
			if err == nil {
				err = assert.SameLeaf(server.Chain[0], leaf.Cert)
			}
			if err != nil {
				return fmt.Errorf("pod %s: %w", server.Pod.Name, err)
			}
		}
		return nil
	}, plant(check.DamagedSecret{Backend: backend, Data: data})
}
