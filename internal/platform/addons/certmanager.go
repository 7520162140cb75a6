package addons

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const certManagerNamespace = "cert-manager"

// CertManager is cert-manager's controller, injector and webhook, with its SelfSigned and CA issuers.
var CertManager = Addon{
	Name:       "cert-manager",
	Version:    images.CertManager.Version,
	Images:     &images.CertManager,
	Namespace:  certManagerNamespace,
	API:        "cert-manager.io/v1",
	Injections: []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret", "cert-manager.io/inject-apiserver-ca"},
	Install: func(ctx context.Context, cluster Cluster) error {
		if err := apply(ctx, cluster, "cert-manager-crds/*.yaml", ""); err != nil {
			return err
		}
		return apply(ctx, cluster, "cert-manager.yaml", certManagerNamespace)
	},
	Ready: func(ctx context.Context, client *kube.Client) error {
		if err := AwaitDeployments(ctx, client, certManagerNamespace, ""); err != nil {
			return err
		}
		// Only the webhook knows that an issuer needs a type, so its denial shows that it answers.
		typeless := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "cert-manager.io/v1", "kind": "ClusterIssuer", "metadata": map[string]any{"name": "hookproof"}, "spec": map[string]any{},
		}}
		return client.Await(ctx, "cert-manager's webhook", Timeout, func(ctx context.Context) error {
			outcome, err := admit.Admitter{Kube: client}.Try(ctx, &cases.Case{Object: typeless})
			if err == nil && outcome.Verdict != cases.Denied {
				err = fmt.Errorf("sent an invalid ClusterIssuer and found %s", outcome)
			}
			return err
		})
	},
}
