package webhooks

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

const keepCertificateAdvice = "Keep the certificate across releases. Where the CA must change, add the new one to the caBundle before a pod serves its leaf, and keep the old one until the old pods have gone."

// podPort is one pod behind one port.
type podPort struct {
	Endpoint
	pod types.UID
}

// chains has all that each pod may have served. A bundle is foreign only if it trusts none of them.
type chains map[podPort][][]*x509.Certificate

func (c chains) add(key podPort, chain []*x509.Certificate) {
	if !slices.ContainsFunc(c[key], hasLeafOf(chain)) {
		c[key] = append(c[key], chain)
	}
}

func hasLeafOf(chain []*x509.Certificate) func([]*x509.Certificate) bool {
	return func(other []*x509.Certificate) bool { return other[0].Equal(chain[0]) }
}

// possibleChains are those that a pod was seen to serve, and any other that their Secret held, since the pod may have reloaded unseen.
func (c Changeover) possibleChains() chains {
	possible := chains{}
	for _, snapshot := range c.Snapshots {
		for _, backend := range snapshot.Backends {
			for _, server := range backend.Servers {
				if server.Err == nil {
					possible.add(podPort{backend.Endpoint, server.Pod.UID}, server.Chain)
				}
			}
		}
	}
	for _, backend := range c.first().BySecret() {
		stored := c.storedChains(backend)
		isStored := func(chain []*x509.Certificate) bool { return slices.ContainsFunc(stored, hasLeafOf(chain)) }
		for key, seen := range possible {
			if !slices.ContainsFunc(seen, isStored) {
				continue
			}
			for _, chain := range stored {
				possible.add(key, chain)
			}
		}
	}
	return possible
}

func (c Changeover) storedChains(backend *Backend) (stored [][]*x509.Certificate) {
	for _, write := range slices.Concat(c.Before, c.Writes) {
		if chain := pki.Parse(write.Data[backend.Keys.Cert]); write.Ref == backend.SecretRef() && len(chain) > 0 {
			stored = append(stored, chain)
		}
	}
	return stored
}

func (c Changeover) trusts(entry Entry, chain []*x509.Certificate) error {
	endpoint, _ := entry.Endpoint()
	return assert.Trusted(chain, entry.Bundle(), endpoint.DNSName(), c.last().At)
}

// untrusted is nil unless the entry's bundle is blank, or foreign to a ready pod.
func (c Changeover) untrusted(entry Entry, state routes, leaves chains) error {
	if len(pki.Parse(entry.Bundle())) == 0 {
		err := assert.Wanted(entry.String()+" to keep its caBundle", "that it was blanked")
		return remedy.With(err, "Leave the caBundle out of the manifests, placeholder and all, and change the configuration in place. What refills the bundle always comes later.")
	}
	endpoint, _ := entry.Endpoint()
	for _, pod := range state.ready(endpoint) {
		possible := leaves[podPort{endpoint, pod.UID}]
		isTrusted := func(chain []*x509.Certificate) bool { return c.trusts(entry, chain) == nil }
		if len(possible) > 0 && !slices.ContainsFunc(possible, isTrusted) {
			err := fmt.Errorf("%s did not trust the ready pod %s: %w", entry, pod.Name, c.trusts(entry, possible[0]))
			return remedy.With(err, keepCertificateAdvice)
		}
	}
	return nil
}

// overlapped holds if each ready pod had a leaf that an entry trusted both before a write and after it. A bundle
// and a pod cannot change at the same instant, so otherwise there was a gap, however short.
func (c Changeover) overlapped(before, after routes, leaves chains) error {
	earlier := before.entries()
	for _, entry := range after.entries().Where(c.first().Followed().Has) {
		old, wasThere := earlier.Find(entry)
		endpoint, _ := entry.Endpoint()
		oldEndpoint, _ := old.Endpoint()
		if !wasThere || old.Holder != entry.Holder || oldEndpoint != endpoint || bytes.Equal(old.Bundle(), entry.Bundle()) {
			continue
		}
		bothTrust := func(chain []*x509.Certificate) bool {
			return c.trusts(old, chain) == nil && c.trusts(entry, chain) == nil
		}
		for _, pod := range after.ready(endpoint) {
			possible := leaves[podPort{endpoint, pod.UID}]
			if len(possible) > 0 && !slices.ContainsFunc(possible, bothTrust) {
				return assert.Wanted(entry.String()+" to trust the ready pod "+pod.Name+" throughout", "that one write replaced its CA, with no overlap")
			}
		}
	}
	return nil
}

// trustedWhenSeen finds what the writes leave open: a pod that had not yet reloaded its Secret when the old CA was dropped.
func (c Changeover) trustedWhenSeen() error {
	for _, snapshot := range c.Snapshots[1:] {
		for _, backend := range snapshot.Backends {
			kept := *backend
			kept.Entries = backend.Entries.Where(c.first().Followed().Has)
			for _, server := range backend.Servers {
				// A pod that has ended by the next snapshot may have been told to stop before its handshake.
				if server.Err != nil || !objects.IsReady(server.Pod) || !c.wasServingAfter(snapshot, server) {
					continue
				}
				if err := kept.Trusts(server.Chain, snapshot.At); err != nil {
					return fmt.Errorf("a gap while the ready %s was not trusted by %w", server, err)
				}
			}
		}
	}
	return nil
}

func (c Changeover) wasServingAfter(snapshot *Snapshot, server Server) bool {
	return slices.ContainsFunc(c.Snapshots, func(later *Snapshot) bool {
		return later.At.After(snapshot.At) && ContainsPod(later.Pods(), server.Pod)
	})
}
