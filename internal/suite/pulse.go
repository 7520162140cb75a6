package suite

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/hookproof/hookproof/internal/kube"
)

// An API server that is gone for this long ends the run. A merely slow one does not.
const longestOutage = 15 * time.Second

// pulse notices that the API server has stopped, even if it is back by the time that a check ends.
type pulse struct {
	lastOutage atomic.Int64 // in Unix nanoseconds
}

func (p *pulse) watch(ctx context.Context, client *kube.Client, end context.CancelCauseFunc) {
	for answered := time.Now(); kube.Pause(ctx, time.Second) == nil; {
		err := client.Alive(ctx)
		if err == nil {
			answered = time.Now()
			continue
		}
		gone := utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err)
		if gone {
			p.lastOutage.Store(time.Now().UnixNano())
		}
		if silent := time.Since(answered); gone && silent > longestOutage || silent > 4*longestOutage {
			end(fmt.Errorf("the cluster stopped answering: %w", err))
		}
	}
}

// platformAlive returns nil if a failure of the check under way cannot be the platform's doing.
func (r *Run) platformAlive(ctx context.Context) error {
	if err := r.platform.Kube.Alive(ctx); err != nil {
		return err
	}
	if r.pulse.lastOutage.Load() != 0 {
		return errors.New("the API server stopped during the run, so the failure may not be the operator's")
	}
	for _, addon := range r.plan.Addons() {
		ctx, cancel := context.WithTimeoutCause(ctx, 20*time.Second, fmt.Errorf("the add-on %s does not answer", addon.Name))
		err := addon.Ready(ctx, r.platform.Kube)
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}
