package owners

import (
	"context"
	"crypto/x509"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// serviceCA is OpenShift's service CA, or the stand-in for it.
type serviceCA struct{ inSecret }

func (serviceCA) Traits() Traits {
	lacks := lacking("the CA is the cluster's, and is not in the Secret", webhooks.RenewsCA, webhooks.RepairsStoredCA)
	return Traits{
		Owner:      webhooks.Owner{Name: webhooks.OwnerServiceCA, HasSecret: true, Lacks: lacks},
		Addons:     []addons.Addon{addons.ServiceCA},
		Shortfalls: []scenario.Waiver{{Check: "secret-damage-heals/key", Reason: "the service CA never looks at tls.key"}},
	}
}

func (serviceCA) Authorities(ctx context.Context, env Env, _ *webhooks.Backend) ([]*x509.Certificate, error) {
	bundle, err := addons.ServiceCABundle(ctx, env.Kube)
	return pki.Parse(bundle), err
}

func (serviceCA) Renew(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) (webhooks.Renewal, error) {
	return webhooks.Renewal{}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(pastExpiry(), "metadata", "annotations"))
}

func (serviceCA) Expire(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) ([]string, error) {
	_, err := redate(ctx, env, backend, expired(), false, pastExpiry())
	return []string{expiryAnnotation}, err
}

// The service CA goes by this annotation, not by the certificate's dates.
const expiryAnnotation = "service.beta.openshift.io/expiry"

func pastExpiry() map[string]string {
	return map[string]string{expiryAnnotation: expired().Format(time.RFC3339)}
}
