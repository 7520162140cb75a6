package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var cabundleMatches = &check.Check{
	ID: "cabundle-matches", Level: check.Required, NeedsWebhook: true,
	Holds:      "On a fresh install, every validating, mutating and conversion entry holds the owner's CAs or the leaf itself, and nothing else.",
	How:        "Compares each caBundle with the owner's CAs as sets; they may be in a second Secret. Where they are kept nowhere, the bundle must trust the certificate. cert-manager may issue twice during an install and keep both CAs, so there a CA is only listed if it has the current one's subject, is older by at most `timeouts.install`, and is not in the package. The conversion entry of a CRD with one version is never called, and is only listed.",
	Why:        "Each entry has a bundle of its own, and one stale entry takes down all that it matches.",
	InTheField: "Only the first entry is injected. The mutating configuration or a CRD lacks the injection annotation. A placeholder CA stays beside the real one.",
	Remedy:     "Have the CA written into every entry of every configuration and CRD, and ship no placeholder.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		for _, entry := range t.Start.Entries {
			if entry.Unused {
				t.Notef("%s is never called, since its CRD has one version; it holds %s", entry, pki.Describe(pki.Parse(entry.Bundle())...))
			}
		}
		if len(t.Start.Backends) == 0 {
			return "", check.ErrNoBackend
		}
		// An existing operator's renewals may have left earlier CAs.
		allowsOthers := t.Facts().Existing()
		anchors := map[webhooks.Anchor]int{}
		for _, backend := range t.Start.Backends {
			if len(backend.Authorities)+len(backend.CurrentChain()) == 0 {
				return "", check.NotRun("there is no CA and no certificate to compare with; see secret-valid")
			}
			for _, entry := range backend.Entries {
				anchor, err := webhooks.AnchorOf(backend, entry, t.Start.At)
				if err == nil && !allowsOthers {
					err = holdsNoStrayCA(t, backend, entry)
				}
				if err != nil {
					return "", err
				}
				anchors[anchor]++
			}
		}
		return describeAnchors(anchors), nil
	},
}

func holdsNoStrayCA(t *check.T, backend *webhooks.Backend, entry webhooks.Entry) error {
	facts := t.Facts()
	superseded := webhooks.SupersededCAs(backend, entry, facts.Baseline.Shipped, facts.Timeouts.Install)
	if len(superseded) > 0 {
		t.Notef("%s also holds %s, which its owner replaced during the install", entry, pki.Describe(superseded...))
	}
	return webhooks.NoStrayCA(backend, entry, superseded)
}

func describeAnchors(anchors map[webhooks.Anchor]int) string {
	formats := map[webhooks.Anchor]string{
		webhooks.OwnersCA:   "the owner's CA is in %s",
		webhooks.PinnedLeaf: "the leaf itself is in %s",
		webhooks.UnkeptCA:   "the leaf is trusted by %s, with no stored CA to compare",
	}
	var parts []string
	for _, anchor := range slices.Sorted(maps.Keys(anchors)) {
		parts = append(parts, fmt.Sprintf(formats[anchor], check.Count(anchors[anchor], "entry", "entries")))
	}
	return strings.Join(parts, "; ")
}
