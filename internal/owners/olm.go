package owners

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type olm struct{ inSecret }

func newOLM(scenario.Certificates) (Owner, error) { return olm{}, nil }

func (olm) Traits() Traits {
	return Traits{
		CAName:        "olmCAKey", // despite its name, the CA's certificate
		MountPaths:    []string{"/tmp/k8s-webhook-server/serving-certs", "/apiserver.local.config/certificates"},
		WakesBySecret: true,
	}
}

// Renew removes the CA, which sends OLM down the same branch as expiry and leaves the mounted files whole.
func (olm) Renew(ctx context.Context, env Env, backend *probe.Backend, _ bool) (Renewal, error) {
	return Renewal{NewCA: true}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(nil, "data", backend.Keys.CA))
}
