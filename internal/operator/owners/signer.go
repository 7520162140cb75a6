package owners

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// signer is an operator that stores only a CA. Each of its pods signs a leaf, which stays in memory.
type signer struct {
	inSecret
	named *scenario.Trigger
}

func (signer) Traits() Traits {
	lacks := lacking("the Secret holds only the CA, and each pod signs a leaf in memory", webhooks.RenewsLeaf, webhooks.RepairsStoredCA)
	return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerOperator, MakesCA: true, Lacks: lacks}}
}

// Renew restarts the pods unless the scenario names a trigger, since a leaf in memory cannot be aged.
func (s signer) Renew(ctx context.Context, env Env, backend *webhooks.Backend, newCA bool) (renewal webhooks.Renewal, err error) {
	trigger := *cmp.Or(s.named, &scenario.Trigger{Restart: true})
	if trigger.Secret == "age" || s.named == nil && newCA {
		aged, err := redateSigner(ctx, env, backend, soon())
		if err != nil {
			return renewal, err
		}
		renewal = webhooks.Renewal{Planted: []*x509.Certificate{aged}, NewCA: true}
		trigger.Secret = ""
	}
	_, err = operator{named: &trigger}.Renew(ctx, env, backend.WithStoredPair(), newCA)
	return renewal, err
}

func (signer) Expire(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) ([]string, error) {
	_, err := redateSigner(ctx, env, backend, expired())
	return nil, err
}

// redateSigner has the CA end at notAfter, under every key that holds a copy of it.
func redateSigner(ctx context.Context, env Env, backend *webhooks.Backend, notAfter time.Time) (*x509.Certificate, error) {
	if backend.CASecret == nil || backend.CASecret.Pair() == nil {
		return nil, check.NotRun("Secret " + backend.SecretName + " holds no CA to re-sign")
	}
	ca := backend.CASecret.Pair()
	aged, err := ca.Redate(ca.Cert, notAfter)
	if err != nil {
		return nil, fmt.Errorf("re-sign the CA: %w", err)
	}
	data := map[string][]byte{}
	for name, content := range backend.CASecret.Data {
		if held := pki.Parse(content); pki.Contains(held, ca.Cert) {
			data[name] = pki.Encode(replace(held, ca.Cert, aged)...)
		}
	}
	// One key may hold both the certificate and its private key.
	if name := backend.CASecret.Key; data[name] != nil {
		key, err := ca.KeyPEM()
		if err != nil {
			return nil, err
		}
		data[name] = append(data[name], key...)
	}
	return aged, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(data, "data"))
}
