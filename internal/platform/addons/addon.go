// Package addons installs the platform that a scenario needs: cert-manager, OLM or a service CA.
package addons

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Timeout is how long an add-on has to answer.
const Timeout = 3 * time.Minute

//go:embed manifests
var manifests embed.FS

// Cluster is what an add-on is installed on.
type Cluster struct {
	Kube   *kube.Client
	Arch   string
	Images images.Destination
	// PullsOnly is set if no image can be delivered to it.
	PullsOnly bool
	// Provide delivers a component's images, unless it has them or must pull them itself.
	Provide func(context.Context, images.Component) error
}

// Addon is a part of the platform.
type Addon struct {
	Name    string
	Version string
	// Images must be provided before Install, if it has any.
	Images *images.Component
	// API is a group and version that a cluster serves if it has the add-on.
	API string
	// Injections are the annotations on which it fills a CA in.
	Injections []string
	// Namespace is the one that Install makes.
	Namespace string
	// Builds is set if Install makes an image on this host.
	Builds  bool
	Install func(context.Context, Cluster) error
	// Ready returns once the add-on answers. Its pods being available is not enough.
	Ready func(context.Context, *kube.Client) error
}

// ServesAny reports whether some of the manifests are of the add-on's kinds, and none defines those itself.
func (a Addon) ServesAny(manifests []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(manifests, func(object *unstructured.Unstructured) bool { return object.GetAPIVersion() == a.API }) && !a.IsAmong(manifests)
}

// IsAmong reports whether the manifests bring the add-on themselves, going by its CRDs.
func (a Addon) IsAmong(manifests []*unstructured.Unstructured) bool {
	group, _, _ := strings.Cut(a.API, "/")
	return slices.ContainsFunc(manifests, func(object *unstructured.Unstructured) bool {
		_, itsGroup, _ := strings.Cut(object.GetName(), ".")
		return object.GetKind() == "CustomResourceDefinition" && itsGroup == group
	})
}

// Injects reports whether an object asks the add-on for a CA.
func (a Addon) Injects(object *unstructured.Unstructured) bool {
	annotations := object.GetAnnotations()
	return slices.ContainsFunc(a.Injections, func(key string) bool { return annotations[key] != "" && annotations[key] != "false" })
}

// All lists the add-ons.
func All() []Addon { return []Addon{CertManager, OLM, ServiceCA} }

// Names lists theirs.
func Names() []string { return lists.Map(All(), func(addon Addon) string { return addon.Name }) }

var imageNames = map[string]string{
	"$olmImage":        images.OLMImage,
	"$opmImage":        images.OPMImage,
	"$controllerImage": images.CertManagerControllerImage,
	"$injectorImage":   images.CertManagerInjectorImage,
	"$webhookImage":    images.CertManagerWebhookImage,
	"$standInImage":    standInImage,
}

// apply installs the embedded manifests that match a pattern.
func apply(ctx context.Context, cluster Cluster, pattern, namespace string) error {
	var references []string
	for variable, image := range imageNames {
		references = append(references, variable, cluster.Images.Reference(image))
	}
	files, err := fs.Glob(manifests, "manifests/"+pattern)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := manifests.ReadFile(file)
		if err != nil {
			return err
		}
		parsed, err := objects.Parse([]byte(strings.NewReplacer(references...).Replace(string(text))))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if err := cluster.Kube.Apply(ctx, parsed, namespace); err != nil {
			return err
		}
	}
	return nil
}

// AwaitDeployments waits until each Deployment of a namespace whose pods match a selector has one available.
func AwaitDeployments(ctx context.Context, client *kube.Client, namespace, selector string) error {
	wanted, err := labels.Parse(selector)
	if err != nil {
		return err
	}
	return client.Await(ctx, "the Deployments in "+namespace, Timeout, func(ctx context.Context) error {
		deployments, err := client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			if deployment.Status.AvailableReplicas > 0 || *deployment.Spec.Replicas == 0 || !wanted.Matches(labels.Set(deployment.Spec.Template.Labels)) {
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
