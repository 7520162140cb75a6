package webhooks

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Renewal is what the harness did when it asked for one Secret to be renewed.
type Renewal struct {
	// Planted are certificates that the harness itself wrote, which do not count as renewed ones.
	Planted []*x509.Certificate
	// NewCA is set if a new CA must follow.
	NewCA bool
	// Search is set if the trigger had to be found.
	Search *Search
}

// Renewed holds once the Secret and every pod have a leaf that is not among the old ones, and
// every bundle has what the owner now signs with. before is the backend as it was.
func Renewed(before, backend *Backend, renewal Renewal, old []*x509.Certificate, now time.Time) error {
	old = slices.Concat(old, before.Leaves(), renewal.Planted)
	if stored := backend.StoredChain(); len(stored) > 0 && pki.Contains(old, stored[0]) {
		err := assert.Wanted("a renewed certificate in Secret "+backend.SecretName, "%s still there, valid until %s",
			pki.Describe(stored[0]), stored[0].NotAfter.Format(time.RFC3339))
		return remedy.With(err, "Reissue the certificate while running, when it nears its end; if the operator is asked in another way, "+
			"such as by a restart or an annotation, name that under certificates.renew.")
	}
	for _, server := range backend.Servers {
		if server.Err == nil && pki.Contains(old, server.Chain[0]) {
			err := assert.Wanted(server.String()+" to serve the renewed certificate", "it still serving %s", pki.Describe(server.Chain[0]))
			return remedy.With(err, "Reload the pair whenever it changes, in every replica, by watching the folder and not the files, which the kubelet swaps by a link.")
		}
	}
	if len(backend.Authorities) == 0 {
		return nil
	}
	if renewal.NewCA && len(pki.Without(backend.Authorities, slices.Concat(before.Authorities, renewal.Planted))) == 0 {
		err := assert.Wanted("a renewed CA", "still only %s", pki.Describe(backend.Authorities...))
		return remedy.With(err, "Look at the CA's end date as well as the leaf's, and replace the CA when it nears its end.")
	}
	for _, entry := range backend.Entries {
		if _, err := AnchorOf(backend, entry, now); err != nil {
			return err
		}
	}
	return nil
}

// ChangedCA reports whether a renewal has brought a leaf that the earlier bundles would not trust,
// or a CA that was not there before.
func ChangedCA(before, after *Backend, planted []*x509.Certificate, now time.Time) bool {
	if len(after.Authorities) > 0 {
		return len(pki.Without(after.Authorities, slices.Concat(before.Authorities, planted))) > 0
	}
	chain := after.CurrentChain()
	pinned := pki.Contains(pki.Parse(after.Entries[0].Bundle()), chain[0])
	// A pinned leaf changes with each renewal, so the name of its issuer's key must tell.
	if earlier := before.CurrentChain(); pinned && len(chain[0].AuthorityKeyId) > 0 {
		return !slices.Equal(chain[0].AuthorityKeyId, earlier[0].AuthorityKeyId)
	}
	return before.Trusts(chain, now) != nil
}
