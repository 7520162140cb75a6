package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/operator"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
)

// setUp takes the run from nothing to a cluster that is ready for the install.
func (r *Run) setUp() error {
	needs, cluster := r.plan.needs(), r.target.Cluster()
	labels := r.target.Labels(needs)
	finishReading := r.startReading()
	defer finishReading()
	var unlisted []builder.Order
	err := r.phase(labels.Preflight, func() (err error) {
		if err := r.target.Preflight(r.ctx, needs); err != nil || cluster.Engine.Name == "" {
			return err
		}
		unlisted, err = r.plan.orders.Unlisted(r.ctx, cluster.Engine, cluster.Sealed)
		return err
	})
	if err != nil {
		return err
	}
	var built []images.Archive
	err = r.phase(labels.Start, func() error {
		group, ctx := errgroup.WithContext(r.ctx)
		group.Go(func() error { return r.target.Start(ctx, needs) })
		group.Go(func() (err error) {
			built, err = r.buildImages(ctx, unlisted)
			return err
		})
		return group.Wait()
	})
	if err != nil {
		return err
	}
	finishReading()
	cluster.WatchHeartbeat(r.ctx, r.cancel)
	if err := r.phase("ready for "+r.plan.Path.Describe().Name, func() error { return r.prepare(built, unlisted) }); err != nil {
		return err
	}
	if own := r.plan.options.BeforeInstall; own != nil {
		if err := r.phase("the suite's own set-up", func() error { return own(r.ctx, rest.CopyConfig(cluster.Kube.Config)) }); err != nil {
			return err
		}
	}
	return r.startObserving()
}

// buildImages notes their IDs in the report. The unlisted ones are noted later, with those that are pulled.
func (r *Run) buildImages(ctx context.Context, unlisted []builder.Order) ([]images.Archive, error) {
	plan := r.plan
	setting := builder.Setting{Arch: r.target.Cluster().Arch, Repository: plan.repository, Saved: plan.options.Built}
	twins, ordinary := r.buildTwins(ctx)
	present, err := plan.builder.BuildAll(ctx, ordinary, setting)
	if err != nil {
		return nil, plan.orders.Advise(err)
	}
	earlier, err := plan.builder.BuildAll(ctx, plan.orders.Earlier, setting)
	r.noteImages(present, earlier)
	if err != nil {
		return nil, err
	}
	setting.Saved = ""
	local, err := plan.builder.BuildAll(ctx, unlisted, setting)
	return append(twins, builder.Archives(slices.Concat(present, local, earlier))...), err
}

// prepare starts all that runs in pods before it waits for any of it.
func (r *Run) prepare(built []images.Archive, unlisted []builder.Order) error {
	plan, cluster := r.plan, r.target.Cluster()
	if err := cluster.StartAddons(r.ctx, plan.Addons); err != nil {
		return err
	}
	for _, archive := range built {
		r.wrongArch = cmp.Or(r.wrongArch, archive.CheckArch(cluster.Arch))
		if err := cluster.Images.Deliver(r.ctx, archive); err != nil {
			return err
		}
	}
	for _, delivered := range slices.Concat(plan.orders.Present, unlisted, plan.orders.Earlier) {
		plan.Edits.UseImage(delivered.Image, cluster.Images.Reference(images.Tagged(delivered.Name)))
	}
	if err := r.fitRequests(); err != nil {
		return err
	}
	if err := plan.Path.Prepare(r.ctx, cluster.Cluster); err != nil {
		return err
	}
	return cluster.AwaitReady(r.ctx, plan.Addons)
}

// fitRequests lowers the pods' requests on a cluster of hookproof's own, if they might not fit its node.
func (r *Run) fitRequests() error {
	if r.plan.options.Kubeconfig != "" {
		return nil
	}
	room, err := r.target.Cluster().Room(r.ctx)
	if err != nil {
		return err
	}
	r.plan.Edits.LowerRequests(install.SharesToFit(slices.Concat(r.plan.Prerequisites, r.plan.Shipped), room))
	return nil
}

func (r *Run) startObserving() (err error) {
	plan, cluster := r.plan, r.target.Cluster()
	if err := r.target.BeforeInstall(r.ctx, plan.needs()); err != nil {
		return err
	}
	if err := r.checkServices(r.ctx); err != nil {
		return err
	}
	r.operator, err = operator.New(r.ctx, plan.Definition, operator.Cluster{
		Client: cluster.Kube, Version: cluster.Version, Scope: r.scope(), Nodes: cluster.Environment().Nodes,
		Guest: plan.options.Kubeconfig != "", Disrupt: plan.options.Disrupt, MissingPreStop: plan.orders.MissingPreStop, Network: cluster.Network, Folder: cluster.Folder,
	})
	if err != nil {
		return err
	}
	r.executor = check.Executor{
		Operator:      r.operator,
		PlatformAlive: r.platformAlive,
		OnFailure:     r.onFailure,
		Exhibit:       r.output.exhibit,
		Keep:          r.keep,
	}
	for _, c := range plan.Checks {
		if plan.Selects(c) {
			r.executor.Planned = append(r.executor.Planned, c.ID)
		} else if plan.isInAnotherShard(c) {
			r.executor.Elsewhere = append(r.executor.Elsewhere, c.ID)
		}
	}
	return nil
}

// platformAlive returns nil if a failure can be the operator's own. An image of another architecture
// may run under emulation, so it is blamed only if the install has never worked.
func (r *Run) platformAlive(ctx context.Context, since time.Time) error {
	if r.wrongArch != nil && r.operator.Facts().First == nil {
		return r.wrongArch
	}
	if err := r.lackOfGoImage(ctx); err != nil {
		return err
	}
	return r.target.Cluster().Alive(ctx, r.plan.Addons, since)
}

func (r *Run) phase(name string, do func() error) error {
	began := time.Now()
	r.output.terminal.PhaseStarted(name)
	err := do()
	phase := report.Phase{Name: name, Seconds: stopwatch.Since(began)}
	r.report.Phases = append(r.report.Phases, phase)
	r.output.terminal.PhaseEnded(phase)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
