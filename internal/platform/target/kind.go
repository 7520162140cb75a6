package target

import (
	"context"
	"fmt"
	"time"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/nodenet"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

// kind is what Fresh and Kept share: a cluster of hookproof's own.
type kind struct {
	cluster   Cluster
	node      *clusters.Cluster // nil until it has started
	nodeImage string
}

func (k *kind) Cluster() *Cluster { return &k.cluster }

func (k *kind) Labels(needs Needs) Labels {
	where := "Kubernetes " + needs.Kubernetes
	if needs.Nodes > 1 {
		where += fmt.Sprintf(" on %d nodes", needs.Nodes)
	}
	return Labels{Where: where, Preflight: "images", Start: "cluster, and the operator's images"}
}

// Preflight finds the engine and the platform's images, pulling them if need be.
func (k *kind) Preflight(ctx context.Context, needs Needs) (err error) {
	c := &k.cluster
	if !c.own {
		c.Engine, err = engine.Find(ctx)
		if err != nil {
			return err
		}
		c.own, c.Arch = true, c.Engine.Arch
		c.environment.Engine = c.Engine.Name + " " + c.Engine.Version
		c.findImages(needs.Provider, append([]images.Component{needs.Node}, needs.AddonImages()...))
		c.Sealed = c.provider.Source == images.SourceBuilt
	}
	archive, err := c.archive(ctx, needs.Node)
	if err != nil {
		return err
	}
	k.nodeImage, err = images.LoadNode(ctx, c.Engine, needs.Node, archive)
	if err != nil {
		return err
	}
	for _, component := range needs.AddonImages() {
		if _, err := c.archive(ctx, component); err != nil {
			return err
		}
	}
	return nil
}

// create starts a new cluster, for a later run to take up if purpose is set.
func (k *kind) create(ctx context.Context, nodes int, purpose string) (err error) {
	k.cluster.environment.Cluster = report.FreshCluster
	k.node, err = clusters.Create(ctx, clusters.Options{NodeImage: k.nodeImage, Purpose: purpose, Nodes: nodes})
	if err != nil {
		return err
	}
	return k.connect(ctx)
}

func (k *kind) connect(ctx context.Context) error {
	k.cluster.Network = &nodenet.Network{Engine: k.cluster.Engine, Nodes: k.node.Nodes()}
	k.cluster.environment.Nodes = len(k.node.Nodes())
	k.cluster.Images = &sideLoader{node: k.node, loaded: map[string]string{}}
	client, err := kube.Open(k.node.Kubeconfig())
	if err != nil {
		return err
	}
	return k.cluster.connect(ctx, client)
}

func (k *kind) Made() (func(objects.Ref) bool, bool) { return nil, k.cluster.Kube != nil }

// detach forgets the cluster, and returns its node or nil.
func (k *kind) detach() *clusters.Cluster {
	node := k.node
	k.cluster.stopWatching()
	*k = kind{}
	return node
}

// Delete removes the cluster, if there is one.
func (k *kind) Delete(ctx context.Context) error {
	node := k.detach()
	if node == nil {
		return nil
	}
	ctx, hurry := detach.Linger(ctx, detach.CleanUpTime)
	defer hurry()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return node.Delete(ctx)
}

func (k *kind) deleteAtEnd(ctx context.Context, ending Ending) error {
	if k.node == nil {
		return nil
	}
	return ending.Phase("delete the cluster", func() error { return k.Delete(ctx) })
}
