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

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// soon is close enough for any renewal threshold, and far enough that nothing runs out in mid-run.
func soon() time.Time    { return time.Now().Add(45 * time.Minute) }
func expired() time.Time { return time.Now().Add(-time.Hour) }

// storedSigner returns a CA whose key is in one of the Secrets, or a self-signed leaf, or nil. It
// need not be the leaf's own issuer: a leaf signed straight by the root is trusted just as well.
func storedSigner(backend *webhooks.Backend) *pki.Pair {
	chain := backend.StoredChain()
	if len(chain) == 0 {
		return nil
	}
	if ca := pki.FindPair(slices.Concat(backend.StoredCAs(), chain), backend.Stored(backend.Keys.CAKey)); ca != nil {
		return ca
	}
	if backend.CASecret != nil {
		return backend.CASecret.Pair()
	}
	if leaf := chain[0]; leaf.CheckSignature(leaf.SignatureAlgorithm, leaf.RawTBSCertificate, leaf.Signature) == nil {
		return pki.FindPair(chain[:1], backend.Stored(backend.Keys.Key))
	}
	return nil
}

// redate rewrites the Secret so that its leaf, and with ca its issuer, end at notAfter, and sets the
// annotations in the same write. It returns what it planted.
func redate(ctx context.Context, env Env, backend *webhooks.Backend, notAfter time.Time, ca bool, annotations map[string]string) ([]*x509.Certificate, error) {
	aged, err := age(backend, notAfter, ca)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{backend.Keys.Cert: pki.Encode(aged.chain...)}
	if len(pki.Parse(backend.Stored(backend.Keys.CA))) > 0 {
		data[backend.Keys.CA] = pki.Encode(aged.authorities...)
	}
	write := map[string]any{"data": data}
	if len(annotations) > 0 {
		write["metadata"] = kube.Nested(annotations, "annotations")
	}
	if err := env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, write); err != nil {
		return nil, err
	}
	// The CA comes second. The other way round, an old leaf could overwrite the operator's answer to the old CA.
	second := backend.CASecret
	if second == nil || aged.ca == nil {
		return aged.planted(), nil
	}
	authorities := replace(pki.Parse(second.Data[second.Cert]), storedSigner(backend).Cert, aged.ca)
	ref := objects.SecretRef(second.Namespace, second.Name)
	return aged.planted(), env.Kube.Patch(ctx, ref, types.MergePatchType, kube.Nested(pki.Encode(authorities...), "data", second.Cert))
}

// agedChain is a Secret's certificates with other dates.
type agedChain struct {
	chain, authorities []*x509.Certificate
	// ca is the stored CA with its new date, and forged one that stands in for it. Each may be nil.
	ca, forged *x509.Certificate
}

func (a agedChain) planted() []*x509.Certificate {
	all := []*x509.Certificate{a.forged, a.ca, a.chain[0]}
	return slices.DeleteFunc(all, func(certificate *x509.Certificate) bool { return certificate == nil })
}

// age forges a CA where it lacks the issuer's key, which is only fit for a chain that is meant to be replaced unused.
func age(backend *webhooks.Backend, notAfter time.Time, ca bool) (aged agedChain, err error) {
	aged = agedChain{chain: backend.StoredChain(), authorities: backend.StoredCAs()}
	if len(aged.chain) == 0 {
		return aged, errors.New("the Secret holds no certificate to re-sign")
	}
	oldLeaf, signer := aged.chain[0], storedSigner(backend)
	isRoot := signer != nil && bytes.Equal(signer.Cert.RawIssuer, signer.Cert.RawSubject)
	// An intermediate cannot be re-signed without the root's key.
	rootMustExpire := ca && !isRoot && notAfter.Before(time.Now())
	switch {
	case signer == nil, rootMustExpire:
		caEnd := time.Now().AddDate(0, 11, 0)
		if ca {
			caEnd = notAfter
		}
		signer, err = pki.NewCA("hookproof-forged-ca", caEnd)
		if err != nil {
			return aged, err
		}
		aged = agedChain{chain: aged.chain[:1], authorities: []*x509.Certificate{signer.Cert}, forged: signer.Cert}
	case ca && isRoot && !signer.Cert.Equal(oldLeaf):
		aged.ca, err = signer.Redate(signer.Cert, notAfter)
		if err != nil {
			return aged, fmt.Errorf("re-sign the CA: %w", err)
		}
		aged.chain = replace(aged.chain, signer.Cert, aged.ca)
		aged.authorities = replace(aged.authorities, signer.Cert, aged.ca)
	}
	leaf, err := signer.Redate(oldLeaf, notAfter)
	if err != nil {
		return aged, fmt.Errorf("re-sign the leaf: %w", err)
	}
	aged.chain = replace(aged.chain, oldLeaf, leaf)
	aged.authorities = replace(aged.authorities, oldLeaf, leaf)
	return aged, nil
}

func replace(list []*x509.Certificate, old, replacement *x509.Certificate) []*x509.Certificate {
	list = slices.Clone(list)
	if index := slices.IndexFunc(list, old.Equal); index >= 0 {
		list[index] = replacement
	}
	return list
}
