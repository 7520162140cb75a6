package probe

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

func (o *Observer) findSecret(ctx context.Context, backend *Backend) error {
	o.mutex.Lock()
	certificates, name := o.certificates, o.secrets[backend.Endpoint]
	o.mutex.Unlock()
	backend.Keys = certificates.Keys
	if certificates.Secret == scenario.NoSecret {
		return nil
	} else if certificates.Secret != "" {
		name = certificates.Secret
	}
	secrets := o.Kube.CoreV1().Secrets(backend.Namespace)
	if name != "" {
		backend.SecretName = name
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			backend.Secret = secret
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}
	candidates, err := secrets.List(ctx, metav1.ListOptions{FieldSelector: "type!=helm.sh/release.v1"})
	if err != nil {
		return err
	}
	best := 0
	for i := range candidates.Items {
		if signs := signsFor(backend, &candidates.Items[i]); signs > best {
			best, backend.Secret, backend.SecretName = signs, &candidates.Items[i], candidates.Items[i].Name
		}
	}
	// From here on it stays the backend's Secret, whatever a check does to it.
	if best >= signServed {
		o.mutex.Lock()
		o.secrets[backend.Endpoint] = backend.SecretName
		o.mutex.Unlock()
	}
	return nil
}

func signsFor(backend *Backend, secret *corev1.Secret) (signs int) {
	certPEM, holdsOne := secret.Data[backend.Keys.Cert]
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
	if len(chain) > 0 && newest.Err == nil && newest.Chain[0].Equal(chain[0]) {
		signs += signServed
	}
	return signs
}
