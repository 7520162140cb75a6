package webhooks

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Anchor is what a bundle's trust in a backend rests on.
type Anchor int

// A bundle holds one of these.
const (
	OwnersCA Anchor = iota
	PinnedLeaf
	// UnkeptCA is a CA that trusts the leaf, where the owner keeps none to compare with.
	UnkeptCA
)

// AnchorOf holds if the entry's bundle has the owner's CAs, or else the leaf itself. The backend must
// have authorities or a certificate.
func AnchorOf(backend *Backend, entry Entry, now time.Time) (Anchor, error) {
	chain := backend.CurrentChain()
	anchor, err := OwnersCA, assert.BundleHolds(entry.Bundle(), backend.Authorities)
	switch {
	case err == nil && len(backend.Authorities) > 0:
	case len(chain) > 0 && pki.Contains(pki.Parse(entry.Bundle()), chain[0]):
		anchor, err = PinnedLeaf, nil
	case len(backend.Authorities) == 0:
		// The name is another link's business.
		anchor, err = UnkeptCA, assert.Trusted(chain, entry.Bundle(), "", now)
	}
	if err != nil {
		return anchor, remedy.With(fmt.Errorf("%s: %w", entry, err), bundleAdvice)
	}
	return anchor, nil
}

// SupersededCAs are those in the entry's bundle that the owner made and replaced during an install,
// which takes no longer than span. cert-manager may issue twice for a new Certificate, and then
// merges the second CA with the first. A CA that the package ships is never one of them.
func SupersededCAs(backend *Backend, entry Entry, shipped Entries, span time.Duration) []*x509.Certificate {
	if backend.Owner.Merging == "" {
		return nil
	}
	others := pki.Without(pki.Parse(entry.Bundle()), backend.Authorities)
	for _, inPackage := range shipped {
		others = pki.Without(others, pki.Parse(inPackage.Bundle()))
	}
	return lists.Where(others, func(other *x509.Certificate) bool {
		return slices.ContainsFunc(backend.Authorities, func(current *x509.Certificate) bool {
			later := current.NotBefore.Sub(other.NotBefore)
			return bytes.Equal(current.RawSubject, other.RawSubject) && later >= 0 && later <= span
		})
	})
}

// NoStrayCA holds if the entry's bundle has nothing but the owner's CAs, current or superseded, and the current chain.
func NoStrayCA(backend *Backend, entry Entry, superseded []*x509.Certificate) error {
	if len(backend.Authorities) == 0 {
		return nil
	}
	stray := pki.Without(pki.Parse(entry.Bundle()), slices.Concat(backend.Authorities, superseded, backend.CurrentChain()))
	if len(stray) == 0 {
		return nil
	}
	err := assert.Wanted("only the owner's CA "+pki.Describe(backend.Authorities...), "also %s", pki.Describe(stray...))
	return remedy.With(fmt.Errorf("%s: %w", entry, err), "Ship no placeholder or pasted CA in the caBundle: whoever has its key is trusted too.")
}
