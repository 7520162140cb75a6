package suite

import (
	"context"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

// Platform is a cluster with its add-ons. The zero value is ready to use: the first run that is
// given it starts the cluster. Runs may share one, one after another.
type Platform struct {
	addons.Cluster

	provider    images.Provider
	engine      engine.Engine
	nodeImage   string
	archives    map[string]images.Archive // by component
	loaded      map[string]string         // the IDs of the images on the node
	version     *version.Version
	environment report.Environment
	disconnect  context.CancelFunc
}

// fetch finds the engine and the platform's images, pulling them if need be.
func (p *Platform) fetch(ctx context.Context, plan *Plan) (err error) {
	components := plan.Components()
	if p.archives == nil {
		if p.engine, err = engine.Find(ctx); err != nil {
			return err
		}
		p.provider, p.Arch = plan.provider, p.engine.Arch
		p.provider.Arch = p.Arch
		p.provider, p.archives = p.provider.Resolve(components...), map[string]images.Archive{}
		p.loaded = map[string]string{}
		p.environment = report.Environment{
			Engine: p.engine.Name + " " + p.engine.Version, ImageSource: string(p.provider.Source),
			Addons: map[string]string{}, Images: map[string]string{},
		}
	}
	for _, component := range components {
		if p.archives[component.Name], err = p.provider.Archive(ctx, component); err != nil {
			return err
		}
		maps.Copy(p.environment.Images, p.archives[component.Name].IDs)
	}
	p.nodeImage, err = images.LoadNode(ctx, p.engine, plan.node, p.archives[plan.node.Name])
	return err
}

func (p *Platform) boot(ctx context.Context) (err error) {
	if p.Node != nil {
		return nil
	}
	if p.Node, err = clusters.Create(ctx, clusters.Options{NodeImage: p.nodeImage}); err != nil {
		return err
	}
	// The connection outlives the run that made it.
	var connection context.Context
	connection, p.disconnect = context.WithCancel(context.WithoutCancel(ctx))
	if p.Kube, err = kube.Connect(connection, p.Node.Kubeconfig()); err != nil {
		return err
	}
	server, err := p.Kube.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	p.environment.Kubernetes = server.GitVersion
	p.version, err = version.ParseGeneric(server.GitVersion)
	return err
}

// load side-loads an archive, unless an earlier run on this cluster has.
func (p *Platform) load(ctx context.Context, archive images.Archive) error {
	for name, id := range archive.IDs {
		if p.loaded[name] != id {
			if err := p.Node.LoadArchive(ctx, archive.Path); err != nil {
				return err
			}
			maps.Copy(p.loaded, archive.IDs)
		}
	}
	return nil
}

// awaitSystem waits for the node, kube-proxy and DNS, so that no operator is blamed for their start.
func (p *Platform) awaitSystem(ctx context.Context) error {
	return addons.AwaitDeployments(ctx, p.Kube, metav1.NamespaceSystem)
}

func (p *Platform) add(ctx context.Context, addon addons.Addon) error {
	if _, added := p.environment.Addons[addon.Name]; added {
		return nil
	}
	installed := "already on the cluster"
	if !addon.Present(p.Kube) {
		installed = addon.Version
		if addon.Images != nil {
			if err := p.load(ctx, p.archives[addon.Images.Name]); err != nil {
				return err
			}
		}
		if err := addon.Install(ctx, p.Cluster); err != nil {
			return err
		}
	}
	if err := addon.Ready(ctx, p.Kube); err != nil {
		return err
	}
	p.environment.Addons[addon.Name] = installed
	return nil
}

// Close deletes the cluster, or with keep leaves it for `hookproof down`.
func (p *Platform) Close(ctx context.Context, keep bool) error {
	node, disconnect := p.Node, p.disconnect
	if *p = (Platform{}); node == nil {
		return nil
	}
	disconnect()
	if keep {
		return node.Keep()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return node.Delete(ctx)
}
