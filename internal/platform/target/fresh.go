package target

import (
	"context"

	"github.com/hookproof/hookproof/pkg/report"
)

// Fresh is a kind cluster that is deleted after the run. The zero value is ready to use.
type Fresh struct {
	kind
	// Shared has it cleared instead, for the next run that is given it. The caller must call Delete.
	Shared bool
}

// Preflight first deletes a cluster of another size that an earlier run has left.
func (f *Fresh) Preflight(ctx context.Context, needs Needs) error {
	if f.node != nil && len(f.node.Nodes()) != needs.Nodes {
		if err := f.Delete(ctx); err != nil {
			return err
		}
	}
	return f.kind.Preflight(ctx, needs)
}

// Start makes the cluster, unless an earlier run has left it.
func (f *Fresh) Start(ctx context.Context, needs Needs) error {
	if f.node == nil {
		return f.create(ctx, needs.Nodes, "")
	}
	f.cluster.environment.Cluster = report.ReusedCluster
	return nil
}

// BeforeInstall has nothing to do, since nothing outlives the cluster.
func (f *Fresh) BeforeInstall(context.Context, Needs) error { return nil }

// CleanUp replaces a shared cluster that cannot be cleared, which is no fault of the run.
func (f *Fresh) CleanUp(ctx context.Context, _ Needs, ending Ending) (Left, error) {
	if f.Shared && !ending.Broken {
		err := ending.Phase("clear the cluster", func() error { return ending.Operator.Purge(ending.Live) })
		if err == nil {
			return Left{}, nil
		}
	}
	return Left{}, f.deleteAtEnd(ctx, ending)
}
