package webhooks

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/remedy"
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

// NoStrayCA holds if the entry's bundle has nothing but the owner's CAs and the current chain.
func NoStrayCA(backend *Backend, entry Entry) error {
	if len(backend.Authorities) == 0 {
		return nil
	}
	stray := pki.Without(pki.Parse(entry.Bundle()), slices.Concat(backend.Authorities, backend.CurrentChain()))
	if len(stray) == 0 {
		return nil
	}
	err := assert.Wanted("only the owner's CA "+pki.Describe(backend.Authorities...), "also %s", pki.Describe(stray...))
	return remedy.With(fmt.Errorf("%s: %w", entry, err), "Ship no placeholder or pasted CA in the caBundle: whoever has its key is trusted too.")
}
