package suite

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/stopwatch"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
)

// setUp takes the run from nothing to a cluster that is ready for the install.
func (r *Run) setUp() error {
	platform, own := r.platform, r.plan.host == nil
	var unlisted []order
	first, reach := "connect", platform.visit
	if own {
		first, reach = "images", platform.fetch
	}
	err := r.phase(first, func() (err error) {
		if err = reach(r.ctx, r.plan); err == nil && own {
			unlisted, err = r.unlistedImages()
		}
		return err
	})
	if err != nil {
		return err
	}
	var built []images.Archive
	build := func(ctx context.Context) (err error) {
		built, err = r.buildImages(ctx, unlisted)
		return err
	}
	if own {
		err = r.together("cluster, and the operator's images", build, func(ctx context.Context) error { return platform.boot(ctx, r.plan) })
	} else {
		err = r.together("the operator's images", build)
	}
	if err != nil {
		return err
	}
	go r.pulse.watch(r.ctx, platform.direct, r.cancel)
	name := "ready for " + r.plan.Path.Describe().Name
	if err := r.together(name, func(ctx context.Context) error { return r.furnish(ctx, built, unlisted) }); err != nil {
		return err
	}
	return r.observe()
}

// furnish starts all that runs in pods before it waits for any of it.
func (r *Run) furnish(ctx context.Context, built []images.Archive, unlisted []order) error {
	platform := r.platform
	each := func(do func(addons.Addon) error) error {
		for _, addon := range r.plan.Addons() {
			if err := do(addon); err != nil {
				return fmt.Errorf("add-on %s: %w", addon.Name, err)
			}
		}
		return nil
	}
	if err := each(func(addon addons.Addon) error { return platform.start(ctx, addon) }); err != nil {
		return err
	}
	if err := r.deliverImages(ctx, built, unlisted); err != nil {
		return err
	}
	if err := r.plan.Path.Prepare(ctx, platform.Cluster); err != nil {
		return err
	}
	if err := each(func(addon addons.Addon) error { return addon.Ready(ctx, platform.Kube) }); err != nil || r.plan.host != nil {
		return err
	}
	// The node, kube-proxy and DNS, so that no operator is blamed for their start.
	if err := addons.AwaitDeployments(ctx, platform.Kube, metav1.NamespaceSystem, ""); err != nil {
		return err
	}
	return platform.Kube.Await(ctx, "the node", addons.Timeout, func(ctx context.Context) error { return nodeSound(ctx, platform.direct) })
}

// observe makes the subject. All that comes to the cluster from here on is the operator's doing.
func (r *Run) observe() error {
	platform := r.platform
	if platform.ledger != nil {
		// A kept cluster keeps its add-ons, so its ledger starts only here.
		if r.plan.host == nil {
			if err := platform.record(r.ctx); err != nil {
				return err
			}
		}
		if err := platform.ledger.Expect(r.plan.Path.Describe().MadeByCluster...); err != nil {
			return err
		}
	}
	operator, err := subject.New(r.ctx, r.plan.Definition, platform.Kube, platform.version, r.scope())
	if err != nil {
		return err
	}
	operator.HandsOff = r.plan.existing() && !r.plan.options.Disrupt
	r.executor = &checks.Executor{Subject: operator, PlatformAlive: r.platformAlive, OnFailure: r.onFailure}
	return nil
}

func (r *Run) together(name string, jobs ...func(context.Context) error) error {
	return r.phase(name, func() error {
		group, ctx := errgroup.WithContext(r.ctx)
		for _, job := range jobs {
			group.Go(func() error { return job(ctx) })
		}
		return group.Wait()
	})
}

func (r *Run) phase(name string, do func() error) error {
	began := time.Now()
	r.terminal.PhaseStarted(name)
	err := do()
	r.report.Phases = append(r.report.Phases, report.Phase{Name: name, Seconds: stopwatch.Since(began)})
	r.terminal.PhaseEnded(r.report.Phases[len(r.report.Phases)-1])
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
