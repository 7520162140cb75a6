package clusters

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// nodeImage pulls or finds the one for a version, and has the engine load it.
func nodeImage(ctx context.Context, into engine.Engine, kubernetes string) (string, error) {
	node, nodeErr := images.Node(kubernetes)
	provider, providerErr := images.ProviderFromEnvironment()
	if err := errors.Join(nodeErr, providerErr); err != nil {
		return "", err
	}
	provider.Arch = into.Arch
	archive, err := provider.Resolve(node).Archive(ctx, node)
	if err != nil {
		return "", err
	}
	return images.LoadNode(ctx, into, node, archive)
}

// LoadArchive side-loads the images of a `docker save` or OCI archive onto every node, under the names that it gives them.
func (c *Cluster) LoadArchive(ctx context.Context, path string) error {
	return c.onEachNode(ctx, func(ctx context.Context, node string) error {
		archive, err := os.Open(path)
		if err != nil {
			return err
		}
		defer archive.Close()
		config, err := c.engine.Run(ctx, "exec", node, "containerd", "config", "dump")
		if err != nil {
			return err
		}
		snapshotter, err := snapshotterIn(config)
		if err != nil {
			return err
		}
		load := c.containerd(node, "images", "import", "--all-platforms", "--snapshotter="+snapshotter, "-")
		load.Stdin = archive
		if _, err := load.Run(ctx); err != nil {
			return fmt.Errorf("load %s: %w", path, err)
		}
		return nil
	})
}

// AliasImage gives a loaded image another name, which may be of the form name@sha256:….
func (c *Cluster) AliasImage(ctx context.Context, loaded, alias string) error {
	return c.onEachNode(ctx, func(ctx context.Context, node string) error {
		_, err := c.containerd(node, "images", "tag", "--force", loaded, alias).Run(ctx)
		return err
	})
}

// answers returns nil if the node's containerd does.
func (c *Cluster) answers(ctx context.Context, node string) error {
	_, err := c.containerd(node, "version").Run(ctx)
	return err
}

func (c *Cluster) containerd(node string, args ...string) command.Command {
	return command.Command{
		Program: c.engine.Name,
		Args:    append([]string{"exec", "--privileged", "--interactive", node, "ctr", "--namespace=k8s.io"}, args...),
	}
}
