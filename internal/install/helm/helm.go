// Package helm installs a chart with the Helm 3 SDK.
package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	install.Direct
	current, earlier source
	name, namespace  string
	digest           string
	timeout          time.Duration
	manifest         string // of the last install or upgrade
}

// New reads the scenario's charts. It returns nil if the scenario uses another path.
func New(s *scenario.Scenario) (install.Path, error) {
	if s.Install.Helm == nil {
		return nil, nil
	}
	p := &path{current: source(s.Install), namespace: cmp.Or(s.Install.Namespace, install.DefaultNamespace), timeout: s.Timeouts.Install}
	loaded, _, err := p.current.load()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range loaded.Raw {
		files[file.Name] = file.Data
	}
	p.name, p.digest = cmp.Or(s.Install.Helm.Release, loaded.Name()), install.Digest(files)
	if err := chartutil.ValidateReleaseName(p.name); err != nil {
		return nil, fmt.Errorf("release %q: %w", p.name, err)
	}
	if s.UpgradeFrom != nil {
		p.earlier = source(s.UpgradeFrom.Install)
		_, _, err = p.earlier.load()
	}
	return p, err
}

func (p *path) Describe() install.Description {
	return install.Description{Name: "helm", Namespace: p.namespace, Digest: p.digest}
}

func (p *path) Objects() ([]*unstructured.Unstructured, error) {
	if p.manifest == "" {
		template := p.newInstall(&action.Configuration{Log: quiet}, p.current)
		template.DryRun, template.ClientOnly = true, true
		template.KubeVersion = &chartutil.KubeVersion{Version: "v1.34.0", Major: "1", Minor: "34"}
		if err := p.run(context.Background(), p.current, template.RunWithContext); err != nil {
			return nil, err
		}
	}
	return objects.Parse([]byte(p.manifest))
}

func (p *path) newInstall(config *action.Configuration, from source) *action.Install {
	command := action.NewInstall(config)
	command.ReleaseName, command.Namespace, command.Timeout, command.PostRenderer = p.name, p.namespace, p.timeout, from
	return command
}

type command func(context.Context, *chart.Chart, map[string]any) (*release.Release, error)

func (p *path) run(ctx context.Context, from source, do command) error {
	// Helm changes the chart that it is given, so each command loads its own.
	loaded, values, err := from.load()
	if err != nil {
		return err
	}
	made, err := do(ctx, loaded, values)
	if err != nil {
		return fmt.Errorf("helm: %w", err)
	}
	p.manifest = made.Manifest
	return nil
}

func (p *path) installFrom(ctx context.Context, client *kube.Client, from source) error {
	config, err := configure(client, p.namespace)
	if err != nil {
		return err
	}
	return p.run(ctx, from, p.newInstall(config, from).RunWithContext)
}

func (p *path) Install(ctx context.Context, client *kube.Client) error {
	return p.installFrom(ctx, client, p.current)
}

func (p *path) InstallEarlier(ctx context.Context, client *kube.Client) error {
	return p.installFrom(ctx, client, p.earlier)
}

func (p *path) Upgrade(ctx context.Context, client *kube.Client) error {
	config, err := configure(client, p.namespace)
	if err != nil {
		return err
	}
	upgrade := action.NewUpgrade(config)
	// Without ResetValues, a release with no values of its own would inherit the earlier one's.
	upgrade.Namespace, upgrade.Timeout, upgrade.PostRenderer, upgrade.ResetValues = p.namespace, p.timeout, p.current, true
	return p.run(ctx, p.current, func(ctx context.Context, loaded *chart.Chart, values map[string]any) (*release.Release, error) {
		return upgrade.RunWithContext(ctx, p.name, loaded, values)
	})
}

func (p *path) Reapply(ctx context.Context, client *kube.Client) error { return p.Upgrade(ctx, client) }

func (p *path) Uninstall(ctx context.Context, client *kube.Client) error {
	config, err := configure(client, p.namespace)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Timeout = p.timeout
	// This command takes no context, and a hook can keep it for minutes.
	done := make(chan error, 1)
	go func() {
		_, err := uninstall.Run(p.name)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
			return fmt.Errorf("helm: %w", err)
		}
		return nil
	}
}

func (p *path) Relocated() (install.Path, error) {
	moved := *p
	moved.name, moved.namespace, moved.manifest = "renamed", install.RelocatedNamespace, ""
	return &moved, nil
}
