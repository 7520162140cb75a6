package target

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/clusters"
)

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
