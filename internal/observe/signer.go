package observe

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// holdsLeafFor reports whether a Secret has the leaf that is served, or one for the backend's name. A pod
// that serves another leaf than that one is behind, and does not sign its own.
func holdsLeafFor(backend *webhooks.Backend, secrets []corev1.Secret, best candidate) bool {
	return best.signs >= signServed || slices.ContainsFunc(secrets, func(secret corev1.Secret) bool {
		for _, content := range secret.Data {
			chain := pki.Parse(content)
			if len(chain) > 0 && !chain[0].IsCA && chain[0].VerifyHostname(backend.DNSName()) == nil {
				return true
			}
		}
		return false
	})
}

// findSigner returns the Secret with the CA that signed what the newest pod serves, or nil.
func findSigner(backend *webhooks.Backend, secrets []corev1.Secret, declared scenario.Certificates) *webhooks.CASecret {
	if len(backend.Servers) == 0 || declared.Secret == scenario.NoSecret {
		return nil
	}
	newest := backend.Servers[len(backend.Servers)-1]
	if newest.Err != nil {
		return nil
	}
	signer := findRoot(newest.Chain, secrets, "")
	if signer == nil || declared.Secret != "" && declared.Secret != signer.Name {
		return nil
	}
	return signer
}

// useSigner gives the backend that Secret as it now is. It stays the backend's, whatever a check does to it.
func (o *Observer) useSigner(backend *webhooks.Backend, signer *webhooks.CASecret, secrets []corev1.Secret) {
	backend.LeafInMemory, backend.SecretName = true, signer.Name
	for i := range secrets {
		if secrets[i].Name == signer.Name {
			backend.CASecret = &webhooks.CASecret{Secret: &secrets[i], Cert: signer.Cert, Key: signer.Key}
		}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.secrets[backend.Endpoint] = knownSecrets{ca: signer, leafInMemory: true}
}
