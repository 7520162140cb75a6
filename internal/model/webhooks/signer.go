package webhooks

import (
	"time"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// WithStoredPair returns the backend with Secret and Keys set to the pair that its owner stores. Where the
// leaf is in memory, that pair is the CA's.
func (b *Backend) WithStoredPair() *Backend {
	if !b.LeafInMemory || b.CASecret == nil {
		return b
	}
	stored := *b
	stored.Secret, stored.Keys = b.CASecret.Secret, scenario.Keys{Cert: b.CASecret.Cert, Key: b.CASecret.Key}
	return &stored
}

// Pair returns the CA that the Secret has the key of, or nil.
func (s *CASecret) Pair() *pki.Pair { return pki.FindPair(pki.Parse(s.Data[s.Cert]), s.Data[s.Key]) }

// signerLink stands for the Secret of a backend whose leaf is in memory.
func signerLink(backend *Backend, now time.Time) Link {
	link := Link{Kind: SecretLink, Name: backend.SecretName, Detail: "the CA and its key; the leaf is in memory", Subject: "Secret " + backend.SecretName}
	if backend.Owner.HasSecret {
		err := assert.Wanted("a leaf from the scenario's owner, "+backend.Owner.Name, "only a CA, with which the pods sign their own")
		link.note(Stored, remedy.With(err, "Set `certificates.owner: operator` in the scenario."))
	}
	link.note(Stored, remedy.With(canSign(backend.CASecret, now), "Make a new CA whenever the Secret has none that is in date and fits its key."))
	return link
}

func canSign(secret *CASecret, now time.Time) error {
	const wanted = "a CA to sign with"
	if secret == nil {
		return assert.Wanted(wanted, "that the Secret does not exist")
	}
	ca := secret.Pair()
	if ca == nil {
		return assert.Wanted(wanted, "no certificate in %s that fits %s", secret.Cert, secret.Key)
	}
	if now.After(ca.Cert.NotAfter) {
		return assert.Wanted(wanted, "one that expired on %s", ca.Cert.NotAfter.Format(time.DateOnly))
	}
	return nil
}
