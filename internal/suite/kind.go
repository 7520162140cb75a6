package suite

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"sync"

	"github.com/hookproof/hookproof/internal/cache"
	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/ledger"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

// fetch finds the engine and the platform's images, pulling them if need be.
func (p *Platform) fetch(ctx context.Context, plan *Plan) (err error) {
	if p.engine.Name == "" {
		if p.engine, err = engine.Find(ctx); err != nil {
			return err
		}
		p.Arch, p.environment.Engine = p.engine.Arch, p.engine.Name+" "+p.engine.Version
		p.findImages(plan)
	}
	for i, component := range plan.Components() {
		archive, err := p.archive(ctx, component)
		if err == nil && i == 0 {
			p.nodeImage, err = images.LoadNode(ctx, p.engine, component, archive)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// boot starts a cluster. A run that is to keep its own takes up the one that it kept last time, and clears it.
func (p *Platform) boot(ctx context.Context, plan *Plan) (err error) {
	if p.node != nil {
		p.environment.Cluster = report.ReusedCluster
		return nil
	}
	options := clusters.Options{NodeImage: p.nodeImage}
	if plan.options.Keep && !plan.options.Fresh {
		file, err := filepath.Abs(plan.Scenario.File())
		if err != nil {
			return err
		}
		options.Purpose = cache.Key(file, p.nodeImage)
		if p.node, err = clusters.Resume(ctx, options.Purpose); err != nil {
			return err
		}
	}
	if p.environment.Cluster = report.ReusedCluster; p.node == nil {
		p.environment.Cluster = report.FreshCluster
		if p.node, err = clusters.Create(ctx, options); err != nil {
			return err
		}
	}
	p.Images = &sideLoader{node: p.node, loaded: map[string]string{}}
	client, err := kube.Open(p.node.Kubeconfig())
	if err == nil {
		err = p.connect(ctx, client)
	}
	if err == nil && options.Purpose != "" {
		err = p.clearKept(ctx)
	}
	if err != nil && p.environment.Cluster == report.ReusedCluster {
		return fmt.Errorf("the kept cluster: %w; `hookproof down` removes it", err)
	}
	return err
}

func (p *Platform) clearKept(ctx context.Context) (err error) {
	if p.ledger, err = ledger.Open(p.direct, filepath.Join(filepath.Dir(p.node.Kubeconfig()), "ledger")); err != nil {
		return err
	}
	return p.ledger.Undo(ctx)
}

// sideLoader is the destination of images on hookproof's own clusters.
type sideLoader struct {
	node   *clusters.Cluster
	mutex  sync.Mutex
	loaded map[string]string // the IDs of the images that this process has put on the node
}

func (s *sideLoader) Deliver(ctx context.Context, archive images.Archive) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, id := range archive.IDs {
		if s.loaded[name] == id {
			continue
		}
		if err := s.node.LoadArchive(ctx, archive.Path); err != nil {
			return fmt.Errorf("%w\nif the archive is damaged, delete it", err)
		}
		maps.Copy(s.loaded, archive.IDs)
	}
	return nil
}

func (*sideLoader) Reference(image string) string { return image }

func (s *sideLoader) Pinned(ctx context.Context, image string) (string, error) {
	s.mutex.Lock()
	pinned := images.Repository(image) + "@" + s.loaded[image]
	s.mutex.Unlock()
	return pinned, s.node.AliasImage(ctx, image, pinned)
}
