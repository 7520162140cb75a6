package suite

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/detach"
	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/ledger"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

// Platform is a cluster with its add-ons. The zero value is ready to use: the first run that is
// given it starts the cluster. Runs may share one, one after another.
type Platform struct {
	addons.Cluster

	node      *clusters.Cluster // nil on a cluster that is not hookproof's own
	nodeImage string
	engine    engine.Engine
	provider  images.Provider
	version   *version.Version

	// direct is Kube without the ledger, which only a cluster that outlives the run has.
	direct     *kube.Client
	ledger     *ledger.Ledger
	found      []string // the clusterWide objects, before the run
	disconnect context.CancelFunc

	mutex       sync.Mutex
	environment report.Environment
}

// findImages settles where the platform's images come from.
func (p *Platform) findImages(plan *Plan) {
	p.provider = plan.provider
	p.provider.Arch = p.Arch
	p.provider = p.provider.Resolve(plan.Components()...)
	p.environment.ImageSource = string(p.provider.Source)
	p.environment.Addons, p.environment.Images = map[string]string{}, map[string]string{}
	p.Provide = func(ctx context.Context, component images.Component) error {
		if p.PullsOnly {
			return nil
		}
		archive, err := p.archive(ctx, component)
		if err != nil {
			return err
		}
		return p.Images.Deliver(ctx, archive)
	}
}

func (p *Platform) archive(ctx context.Context, component images.Component) (images.Archive, error) {
	archive, err := p.provider.Archive(ctx, component)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.Copy(p.environment.Images, archive.IDs)
	return archive, err
}

// use makes a client the platform's. Its watches outlive the run that asked for them.
func (p *Platform) use(ctx context.Context, client *kube.Client) error {
	if p.disconnect != nil {
		p.disconnect()
	}
	ctx, p.disconnect = context.WithCancel(context.WithoutCancel(ctx))
	p.Kube = client
	return client.WatchForChanges(ctx)
}

func (p *Platform) connect(ctx context.Context, client *kube.Client) error {
	if err := client.Alive(ctx); err != nil {
		return err
	}
	server, err := client.Version(ctx)
	if err != nil {
		return err
	}
	p.direct, p.environment.Kubernetes = client, server
	if p.version, err = version.ParseGeneric(server); err != nil {
		return err
	}
	return p.use(ctx, client)
}

// record has all that is made from now on noted in the ledger.
func (p *Platform) record(ctx context.Context) error {
	recording, err := p.ledger.Client()
	if err != nil {
		return err
	}
	return p.use(ctx, recording)
}

// start installs an add-on unless the cluster has it, and does not wait for it.
func (p *Platform) start(ctx context.Context, addon addons.Addon) error {
	p.mutex.Lock()
	_, started := p.environment.Addons[addon.Name]
	p.mutex.Unlock()
	if started {
		return nil
	}
	installed := "already on the cluster"
	if present, err := p.Kube.Serves(ctx, addon.API); err != nil {
		return err
	} else if !present {
		installed = addon.Version
		if addon.Images != nil {
			if err := p.Provide(ctx, *addon.Images); err != nil {
				return err
			}
		}
		if err := addon.Install(ctx, p.Cluster); err != nil {
			return err
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.environment.Addons[addon.Name] = installed
	return nil
}

// Close deletes a cluster of hookproof's own, or with keep leaves it for `hookproof down`.
func (p *Platform) Close(ctx context.Context, keep bool) (err error) {
	node := p.node
	if p.disconnect != nil {
		p.disconnect()
	}
	if p.ledger != nil {
		err = p.ledger.Release()
	}
	if *p = (Platform{}); node == nil {
		return err
	} else if keep {
		return errors.Join(err, node.Keep())
	}
	ctx, hurry := detach.Linger(ctx, detach.CleanUpTime)
	defer hurry()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return errors.Join(err, node.Delete(ctx))
}
