package owners

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
)

// soon is close enough for any renewal threshold, and far enough that nothing runs out in mid-run.
func soon() time.Time    { return time.Now().Add(45 * time.Minute) }
func expired() time.Time { return time.Now().Add(-time.Hour) }

// storedSigner returns a CA of the Secret whose key is there too, or a self-signed leaf, or nil. It
// need not be the leaf's own issuer: a leaf signed straight by the root is trusted just as well.
func storedSigner(backend *probe.Backend) *pki.Pair {
	chain := backend.Chain()
	if len(chain) == 0 {
		return nil
	}
	if ca := pki.FindPair(slices.Concat(backend.CAs(), chain), backend.Stored(backend.Keys.CAKey)); ca != nil {
		return ca
	}
	if leaf := chain[0]; leaf.CheckSignature(leaf.SignatureAlgorithm, leaf.RawTBSCertificate, leaf.Signature) == nil {
		return pki.FindPair(chain[:1], backend.Stored(backend.Keys.Key))
	}
	return nil
}

// redate rewrites the Secret so that its leaf, and with ca its issuer, end at notAfter, and merges
// patch into the same write. Without the issuer's key it forges a CA too, which is only fit for a
// chain that is meant to be replaced unused. It returns what it planted.
func redate(ctx context.Context, env Env, backend *probe.Backend, notAfter time.Time, ca bool, patch map[string]any) ([]*x509.Certificate, error) {
	chain, authorities, signer := backend.Chain(), backend.CAs(), storedSigner(backend)
	if len(chain) == 0 {
		return nil, errors.New("the Secret holds no certificate to re-sign")
	}
	var planted []*x509.Certificate
	var err error
	isRoot := signer != nil && bytes.Equal(signer.Cert.RawIssuer, signer.Cert.RawSubject)
	switch {
	// An intermediate cannot be re-signed without the root's key.
	case signer == nil, ca && !isRoot && notAfter.Before(time.Now()):
		caEnd := time.Now().AddDate(0, 11, 0)
		if ca {
			caEnd = notAfter
		}
		if signer, err = pki.NewCA("hookproof-forged-ca", caEnd); err != nil {
			return nil, err
		}
		chain, authorities, planted = chain[:1], []*x509.Certificate{signer.Cert}, []*x509.Certificate{signer.Cert}
	case ca && isRoot && !signer.Cert.Equal(chain[0]):
		aged, err := signer.Redate(signer.Cert, notAfter)
		if err != nil {
			return nil, fmt.Errorf("re-sign the CA: %w", err)
		}
		chain, authorities, planted = replace(chain, signer.Cert, aged), replace(authorities, signer.Cert, aged), []*x509.Certificate{aged}
	}
	leaf, err := signer.Redate(chain[0], notAfter)
	if err != nil {
		return nil, fmt.Errorf("re-sign the leaf: %w", err)
	}
	data := map[string]any{backend.Keys.Cert: pki.Encode(replace(chain, chain[0], leaf)...)}
	if len(backend.CAs()) > 0 {
		data[backend.Keys.CA] = pki.Encode(replace(authorities, chain[0], leaf)...)
	}
	write := map[string]any{"data": data}
	if metadata, given := patch["metadata"]; given {
		write["metadata"] = metadata
	}
	return append(planted, leaf), env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, write)
}

func replace(list []*x509.Certificate, old, replacement *x509.Certificate) []*x509.Certificate {
	list = slices.Clone(list)
	if index := slices.IndexFunc(list, old.Equal); index >= 0 {
		list[index] = replacement
	}
	return list
}
