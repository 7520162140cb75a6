package suite

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/engine"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// setUp takes the run from nothing to a cluster that is ready for the install.
func (r *Run) setUp() error {
	platform := r.platform
	if err := r.phase("images", func() error { return platform.fetch(r.ctx, r.plan) }); err != nil {
		return err
	}
	var built []images.Archive
	err := r.phase("cluster, and the operator's images", func() error {
		group, ctx := errgroup.WithContext(r.ctx)
		group.Go(func() error { return platform.boot(ctx) })
		group.Go(func() (err error) {
			built, err = r.buildImages(ctx)
			return err
		})
		if err := group.Wait(); err != nil {
			return err
		}
		for _, archive := range built {
			if err := platform.load(r.ctx, archive); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, addon := range r.plan.Addons() {
		if err := r.phase("add-on "+addon.Name, func() error { return platform.add(r.ctx, addon) }); err != nil {
			return err
		}
	}
	return r.phase("ready for "+r.plan.Path.Describe().Name, func() error {
		err := r.plan.Path.Prepare(r.ctx, platform.Cluster)
		if err == nil {
			err = platform.awaitSystem(r.ctx)
		}
		if err != nil {
			return err
		}
		operator, err := subject.New(r.ctx, r.plan.Definition, platform.Kube, platform.version)
		r.executor = &checks.Executor{Subject: operator, PlatformAlive: r.platformAlive, OnFailure: r.diagnose}
		return err
	})
}

func (r *Run) platformAlive(ctx context.Context) error {
	if err := r.platform.Kube.Alive(ctx); err != nil {
		return err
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

func (r *Run) buildImages(ctx context.Context) (built []images.Archive, err error) {
	build := func(wanted []scenario.Image) (map[string]string, error) {
		ids := map[string]string{}
		for _, image := range wanted {
			archive, err := buildImage(ctx, image, r.platform.engine)
			if err != nil {
				return nil, fmt.Errorf("image %s: %w", image.Name, err)
			}
			built, ids[image.Name] = append(built, archive), archive.IDs[image.Name]
		}
		return ids, nil
	}
	tested := &r.report.Tested
	if tested.Images, err = build(r.plan.Scenario.Images); err == nil && r.plan.upgrades() {
		tested.EarlierImages, err = build(r.plan.Scenario.UpgradeFrom.Images)
	}
	return built, err
}

func buildImage(ctx context.Context, image scenario.Image, from engine.Engine) (images.Archive, error) {
	switch {
	case image.Go != "":
		return images.FromGo(ctx, image.Name, image.Go, image.LDFlags, from.Arch)
	case image.Archive != "":
		return images.FromArchive(ctx, image.Name, image.Archive)
	}
	return images.FromEngine(ctx, image.Name, image.Local, from)
}

func (r *Run) phase(name string, do func() error) error {
	began := time.Now()
	r.terminal.PhaseStarted(name)
	err := do()
	r.report.Phases = append(r.report.Phases, report.Phase{Name: name, Seconds: since(began)})
	r.terminal.PhaseEnded(r.report.Phases[len(r.report.Phases)-1])
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func since(began time.Time) float64 { return float64(time.Since(began).Milliseconds()) / 1000 }
