package clusters

import (
	"context"
	"errors"
	"os"
)

// Resume takes up a cluster that was made for a purpose and then kept. It returns nil if there is
// none, or if a live process is using it.
func Resume(ctx context.Context, purpose string) (*Cluster, error) {
	all, err := claimed()
	for _, cluster := range all {
		if written, _ := os.ReadFile(cluster.claim.purposeFile()); purpose == "" || string(written) != purpose { // most have none
			continue
		}
		if free, err := cluster.claim.lock.TryLock(); err != nil {
			return nil, err
		} else if !free {
			continue
		}
		if err := cluster.onEachNode(ctx, cluster.answers); err == nil {
			return cluster, nil
		} else if ctx.Err() != nil {
			return nil, errors.Join(err, cluster.Keep())
		}
		// A node has stopped, as at a reboot.
		if err := cluster.Delete(ctx); err != nil {
			return nil, err
		}
	}
	return nil, err
}
