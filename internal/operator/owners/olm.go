package owners

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type olm struct{ inSecret }

func (olm) Traits() Traits {
	return Traits{
		Owner: webhooks.Owner{
			Name: webhooks.OwnerOLM, HasSecret: true,
			MountPaths:           []string{"/tmp/k8s-webhook-server/serving-certs", "/apiserver.local.config/certificates"},
			LosesSecretAtUpgrade: "OLM deleted its own Secret with the old CSV, and so makes a new CA with no overlap",
		},
		CAName:        "olmCAKey", // despite its name, the CA's certificate
		WakesBySecret: true,
		Shortfalls: []scenario.Waiver{
			{Check: "rotation-no-gap", Reason: "OLM writes a new CA over the old one before the pods have rolled"},
			{Check: "secret-damage-heals/key", Reason: "OLM never looks at tls.key"},
			{Check: "cabundle-drift-heals", Reason: "OLM notices a changed bundle in only one entry of a Deployment"},
			{Check: "registration-heals/rules", Reason: "OLM does not compare a configuration's content"},
		},
	}
}

// Renew removes the CA, which sends OLM down the same branch as expiry and leaves the mounted files whole.
func (olm) Renew(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) (webhooks.Renewal, error) {
	return webhooks.Renewal{NewCA: true}, env.Kube.Patch(ctx, backend.SecretRef(), types.MergePatchType, kube.Nested(nil, "data", backend.Keys.CA))
}
