package operator

import (
	"cmp"
	"context"
	"errors"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/admission"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/operator/pods"
	"github.com/hookproof/hookproof/internal/operator/release"
)

// Extras returns what only a single check needs.
func (o *Operator) Extras() check.Extras { return extras{o, o.Release, o.pods, o.Admission} }

// extras has Render and DeleteNamespace from the release, TryEviction from the pods, and Versions and Burst from admission.
type extras struct {
	o *Operator
	*release.Release
	*pods.Pods
	*admission.Admission
}

func (e extras) Reconnect(ctx context.Context) (webhooks.Entries, error) {
	snapshot, err := e.o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return e.Canaries.Reconnect(ctx, snapshot, snapshot.Followed())
}

// prepareCases is patient, since a new install's Service may take a moment more to lead to its pods.
func (e extras) prepareCases(ctx context.Context) error {
	return e.o.Client.Await(ctx, "what the cases need to be stored", e.o.Timeouts.Converge, e.Prepare)
}

func (e extras) FindValid(ctx context.Context) ([]*explore.Specimen, error) {
	if err := e.prepareCases(ctx); err != nil {
		return nil, err
	}
	return e.Admission.NewExplorer().Specimens(ctx)
}

func (e extras) Convert(ctx context.Context, entry webhooks.Entry, object map[string]any, apiVersion string) (cases.Outcome, error) {
	converted, err := e.Admission.Convert(ctx, entry, object, apiVersion)
	switch {
	case errors.Is(err, direct.ErrNoLine):
		return cases.Outcome{}, check.NotRun(err.Error())
	case err != nil:
		return cases.Classify(err.Error()), ctx.Err()
	}
	return cases.Outcome{Verdict: cases.Accepted, Object: converted}, nil
}

func (e extras) TryVitalWrites(ctx context.Context) ([]check.VitalWrite, error) {
	entries, err := e.o.Observer.Entries(ctx)
	if err != nil {
		return nil, err
	}
	return admission.TryVitalWrites(ctx, e.o.Client, entries)
}

func (e extras) Expire(ctx context.Context, backends []*webhooks.Backend, ca bool) ([]string, error) {
	e.o.readiness.SetPaused(true)
	return e.o.Certs.Expire(ctx, backends, ca)
}

func (e extras) Supply(ctx context.Context, expiring bool) (*check.Record, error) {
	e.o.readiness.SetPaused(true)
	record := &check.Record{}
	return record, e.o.record(ctx, record, func() error { return e.o.Certs.Supply(ctx, expiring) })
}

func (e extras) Drain(ctx context.Context, node string, underTraffic bool) (*check.Drained, error) {
	drained := &check.Drained{}
	drain := func() (err error) {
		drained.Evicted, drained.Refusal, err = e.Pods.Drain(ctx, node, drained.Start.Workloads)
		if err == nil {
			drained.End, err = e.o.Await(ctx, check.Wait{For: "admission to work after the drain", State: check.Proven})
		}
		return err
	}
	if !underTraffic {
		return drained, e.o.record(ctx, &drained.Record, drain)
	}
	return drained, e.o.record(ctx, &drained.Record, func() error { return e.o.traffic.During(ctx, &drained.Record, drain) })
}

func (e extras) TryInstallerWrites(ctx context.Context, workloads []webhooks.Workload) ([]check.VitalWrite, error) {
	return admission.TryInstallerWrites(ctx, e.o.Client, workloads)
}

func (e extras) WatchChangeover(ctx context.Context, start *webhooks.Snapshot) (check.EndChangeover, error) {
	watch, err := e.o.Observer.WatchChangeover(ctx, start, e.o.Timeouts.Converge)
	if err != nil {
		return nil, err
	}
	e.o.changeover.Store(watch)
	return func(ctx context.Context) (webhooks.Changeover, error) {
		_, err := e.o.Observe(ctx) // so that there is one from the end, also after a failure
		e.o.changeover.Store(nil)
		seen, watchErr := watch.Stop(ctx)
		return seen, cmp.Or(err, watchErr)
	}, nil
}
