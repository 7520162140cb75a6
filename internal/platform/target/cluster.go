package target

import (
	"context"
	"fmt"
	"maps"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/ledger"
	"github.com/hookproof/hookproof/internal/platform/nodenet"
	"github.com/hookproof/hookproof/pkg/report"
)

// Cluster is what the three targets have in common: a connection, and the add-ons.
type Cluster struct {
	addons.Cluster
	Version *version.Version
	// Engine runs a cluster of hookproof's own. Sealed is set if its node can pull nothing.
	Engine engine.Engine
	Sealed bool
	// Folder lasts as long as a kept cluster, and is empty for any other.
	Folder string
	// Network is nil on somebody else's.
	Network *nodenet.Network

	own      bool
	provider images.Provider
	// direct is Kube without a ledger.
	direct     *kube.Client
	disconnect context.CancelFunc
	heartbeat  *heartbeat

	mutex       sync.Mutex
	environment report.Environment
}

// Environment is what the run has stood on so far.
func (c *Cluster) Environment() report.Environment {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	environment := c.environment
	environment.Addons = maps.Clone(environment.Addons)
	environment.Images = maps.Clone(environment.Images)
	return environment
}

// findImages settles where the platform's images come from.
func (c *Cluster) findImages(provider images.Provider, components []images.Component) {
	provider.Arch = c.Arch
	c.provider = provider.Resolve(components...)
	c.environment.ImageSource = string(c.provider.Source)
	c.environment.Addons = map[string]string{}
	c.environment.Images = map[string]string{}
	c.Provide = func(ctx context.Context, component images.Component) error {
		if c.PullsOnly {
			return nil
		}
		archive, err := c.archive(ctx, component)
		if err != nil {
			return err
		}
		return c.Images.Deliver(ctx, archive)
	}
}

func (c *Cluster) archive(ctx context.Context, component images.Component) (images.Archive, error) {
	archive, err := c.provider.Archive(ctx, component)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.Copy(c.environment.Images, archive.IDs)
	return archive, err
}

func (c *Cluster) connect(ctx context.Context, client *kube.Client) error {
	if err := client.Alive(ctx); err != nil {
		return err
	}
	server, err := client.Version(ctx)
	if err != nil {
		return err
	}
	c.direct = client
	c.environment.Kubernetes = server
	c.Version, err = version.ParseGeneric(server)
	if err != nil {
		return err
	}
	return c.use(ctx, client)
}

// use makes a client the cluster's. Its watches outlive the run that asked for them.
func (c *Cluster) use(ctx context.Context, client *kube.Client) error {
	c.stopWatching()
	ctx, c.disconnect = context.WithCancel(context.WithoutCancel(ctx))
	c.Kube = client
	return client.WatchForChanges(ctx)
}

func (c *Cluster) stopWatching() {
	if c.disconnect != nil {
		c.disconnect()
	}
}

// record has all that is made from now on noted in a ledger.
func (c *Cluster) record(ctx context.Context, in *ledger.Ledger) error {
	recording, err := in.Client()
	if err != nil {
		return err
	}
	return c.use(ctx, recording)
}

// StartAddons installs those that the cluster lacks, and does not wait for them.
func (c *Cluster) StartAddons(ctx context.Context, needed []addons.Addon) error {
	for _, addon := range needed {
		if _, started := c.Environment().Addons[addon.Name]; started {
			continue
		}
		installed, err := c.startAddon(ctx, addon)
		if err != nil {
			return fmt.Errorf("add-on %s: %w", addon.Name, err)
		}
		c.mutex.Lock()
		c.environment.Addons[addon.Name] = installed
		c.mutex.Unlock()
	}
	return nil
}

func (c *Cluster) startAddon(ctx context.Context, addon addons.Addon) (installed string, err error) {
	present, err := c.Kube.Serves(ctx, addon.API)
	if err != nil || present {
		return "already on the cluster", err
	}
	if addon.Images != nil {
		if err := c.Provide(ctx, *addon.Images); err != nil {
			return "", err
		}
	}
	return addon.Version, addon.Install(ctx, c.Cluster)
}

// AwaitReady waits for the add-ons. On a cluster of hookproof's own it also waits for the node,
// kube-proxy and DNS, so that no operator is blamed for their start.
func (c *Cluster) AwaitReady(ctx context.Context, needed []addons.Addon) error {
	for _, addon := range needed {
		if err := addon.Ready(ctx, c.Kube); err != nil {
			return fmt.Errorf("add-on %s: %w", addon.Name, err)
		}
	}
	if !c.own {
		return nil
	}
	if err := addons.AwaitDeployments(ctx, c.Kube, metav1.NamespaceSystem, ""); err != nil {
		return err
	}
	return c.Kube.Await(ctx, "the node", addons.Timeout, func(ctx context.Context) error { return nodeSound(ctx, c.direct) })
}
