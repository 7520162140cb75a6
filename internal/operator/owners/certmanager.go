package owners

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var certificatesResource = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}

type certManager struct{ inSecret }

func (certManager) Traits() Traits {
	return Traits{
		Owner: webhooks.Owner{
			Name: webhooks.OwnerCertManager, HasSecret: true,
			Lacks:   lacking("the CA is the Issuer's, and a Certificate does not renew it", webhooks.RenewsCA),
			Merging: "cert-manager's merging of CAs, which is on by default from 1.19, needs the feature gate CAInjectorMerging in 1.17 and 1.18, and is missing before",
		},
		Addons:     []addons.Addon{addons.CertManager},
		Shortfalls: []scenario.Waiver{{Check: "secret-damage-heals/ca", Reason: "cert-manager does not reissue for a change to ca.crt"}},
	}
}

// Renew sets the Certificate's condition Issuing, as `cmctl renew` does.
func (certManager) Renew(ctx context.Context, env Env, backend *webhooks.Backend, _ bool) (webhooks.Renewal, error) {
	api := env.Kube.Dynamic.Resource(certificatesResource).Namespace(backend.Namespace)
	// A self-signed leaf is its own CA, so each renewal brings a new one.
	renewal := webhooks.Renewal{NewCA: pki.Contains(backend.StoredCAs(), backend.StoredChain()[0])}
	return renewal, env.Kube.Await(ctx, "the Certificate to be idle", env.Converge, func(ctx context.Context) error {
		list, err := api.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, certificate := range list.Items {
			if objects.TextAt(certificate.Object, "spec", "secretName") != backend.SecretName {
				continue
			}
			if err := requestIssuing(&certificate); err != nil {
				return err
			}
			_, err := api.UpdateStatus(ctx, &certificate, metav1.UpdateOptions{})
			return err
		}
		return assert.Wanted("a Certificate for Secret "+backend.SecretName, "none, so nothing will renew it")
	})
}

func requestIssuing(certificate *unstructured.Unstructured) error {
	// cert-manager writes the Secret first and clears this afterwards, which would swallow the request.
	if issuing := objects.Conditions(certificate)["Issuing"]; issuing != nil {
		return assert.Wanted("Certificate "+certificate.GetName()+" to have finished issuing", "%v", issuing["message"])
	}
	conditions, _, _ := unstructured.NestedSlice(certificate.Object, "status", "conditions")
	return unstructured.SetNestedSlice(certificate.Object, append(conditions, map[string]any{
		"type": "Issuing", "status": "True", "reason": "ManuallyTriggered", "message": "asked for by hookproof",
		"observedGeneration": certificate.GetGeneration(), "lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
	}), "status", "conditions")
}
