package addons

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/crds"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const olmNamespace = "olm"

// OLM is the Operator Lifecycle Manager, without the package server, which only lists packages.
// That it answers shows when it connects to a catalog, which the install path waits for.
var OLM = Addon{
	Name:      "olm",
	Version:   images.OLM.Version,
	Images:    &images.OLM,
	Namespace: olmNamespace,
	API:       "operators.coreos.com/v1alpha1",
	Install: func(ctx context.Context, cluster Cluster) error {
		api, err := apiextensions.NewForConfig(cluster.Kube.Config)
		if err != nil {
			return err
		}
		for _, crd := range []*apiextensionsv1.CustomResourceDefinition{
			crds.CatalogSource(), crds.ClusterServiceVersion(), crds.InstallPlan(), crds.OLMConfig(),
			crds.Operator(), crds.OperatorCondition(), crds.OperatorGroup(), crds.Subscription(),
		} {
			if _, err := api.CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}); err != nil {
				return err
			}
		}
		return apply(ctx, cluster, "olm.yaml", olmNamespace)
	},
	Ready: func(ctx context.Context, client *kube.Client) error {
		return AwaitDeployments(ctx, client, olmNamespace, "app in (olm-operator, catalog-operator)")
	},
}

var namespaceFlag = regexp.MustCompile(`(?:^| )--?namespace[ =]([a-z0-9-]+)`)

// CatalogNamespace is where catalogs go that every namespace can use. It differs between distributions.
func CatalogNamespace(ctx context.Context, client *kube.Client) (string, error) {
	list, err := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=catalog-operator"})
	if err != nil {
		return "", err
	}
	for _, deployment := range list.Items {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if match := namespaceFlag.FindStringSubmatch(strings.Join(slices.Concat(container.Command, container.Args), " ")); match != nil {
				return match[1], nil
			}
		}
	}
	return "", errors.New("the cluster serves OLM's API, and has no Deployment catalog-operator whose flags name the catalogs' namespace")
}
