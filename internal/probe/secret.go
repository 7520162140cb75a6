package probe

import (
	"cmp"
	"context"
	"crypto/x509"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The signs that a Secret is a backend's. Being served outweighs either of the others.
const (
	signNamed   = 2
	signMounted = 3
	signServed  = 6
)

// servedSecret is a Secret whose leaf a pod was seen to serve, with the keys that it had then.
type servedSecret struct {
	name string
	keys scenario.Keys
}

func (o *Observer) findSecret(ctx context.Context, backend *Backend) error {
	o.mutex.Lock()
	certificates, known := o.expected.Certificates, o.secrets[backend.Endpoint]
	o.mutex.Unlock()
	if backend.Keys = cmp.Or(known.keys, certificates.Keys); certificates.Secret == scenario.NoSecret {
		return nil
	}
	backend.SecretName = cmp.Or(known.name, certificates.Secret)
	options := metav1.ListOptions{FieldSelector: "type!=helm.sh/release.v1"}
	if backend.SecretName != "" {
		options.FieldSelector = "metadata.name=" + backend.SecretName
	}
	candidates, err := o.Kube.CoreV1().Secrets(backend.Namespace).List(ctx, options)
	if err != nil || len(candidates.Items) == 0 {
		return err
	}
	if backend.SecretName != "" {
		if backend.Secret = &candidates.Items[0]; known.name != "" {
			return nil
		}
	}
	var served *x509.Certificate
	if len(backend.Servers) > 0 && backend.Servers[len(backend.Servers)-1].Err == nil {
		served = backend.Servers[len(backend.Servers)-1].Chain[0]
	}
	best := 0
	for i := range candidates.Items {
		secret := &candidates.Items[i]
		keys := keysOf(secret, certificates.Keys, served)
		if signs := signsFor(backend, secret, keys.Cert, served); signs > best {
			best, backend.Secret, backend.SecretName, backend.Keys = signs, secret, secret.Name, keys
		}
	}
	// From here on it stays the backend's Secret, whatever a check does to it.
	if best >= signServed {
		o.mutex.Lock()
		o.secrets[backend.Endpoint] = servedSecret{backend.SecretName, backend.Keys}
		o.mutex.Unlock()
	}
	return nil
}

func signsFor(backend *Backend, secret *corev1.Secret, certKey string, served *x509.Certificate) (signs int) {
	certPEM, holdsOne := secret.Data[certKey]
	if !holdsOne {
		return 0
	}
	chain := pki.Parse(certPEM)
	if len(chain) > 0 && chain[0].VerifyHostname(backend.DNSName()) == nil {
		signs += signNamed
	}
	if len(backend.Servers) == 0 {
		return signs
	}
	newest := backend.Servers[len(backend.Servers)-1]
	if slices.Contains(objects.MountedSecrets(newest.Pod), secret.Name) {
		signs += signMounted
	}
	if len(chain) > 0 && served != nil && served.Equal(chain[0]) {
		signs += signServed
	}
	return signs
}
