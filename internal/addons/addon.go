// Package addons installs the platform that a scenario needs: cert-manager, OLM or a service CA.
package addons

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/clusters"
)

// Timeout is how long an add-on has to answer.
const Timeout = 3 * time.Minute

//go:embed manifests
var manifests embed.FS

// Cluster is what an add-on is installed on.
type Cluster struct {
	Kube *kube.Client
	Node *clusters.Cluster
	Arch string
}

// Addon is a part of the platform.
type Addon struct {
	Name    string
	Version string
	// Images must be on the node before Install, if it has any.
	Images *images.Component
	// API is a group and version that a cluster serves if it has the add-on.
	API     string
	Install func(context.Context, Cluster) error
	// Ready returns once the add-on answers. Its pods being available is not enough.
	Ready func(context.Context, *kube.Client) error
}

// Present reports whether the cluster has the add-on already.
func (a Addon) Present(client *kube.Client) bool {
	_, err := client.Discovery().ServerResourcesForGroupVersion(a.API)
	return err == nil
}

var imageNames = strings.NewReplacer(
	"$olmImage", images.OLMImage,
	"$opmImage", images.OPMImage,
	"$controllerImage", images.CertManagerControllerImage,
	"$injectorImage", images.CertManagerInjectorImage,
	"$webhookImage", images.CertManagerWebhookImage,
	"$standInImage", standInImage,
)

// apply installs the embedded manifests that match a pattern.
func apply(ctx context.Context, client *kube.Client, pattern, namespace string) error {
	files, err := fs.Glob(manifests, "manifests/"+pattern)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := manifests.ReadFile(file)
		if err != nil {
			return err
		}
		parsed, err := objects.Parse([]byte(imageNames.Replace(string(text))))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if err := client.Apply(ctx, parsed, namespace); err != nil {
			return err
		}
	}
	return nil
}

// AwaitDeployments waits until every Deployment of a namespace has a pod available.
func AwaitDeployments(ctx context.Context, client *kube.Client, namespace string) error {
	return client.Await(ctx, "the Deployments in "+namespace, Timeout, func(ctx context.Context) error {
		deployments, err := client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			if deployment.Status.AvailableReplicas > 0 {
				continue
			}
			pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
			if err != nil {
				return err
			} else if len(pods.Items) == 0 {
				return fmt.Errorf("%s has no pod", deployment.Name)
			}
			return fmt.Errorf("%s has %s", deployment.Name, objects.WhyNotReady(&pods.Items[0]))
		}
		return nil
	})
}
