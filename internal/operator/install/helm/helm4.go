package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/kube/fake"
	"helm.sh/helm/v4/pkg/postrenderer"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// Helm would otherwise name the field manager after this program.
func init() { helmkube.ManagedFieldsManager = "helm" }

// helm4 has the command line's defaults: it applies server-side, does not force conflicts, and waits for hooks alone.
type helm4 struct{}

func (helm4) major() int { return 4 }

// parseValues merges all the documents.
func (helm4) parseValues(text []byte) (map[string]any, error) {
	return loader.LoadValues(bytes.NewReader(text))
}

func (helm4) configure(c command) *action.Configuration {
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	if c.client == nil {
		config.KubeClient, config.Releases = &fake.PrintingKubeClient{Out: io.Discard}, storage.Init(driver.NewMemory())
		config.Capabilities = common.DefaultCapabilities.Copy()
		config.Capabilities.APIVersions = c.apis
		config.Capabilities.KubeVersion = common.KubeVersion{Version: "v1." + c.minor + ".0", Major: "1", Minor: c.minor}
		return config
	}
	_ = config.Init(connection{c.client, c.namespace}, c.namespace, "secret") // it fails only for other drivers
	config.KubeClient = crdAwaiter{config.KubeClient.(*helmkube.Client), c.client}
	return config
}

// postRenderer is nil where there is nothing to edit, since Helm parses and rewrites every manifest for one.
func (helm4) postRenderer(c command) postrenderer.PostRenderer {
	if len(c.from.patches) == 0 && !c.edits.ChangesContainers() {
		return nil
	}
	return c
}

func (helm4) load(from *source) (*chart.Chart, error) {
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(from.files)) {
		files = append(files, &archive.BufferedFile{Name: name, Data: from.files[name]})
	}
	loaded, err := loader.LoadFiles(files)
	// The command line chooses its loader by this field.
	if err == nil && loaded.Metadata.APIVersion != chart.APIVersionV1 && loaded.Metadata.APIVersion != chart.APIVersionV2 {
		return nil, fmt.Errorf("the chart's apiVersion is %q, and Helm 4 installs only v1 and v2", loaded.Metadata.APIVersion)
	}
	return loaded, err
}

func (h helm4) install(ctx context.Context, c command) (rendered, error) {
	loaded, err := h.load(c.from)
	if err != nil {
		return nil, err
	}
	call := action.NewInstall(h.configure(c))
	call.ReleaseName, call.Namespace, call.Timeout, call.PostRenderer = c.name, c.namespace, c.timeout, h.postRenderer(c)
	call.WaitStrategy = helmkube.HookOnlyStrategy
	if c.waits {
		call.WaitStrategy = helmkube.StatusWatcherStrategy
	}
	if c.client == nil {
		call.DryRunStrategy = action.DryRunServer // against the stand-in of configure; DryRunClient would add Helm's own list of APIs
	}
	return h.manifests(call.RunWithContext(ctx, loaded, c.values()))
}

func (h helm4) upgrade(ctx context.Context, c command) (rendered, error) {
	loaded, err := h.load(c.from)
	if err != nil {
		return nil, err
	}
	call := action.NewUpgrade(h.configure(c))
	call.Namespace, call.Timeout, call.PostRenderer, call.ResetValues = c.namespace, c.timeout, h.postRenderer(c), true
	call.WaitStrategy, call.ForceConflicts = helmkube.HookOnlyStrategy, c.forces
	return h.manifests(call.RunWithContext(ctx, c.name, loaded, c.values()))
}

func (h helm4) rollBack(c command) error {
	call := action.NewRollback(h.configure(c))
	call.Timeout, call.WaitStrategy = c.timeout, helmkube.HookOnlyStrategy
	return call.Run(c.name)
}

func (h helm4) uninstall(c command) error {
	call := action.NewUninstall(h.configure(c))
	call.Timeout, call.WaitStrategy, call.DeletionPropagation = c.timeout, helmkube.HookOnlyStrategy, "background"
	if _, err := call.Run(c.name); !errors.Is(err, driver.ErrReleaseNotFound) {
		return err
	}
	return nil
}

func (helm4) manifests(result any, err error) (rendered, error) {
	if err != nil {
		return nil, err
	}
	made := result.(*release.Release) // the only kind that charts of apiVersion v1 and v2 give
	all := rendered{made.Manifest}
	for _, crd := range made.Chart.CRDObjects() {
		all = append(all, sourceComment+crd.Filename+"\n"+string(crd.File.Data))
	}
	for _, hook := range made.Hooks {
		all = append(all, sourceComment+hook.Path+"\n"+hook.Manifest)
	}
	return all, nil
}
