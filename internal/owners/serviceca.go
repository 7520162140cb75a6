package owners

import (
	"context"
	"crypto/x509"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// serviceCA is OpenShift's service CA, or the stand-in for it.
type serviceCA struct{ inSecret }

func newServiceCA(scenario.Certificates) (Owner, error) { return serviceCA{}, nil }

func (serviceCA) Traits() Traits {
	return Traits{Addons: []addons.Addon{addons.ServiceCA}, Lacks: lacking("the CA is the cluster's, and is not in the Secret", RenewsCA, RepairsStoredCA)}
}

func (serviceCA) Authorities(ctx context.Context, env Env, _ *probe.Backend) ([]*x509.Certificate, error) {
	bundle, err := addons.ServiceCABundle(ctx, env.Kube)
	return pki.Parse(bundle), err
}

func (serviceCA) Renew(ctx context.Context, env Env, backend *probe.Backend, _ bool) (Renewal, error) {
	return Renewal{}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, pastExpiry())
}

func (serviceCA) Expire(ctx context.Context, env Env, backend *probe.Backend, _ bool) error {
	_, err := redate(ctx, env, backend, expired(), false, pastExpiry())
	return err
}

// The service CA goes by this annotation, not by the certificate's dates.
func pastExpiry() map[string]any {
	return kube.Nested(expired().Format(time.RFC3339), "metadata", "annotations", "service.beta.openshift.io/expiry")
}
