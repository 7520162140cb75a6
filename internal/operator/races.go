package operator

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/races"
)

// stage takes a snapshot of a healthy operator.
func (o *Operator) stage(ctx context.Context, snapshot *webhooks.Snapshot) (stage races.Stage, err error) {
	stage = races.Stage{Site: o.Site, Snapshot: snapshot}
	stage.Reviews, err = o.Admission.Canaries.Reviews(ctx, snapshot.Followed())
	return stage, err
}

func (e extras) WatchStarts(ctx context.Context, healthy *webhooks.Snapshot, followLeaves bool) (*check.StartWatch, error) {
	stage, err := e.o.stage(ctx, healthy)
	if err != nil {
		return nil, err
	}
	stage.FollowsLeaves = followLeaves
	stage.OwnBundles, err = e.o.pods.OwnBundles(ctx, healthy)
	if err != nil {
		return nil, err
	}
	starts, err := races.WatchStarts(ctx, e.o.run, stage, e.o.cluster.Network)
	if err != nil {
		return nil, err
	}
	return &check.StartWatch{Seen: starts.Seen, Stop: starts.Stop, OwnBundles: stage.OwnBundles, NotSlowed: starts.NotSlowed}, nil
}

// callingStops does some work that ends pods, and adds to its record what each answered once it was told to stop.
func (o *Operator) callingStops(ctx context.Context, record *check.Record, work func() error) error {
	stage, err := o.stage(ctx, record.Start)
	if err != nil {
		return check.NoTraffic{Err: err}
	}
	finish := races.WatchStops(ctx, stage)
	defer func() { record.Stops = finish() }()
	return work()
}
