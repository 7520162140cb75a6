package olm

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"net"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const channel = "hookproof"

//go:embed catalog.yaml
var catalogManifests string

// Prepare loads the bundles' images, and serves a catalog in which each release replaces the one before.
func (p *path) Prepare(ctx context.Context, cluster addons.Cluster) error {
	name := p.current.packageName()
	catalog := declcfg.DeclarativeConfig{
		Packages: []declcfg.Package{{Schema: declcfg.SchemaPackage, Name: name, DefaultChannel: channel}},
		Channels: []declcfg.Channel{{Schema: declcfg.SchemaChannel, Package: name, Name: channel}},
	}
	replaces := ""
	for _, release := range p.releases() {
		image, err := release.deliver(ctx, cluster, p.edits)
		if err != nil {
			return err
		}
		properties, err := p.propertiesOf(ctx, cluster.Kube, release)
		if err != nil {
			return err
		}
		catalog.Bundles = append(catalog.Bundles, declcfg.Bundle{
			Schema: declcfg.SchemaBundle, Package: name, Name: release.csv.Name, Image: image,
			Properties: properties,
		})
		catalog.Channels[0].Entries = append(catalog.Channels[0].Entries, declcfg.ChannelEntry{Name: release.csv.Name, Replaces: replaces})
		replaces = release.csv.Name
	}
	var content bytes.Buffer
	if err := declcfg.WriteJSON(catalog, &content); err != nil {
		return err
	}
	namespace, err := addons.CatalogNamespace(ctx, cluster.Kube)
	if err != nil {
		return err
	}
	// OLM caches a catalog by its name, so other content gets another.
	p.catalog = objects.Ref{Namespace: namespace, Name: "catalog-" + shortDigest(map[string][]byte{"": content.Bytes()})}
	if err := p.serveCatalog(ctx, cluster, content.String()); err != nil {
		return err
	}
	return p.registerCatalog(ctx, cluster.Kube)
}

func (p *path) serveCatalog(ctx context.Context, cluster addons.Cluster, content string) error {
	client := cluster.Kube
	if err := cluster.Provide(ctx, images.OLM); err != nil {
		return err
	}
	config := corev1ac.ConfigMap(p.catalog.Name, p.catalog.Namespace).WithData(map[string]string{"catalog.json": content})
	if _, err := client.CoreV1().ConfigMaps(p.catalog.Namespace).Apply(ctx, config, metav1.ApplyOptions{FieldManager: "hookproof"}); err != nil {
		return err
	}
	server, err := objects.Parse([]byte(strings.NewReplacer("$name", p.catalog.Name, "$image", cluster.Images.Reference(images.OPMImage)).Replace(catalogManifests)))
	if err != nil {
		return err
	}
	if err := client.Apply(ctx, server, p.catalog.Namespace); err != nil {
		return err
	}
	// If OLM called too early, it would back off.
	return addons.AwaitDeployments(ctx, client, p.catalog.Namespace, "app in (catalog-operator, "+p.catalog.Name+")")
}

func (p *path) registerCatalog(ctx context.Context, client *kube.Client) error {
	service, err := client.CoreV1().Services(p.catalog.Namespace).Get(ctx, p.catalog.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	sources := operators(client).OperatorsV1alpha1().CatalogSources(p.catalog.Namespace)
	_, err = sources.Create(ctx, &operatorsv1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Name: p.catalog.Name},
		Spec:       operatorsv1alpha1.CatalogSourceSpec{SourceType: operatorsv1alpha1.SourceTypeGrpc, Address: net.JoinHostPort(service.Spec.ClusterIP, "50051")},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return client.Await(ctx, "OLM to reach the catalog", addons.Timeout, func(ctx context.Context) error {
		source, err := sources.Get(ctx, p.catalog.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if state := source.Status.GRPCConnectionState; state == nil {
			return errors.New("it has not tried yet")
		} else if state.LastObservedState != "READY" {
			return errors.New("the connection is " + state.LastObservedState)
		}
		return nil
	})
}
