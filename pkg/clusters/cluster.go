// Package clusters makes throwaway kind clusters on Docker or podman. Each has a unique name and a
// private kubeconfig; the user's kubeconfig and other clusters are never touched.
package clusters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kind "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
)

// Options says what kind of cluster to make.
type Options struct {
	// NodeImage is a kind node image that the container engine already has. It is never pulled.
	NodeImage string
	// Kubernetes is a minor version, such as 1.34, and counts where NodeImage is empty. The node image is
	// then the one that hookproof's own runs take, as HOOKPROOF_IMAGES says.
	Kubernetes string
	// Purpose is any text by which Resume can find the cluster after Keep.
	Purpose string
	// Nodes is their number; by default one. All take pods, and the first also runs the control plane.
	Nodes int
}

// Cluster is a kind cluster.
type Cluster struct {
	engine engine.Engine
	claim  *claim
}

// Create starts a cluster and returns once its API server answers. On failure or cancellation
// nothing is left behind.
func Create(ctx context.Context, options Options) (*Cluster, error) {
	found, err := engine.Find(ctx)
	if err != nil {
		return nil, err
	}
	if options.NodeImage == "" {
		if options.NodeImage, err = nodeImage(ctx, found, cmp.Or(options.Kubernetes, images.DefaultKubernetes())); err != nil {
			return nil, err
		}
	}
	if !found.HasImage(ctx, options.NodeImage) {
		return nil, fmt.Errorf("%s does not have the node image %s; load or pull it first", found.Name, options.NodeImage)
	}
	claim, err := newClaim(found.Name, max(options.Nodes, 1))
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{engine: found, claim: claim}
	cleaning, cancel := detach.Linger(ctx, detach.CleanUpTime)
	defer cancel()
	err = cluster.boot(ctx, cleaning, options.NodeImage)
	if err == nil && options.Nodes > 1 {
		err = cluster.forgetResetConnections(ctx)
	}
	if err == nil && options.Purpose != "" {
		err = os.WriteFile(claim.purposeFile(), []byte(options.Purpose), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Delete(cleaning))
	}
	return cluster, nil
}

func (c *Cluster) boot(ctx, cleaning context.Context, nodeImage string) error {
	provider := kind.ProviderWithDocker()
	if c.engine.Name == "podman" {
		provider = kind.ProviderWithPodman()
	}
	entrypoint, err := c.engine.Run(ctx, "image", "inspect", "--format", "{{.Config.Entrypoint}}", nodeImage)
	if err != nil {
		return err
	}
	nodes := c.Nodes()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if isSealed(entrypoint) && len(nodes) > 1 {
		go func() {
			if err := c.linkSealedNodes(ctx); err != nil {
				giveUp(fmt.Errorf("link the nodes: %w", err))
			}
		}()
	}
	done := make(chan error, 1)
	go func() {
		done <- kind.NewProvider(provider).Create(c.Name(),
			kind.CreateWithV1Alpha4Config(kindConfig(entrypoint, len(nodes))),
			kind.CreateWithNodeImage(nodeImage),
			kind.CreateWithKubeconfigPath(c.Kubeconfig()),
			kind.CreateWithRetain(true)) // Delete is quicker than kind's own clean-up
	}()
	select {
	case err := <-done:
		if failed := kindexec.RunErrorForError(err); failed != nil {
			return fmt.Errorf("kind: %w\n%s", err, failed.Output[max(0, len(failed.Output)-1500):])
		}
		return err
	case <-ctx.Done():
	}
	// kind takes no context. Removing its node makes its current step fail, but it may not have made one yet.
	// The volume stays for Delete: were it gone when kind starts the node, podman would make another, with no label.
	// With several nodes, one that is found does not mean that all have been made.
	for removed := false; (!removed || len(nodes) > 1) && cleaning.Err() == nil; {
		removed, _ = c.removeNodes(cleaning) // Delete tries again, and reports
		select {
		case <-done:
			return context.Cause(ctx)
		case <-time.After(500 * time.Millisecond):
		}
	}
	return context.Cause(ctx)
}

// Name is the cluster's name in kind.
func (c *Cluster) Name() string { return filepath.Base(c.claim.dir) }

// Kubeconfig is the path of the cluster's private kubeconfig. Delete removes the file.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.claim.dir, "kubeconfig") }

// RESTConfig returns the credentials of the cluster's administrator.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	return clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
}

// Keep leaves the cluster running, for Resume or RemoveAbandoned to find.
func (c *Cluster) Keep() error { return c.claim.lock.Unlock() }

// Delete removes the cluster and its kubeconfig.
func (c *Cluster) Delete(ctx context.Context) error {
	_, err := c.removeNodes(ctx)
	for _, node := range c.Nodes() {
		if err == nil {
			err = c.engine.RemoveVolumes(ctx, node) // under podman, kind labels the node's volume with the node's name
		}
	}
	if err != nil {
		return errors.Join(fmt.Errorf("delete cluster %s: %w; `hookproof down` tries again", c.Name(), err), c.Keep())
	}
	return errors.Join(os.RemoveAll(c.claim.dir), c.claim.lock.Unlock())
}

func (c *Cluster) removeNodes(ctx context.Context) (found bool, err error) {
	return c.engine.RemoveContainers(ctx, "io.x-k8s.kind.cluster="+c.Name())
}
