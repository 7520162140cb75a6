package checks

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var cabundleMatches = &Check{
	ID: "cabundle-matches", Level: Required,
	Holds:      "On a fresh install, every validating, mutating and conversion entry holds exactly the owner's CAs.",
	How:        "Compares each caBundle with the owner's CAs as sets. Where those are kept nowhere, the bundle must trust the certificate. The conversion entry of a CRD with one version is never called, and is only listed.",
	Why:        "Each entry has a bundle of its own, and one stale entry takes down all that it matches.",
	InTheField: "Only the first entry is injected. The mutating configuration or a CRD lacks the injection annotation. A placeholder CA stays beside the real one.",
	Remedy:     "Have the CA written into every entry of every configuration and CRD, and ship no placeholder.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		for _, entry := range t.Start.Entries {
			if entry.Unused {
				t.Notef("%s is never called, since its CRD has one version; it holds %s", entry, pki.Describe(pki.Parse(entry.Bundle())...))
			}
		}
		if len(t.Start.Backends) == 0 {
			return "", errNoBackend
		}
		compare := assert.BundleEquals
		if t.Existing() {
			compare = assert.BundleHolds // its renewals may have left earlier CAs
		}
		for _, backend := range t.Start.Backends {
			if err := bundlesHold(ctx, t, backend, compare); err != nil {
				return "", err
			}
		}
		return "the owner's CA is in " + count(len(t.Start.Called()), "entry", "entries"), nil
	},
}

// bundlesHold compares each of the backend's bundles with the owner's CAs.
func bundlesHold(ctx context.Context, t *Trial, backend *probe.Backend, compare func([]byte, []*x509.Certificate) error) error {
	authorities, err := t.Owner.Authorities(ctx, t.Env(), backend)
	if err != nil {
		return err
	}
	chain := backend.Current()
	for _, entry := range backend.Entries {
		switch {
		case len(authorities) > 0:
			err = compare(entry.Bundle(), authorities)
		case len(chain) > 0:
			// The name is secret-valid's business.
			err = assert.Trusted(chain, entry.Bundle(), "", time.Now())
		default:
			return notRun("there is no CA and no certificate to compare with; see secret-valid")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
	}
	return nil
}
