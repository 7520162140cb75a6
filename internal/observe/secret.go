package observe

import (
	"cmp"
	"context"
	"crypto/x509"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The signs that a Secret is a backend's. Being served outweighs both of the others.
const (
	signNamed   = 2
	signMounted = 3
	signServed  = 6
)

// knownSecrets are those of a backend whose pod was seen to serve the Secret's leaf. From then on
// they stay its Secrets, whatever a check does to them.
type knownSecrets struct {
	name string
	keys scenario.Keys
	ca   *webhooks.CASecret
	// leafInMemory is set if only the CA was found. The search for a Secret with the leaf then goes on.
	leafInMemory bool
}

// findSecrets takes a Secret that the scenario names for the backend's. With several Services it
// takes it only for those whose pods serve no other's leaf.
func (o *Observer) findSecrets(ctx context.Context, backend *webhooks.Backend, severalServices bool) error {
	o.mutex.Lock()
	known, isKnown := o.secrets[backend.Endpoint]
	o.mutex.Unlock()
	if isKnown && !known.leafInMemory {
		return o.readKnown(ctx, backend, known)
	}
	list, err := o.client.CoreV1().Secrets(backend.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "type!=helm.sh/release.v1"})
	if err != nil {
		return err
	}
	declared := o.expectation().Certificates
	best := likeliest(backend, list.Items, declared.Keys)
	if !holdsLeafFor(backend, list.Items, best) {
		signer := cmp.Or(known.ca, findSigner(backend, list.Items, declared))
		if signer != nil {
			o.useSigner(backend, signer, list.Items)
			return nil
		}
	}
	switch {
	case best.signs >= signServed && (severalServices || declared.Secret == scenario.NoSecret):
	case declared.Secret == scenario.NoSecret:
		best = candidate{keys: declared.Keys}
	case declared.Secret != "":
		backend.SecretName = declared.Secret
		best = candidate{keys: declared.Keys}
		for i, secret := range list.Items {
			if secret.Name == declared.Secret {
				best = weigh(backend, &list.Items[i], declared.Keys)
			}
		}
	}
	backend.Keys = best.keys
	if best.secret == nil {
		return nil
	}
	backend.Secret, backend.SecretName = best.secret, best.secret.Name
	backend.CASecret = findCASecret(backend, list.Items)
	if best.signs >= signServed {
		o.mutex.Lock()
		o.secrets[backend.Endpoint] = knownSecrets{name: backend.SecretName, keys: backend.Keys, ca: backend.CASecret}
		o.mutex.Unlock()
	}
	return nil
}

func (o *Observer) readKnown(ctx context.Context, backend *webhooks.Backend, known knownSecrets) (err error) {
	secrets := o.client.CoreV1().Secrets(backend.Namespace)
	backend.SecretName, backend.Keys = known.name, known.keys
	backend.Secret, err = orNil(secrets.Get(ctx, known.name, metav1.GetOptions{}))
	if err != nil || known.ca == nil {
		return err
	}
	secret, err := orNil(secrets.Get(ctx, known.ca.Name, metav1.GetOptions{}))
	if secret != nil {
		backend.CASecret = &webhooks.CASecret{Secret: secret, Cert: known.ca.Cert, Key: known.ca.Key}
	}
	return err
}

// candidate is a Secret that may be a backend's.
type candidate struct {
	secret *corev1.Secret
	keys   scenario.Keys
	signs  int
}

func likeliest(backend *webhooks.Backend, secrets []corev1.Secret, keys scenario.Keys) candidate {
	best := candidate{keys: keys}
	for i := range secrets {
		if weighed := weigh(backend, &secrets[i], keys); weighed.signs > best.signs {
			best = weighed
		}
	}
	return best
}

// weigh goes by the newest pod, since an older one may be of the release before.
func weigh(backend *webhooks.Backend, secret *corev1.Secret, given scenario.Keys) candidate {
	var served *x509.Certificate
	var mounted []string
	if len(backend.Servers) > 0 {
		newest := backend.Servers[len(backend.Servers)-1]
		mounted = objects.MountedSecrets(newest.Pod)
		if newest.Err == nil {
			served = newest.Chain[0]
		}
	}
	weighed := candidate{secret: secret, keys: keysOf(secret, given, served)}
	certPEM, holdsOne := secret.Data[weighed.keys.Cert]
	if holdsOne && slices.Contains(mounted, secret.Name) {
		weighed.signs += signMounted
	}
	chain := pki.Parse(certPEM)
	if len(chain) == 0 {
		return weighed
	}
	if chain[0].VerifyHostname(backend.DNSName()) == nil {
		weighed.signs += signNamed
	}
	if served != nil && served.Equal(chain[0]) {
		weighed.signs += signServed
	}
	return weighed
}

// findCASecret looks for the root of the backend's chain with its key, unless the serving Secret has that key.
func findCASecret(backend *webhooks.Backend, secrets []corev1.Secret) *webhooks.CASecret {
	chain := backend.StoredChain()
	if len(chain) == 0 || backend.Stored(backend.Keys.CAKey) != nil {
		return nil
	}
	return findRoot(chain, secrets, backend.SecretName)
}

// findRoot returns the Secret that has the root of a chain with its key, or nil.
func findRoot(chain []*x509.Certificate, secrets []corev1.Secret, except string) *webhooks.CASecret {
	isRoot := func(ca *x509.Certificate) bool {
		return !ca.Equal(chain[0]) && ca.CheckSignatureFrom(ca) == nil && chain[len(chain)-1].CheckSignatureFrom(ca) == nil
	}
	for i, secret := range secrets {
		names := slices.Sorted(maps.Keys(secret.Data))
		for _, certName := range names {
			authorities := pki.Parse(secret.Data[certName])
			if secret.Name == except || !slices.ContainsFunc(authorities, isRoot) {
				continue
			}
			for _, keyName := range names {
				if pki.FindPair(authorities, secret.Data[keyName]) != nil {
					return &webhooks.CASecret{Secret: &secrets[i], Cert: certName, Key: keyName}
				}
			}
		}
	}
	return nil
}
