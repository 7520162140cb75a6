package observe

import (
	"crypto/x509"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// keysOf finds, by content, the parts that a Secret does not hold under the names given. leaf is
// the certificate that a pod serves, or nil.
func keysOf(secret *corev1.Secret, given scenario.Keys, leaf *x509.Certificate) scenario.Keys {
	var taken []string
	find := func(name *string, fits func(content []byte) bool) {
		if _, held := secret.Data[*name]; !held {
			for _, other := range slices.Sorted(maps.Keys(secret.Data)) {
				if !slices.Contains(taken, other) && fits(secret.Data[other]) {
					*name = other
					break
				}
			}
		}
		taken = append(taken, *name)
	}
	find(&given.Cert, func(content []byte) bool {
		chain := pki.Parse(content)
		return len(chain) > 0 && leaf != nil && chain[0].Equal(leaf)
	})
	chain := pki.Parse(secret.Data[given.Cert])
	if len(chain) == 0 {
		return given
	}
	find(&given.Key, func(content []byte) bool { return pki.FindPair(chain[:1], content) != nil })
	find(&given.CA, func(content []byte) bool {
		return !pki.Contains(pki.Parse(content), chain[0]) &&
			slices.ContainsFunc(pki.Parse(content), func(ca *x509.Certificate) bool { return chain[len(chain)-1].CheckSignatureFrom(ca) == nil })
	})
	find(&given.CAKey, func(content []byte) bool { return pki.FindPair(pki.Parse(secret.Data[given.CA]), content) != nil })
	return given
}
