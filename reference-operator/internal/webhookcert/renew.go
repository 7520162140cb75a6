package webhookcert

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour

	leafLifetime    = 90 * day
	leafRenewBefore = 30 * day
	caLifetime      = 5 * 365 * day
	caRenewBefore   = 365 * day // longer than a leaf lives, so that no leaf outlasts its CA
	clockSkew       = time.Hour
)

// A step is one write to the Secret. Its value is the reason of the Event that records it.
type step string

const (
	stepNone     step = ""
	stepAddCA    step = "CARenewed"
	stepNewLeaf  step = "CertificateRenewed"
	stepDropCA   step = "ExpiredCARemoved"
	stepStartNew step = "CertificateIssued"
)

// next returns what the Secret should hold after one more step. It depends on the Secret and the
// clock alone, so any replica can take the next step, at any time after any other.
//
// A new CA and a leaf signed by it never come in one step while the present leaf still works. The
// caller publishes ca.crt between steps, so the API server trusts a CA before any pod serves its
// leaf, and trusts the old CA for as long as any pod could.
func next(data map[string][]byte, dnsName string, now time.Time) (map[string][]byte, step, error) {
	stored := decode(data[caKey])
	current := slices.DeleteFunc(slices.Clone(stored), func(ca *x509.Certificate) bool { return now.After(ca.NotAfter) })
	signer := findSigner(current, data[caKeyKey], dnsName, now)
	pair, _ := validate(data, dnsName, now)

	switch {
	case signer == nil && pair == nil:
		return startNew(dnsName, now)
	case signer == nil:
		return addCA(data, current, now)
	case pair == nil, now.Add(leafRenewBefore).After(pair.Leaf.NotAfter), pair.Leaf.CheckSignatureFrom(signer.cert) != nil:
		renewed, err := withNewLeaf(data, signer, dnsName, now)
		return renewed, stepNewLeaf, err
	case len(current) < len(stored):
		pruned := maps.Clone(data)
		pruned[caKey] = encode(current...)
		return pruned, stepDropCA, nil
	}
	return data, stepNone, nil
}

// findSigner returns the CA that keyPEM belongs to, if it has time left and its leaves would verify.
func findSigner(cas []*x509.Certificate, keyPEM []byte, dnsName string, now time.Time) *signed {
	for _, ca := range cas {
		pair, err := tls.X509KeyPair(encode(ca), keyPEM)
		key, canSign := pair.PrivateKey.(crypto.Signer)
		if err != nil || !canSign || now.Add(caRenewBefore).After(ca.NotAfter) {
			continue
		}
		signer := &signed{cert: ca, key: key}
		// A trial covers whatever else can bar a CA: its flags, its start date, a name constraint.
		if trial, err := withNewLeaf(map[string][]byte{caKey: encode(ca)}, signer, dnsName, now); err == nil {
			if _, err := validate(trial, dnsName, now); err == nil {
				return signer
			}
		}
	}
	return nil
}

// startNew replaces everything. Nothing in the Secret works, so there is no trust to carry over.
func startNew(dnsName string, now time.Time) (map[string][]byte, step, error) {
	data, _, err := addCA(map[string][]byte{}, nil, now)
	if err != nil {
		return nil, stepNone, err
	}
	data, _, err = next(data, dnsName, now)
	return data, stepStartNew, err
}

func addCA(data map[string][]byte, earlier []*x509.Certificate, now time.Time) (map[string][]byte, step, error) {
	ca, err := newCA(now)
	if err != nil {
		return nil, stepNone, err
	}
	data = maps.Clone(data)
	data[caKey] = encode(append([]*x509.Certificate{ca.cert}, earlier...)...)
	data[caKeyKey], err = ca.keyPEM()
	return data, stepAddCA, err
}

func withNewLeaf(data map[string][]byte, ca *signed, dnsName string, now time.Time) (map[string][]byte, error) {
	leaf, err := newLeaf(ca, dnsName, now)
	if err != nil {
		return nil, err
	}
	data = maps.Clone(data)
	data[certKey] = encode(leaf.cert)
	data[keyKey], err = leaf.keyPEM()
	return data, err
}
