package operator

import (
	"context"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install/existing"
	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/platform/ledger"
)

// Recover returns once the install is healthy at its own number of replicas.
func (o *Operator) Recover(ctx context.Context, patience time.Duration) (*webhooks.Snapshot, error) {
	if o.Release.State != release.Settled || o.Release.IsRelocated() {
		return nil, check.ErrNotInstalled
	}
	if err := o.pods.Start(ctx); err != nil {
		return nil, err
	}
	// One look is enough, since the last check has seen it healthy several times over.
	healthy := check.Wait{For: "a healthy install", State: check.Healthy, Timeout: patience, OneLook: true}
	snapshot, err := o.await(ctx, healthy, o.Review, o.Admission.EnsurePrepared)
	// Readiness is judged again only past whatever the last fault has left behind.
	o.readiness.SetPaused(err != nil)
	return snapshot, err
}

// Discard gives the install up as broken.
func (o *Operator) Discard() { o.Release.State = min(o.Release.State, release.Unsettled) }

// Purge removes the operator and all that it may have left, however broken it is.
func (o *Operator) Purge(ctx context.Context) error {
	defer o.readiness.SetPaused(false)
	if o.Release.State == release.Absent {
		return nil
	}
	o.First.close(ctx)
	return o.Release.Purge(ctx, o.restraint.Holds())
}

// RemoveStored deletes what the run has stored, while the operator can still run its finalizers.
func (o *Operator) RemoveStored(ctx context.Context) error { return o.Admission.Stored.RemoveAll(ctx) }

// Originals names what the checks may change of an existing operator.
func (o *Operator) Originals(ctx context.Context) (originals []ledger.Original, err error) {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return existing.Originals(ctx, o.Client, snapshot)
}

// AwaitRestored waits, with no write, until an existing operator is as sound as it was found.
func (o *Operator) AwaitRestored(ctx context.Context) error {
	o.readiness.SetPaused(true)
	_, err := o.Await(ctx, check.Wait{For: "the operator to be healthy with its own objects back", State: check.Trusted, NoMountRefresh: true})
	return err
}
