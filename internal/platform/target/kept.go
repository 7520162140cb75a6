package target

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/ledger"
	"github.com/hookproof/hookproof/pkg/clusters"
	"github.com/hookproof/hookproof/pkg/report"
)

// Kept is a kind cluster that stays after the run, until `hookproof down`.
type Kept struct {
	kind
	// Resumes has it take up and clear the one that the same scenario kept last time.
	Resumes bool

	ledger *ledger.Ledger // only if it resumes
}

// Start takes the earlier cluster up, or makes one.
func (k *Kept) Start(ctx context.Context, needs Needs) error {
	if !k.Resumes {
		return k.create(ctx, needs.Nodes, "")
	}
	file, err := filepath.Abs(needs.Scenario.File())
	if err != nil {
		return err
	}
	purpose := cache.Key(file, k.nodeImage)
	if needs.Nodes > 1 {
		purpose += fmt.Sprint("-", needs.Nodes)
	}
	k.node, err = clusters.Resume(ctx, purpose)
	if err != nil {
		return err
	}
	if k.node != nil {
		isClean, err := k.resume(ctx, needs)
		if err != nil {
			return fmt.Errorf("the kept cluster: %w; `hookproof down` removes it", err)
		}
		if isClean {
			return nil
		}
		if err := errors.Join(k.ledger.Release(), k.node.Delete(ctx)); err != nil {
			return err
		}
	}
	if err := k.create(ctx, needs.Nodes, purpose); err != nil {
		return err
	}
	return k.clear(ctx)
}

// resume clears the earlier cluster. That is not enough if the release's namespace was not the
// run's to delete, since the operator may have left a Secret there.
func (k *Kept) resume(ctx context.Context, needs Needs) (isClean bool, err error) {
	k.cluster.environment.Cluster = report.ReusedCluster
	if err := k.connect(ctx); err != nil {
		return false, err
	}
	k.cluster.Network.Reset(ctx)
	if err := k.clear(ctx); err != nil {
		return false, err
	}
	stays, err := k.cluster.Kube.Exists(ctx, objects.NamespaceRef(needs.Namespace))
	return !stays, err
}

func (k *Kept) clear(ctx context.Context) (err error) {
	k.cluster.Folder = filepath.Dir(k.node.Kubeconfig())
	k.ledger, err = ledger.Open(k.cluster.direct, filepath.Join(k.cluster.Folder, "ledger"))
	if err != nil {
		return err
	}
	k.ledger.IsOnOwnCluster = true
	return k.ledger.Undo(ctx)
}

// BeforeInstall starts the ledger. The add-ons came earlier, so they stay for the next run.
func (k *Kept) BeforeInstall(ctx context.Context, needs Needs) error {
	if k.ledger == nil {
		return nil
	}
	if err := k.cluster.record(ctx, k.ledger); err != nil {
		return err
	}
	return k.ledger.Expect(needs.MadeByCluster...)
}

// CleanUp leaves the cluster as it is, unless the run was interrupted.
func (k *Kept) CleanUp(ctx context.Context, _ Needs, ending Ending) (Left, error) {
	var releaseErr error
	if k.ledger != nil {
		releaseErr = k.ledger.Release()
	}
	if k.node == nil || ending.Interrupted {
		return Left{}, errors.Join(releaseErr, k.deleteAtEnd(ctx, ending))
	}
	node := k.detach()
	note := "the cluster is kept, with its kubeconfig at " + node.Kubeconfig() + "; `hookproof down` removes it"
	return Left{Kubeconfig: node.Kubeconfig(), Notes: []string{note}}, errors.Join(releaseErr, node.Keep())
}
