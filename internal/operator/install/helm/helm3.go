package helm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/kube/fake"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// Helm would otherwise name the field manager after this program.
func init() { helmkube.ManagedFieldsManager = "helm" }

type helm3 struct{}

func (helm3) major() int { return 3 }

// parseValues reads the first document alone.
func (helm3) parseValues(text []byte) (map[string]any, error) { return chartutil.ReadValues(text) }

func (helm3) configure(c command) *action.Configuration {
	quiet := func(string, ...any) {}
	config := &action.Configuration{Log: quiet}
	if c.client == nil {
		config.KubeClient, config.Releases = &fake.PrintingKubeClient{Out: io.Discard}, storage.Init(driver.NewMemory())
		config.Capabilities = chartutil.DefaultCapabilities.Copy()
		config.Capabilities.APIVersions = c.apis
		config.Capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1." + c.minor + ".0", Major: "1", Minor: c.minor}
		return config
	}
	_ = config.Init(connection{c.client, c.namespace}, c.namespace, "secret", quiet) // it fails only for other drivers
	config.KubeClient = hookEditor{config.KubeClient.(*helmkube.Client), c}
	return config
}

func (h helm3) install(ctx context.Context, c command) (rendered, error) {
	chart, err := loadFiles(c.from.files)
	if err != nil {
		return nil, err
	}
	call := action.NewInstall(h.configure(c))
	call.ReleaseName, call.Namespace, call.Timeout, call.PostRenderer = c.name, c.namespace, c.timeout, c
	call.Wait = c.waits
	call.DryRun = c.client == nil // ClientOnly would add Helm's own list of APIs
	return c.withEditedHooks(call.RunWithContext(ctx, chart, c.values()))
}

func (h helm3) upgrade(ctx context.Context, c command) (rendered, error) {
	chart, err := loadFiles(c.from.files)
	if err != nil {
		return nil, err
	}
	call := action.NewUpgrade(h.configure(c))
	// Without ResetValues, a release with no values of its own would inherit the earlier one's.
	call.Namespace, call.Timeout, call.PostRenderer, call.ResetValues = c.namespace, c.timeout, c, true
	return c.withEditedHooks(call.RunWithContext(ctx, c.name, chart, c.values()))
}

func (h helm3) rollBack(c command) error {
	call := action.NewRollback(h.configure(c))
	call.Timeout = c.timeout
	return call.Run(c.name)
}

func (h helm3) uninstall(c command) error {
	call := action.NewUninstall(h.configure(c))
	call.Timeout = c.timeout
	if _, err := call.Run(c.name); !errors.Is(err, driver.ErrReleaseNotFound) {
		return err
	}
	return nil
}

func (c command) withEditedHooks(made *release.Release, err error) (rendered, error) {
	if err != nil {
		return nil, err
	}
	all := rendered{made.Manifest}
	for _, crd := range made.Chart.CRDObjects() {
		all = append(all, sourceComment+crd.Filename+"\n"+string(crd.File.Data))
	}
	for _, hook := range made.Hooks {
		edited, err := c.Run(bytes.NewBufferString(hook.Manifest))
		if err != nil {
			return nil, err
		}
		all = append(all, sourceComment+hook.Path+"\n"+edited.String())
	}
	return all, nil
}

// hookEditor reaches the hooks, which Helm 3 does not show to a post-renderer. It builds each by itself.
type hookEditor struct {
	*helmkube.Client
	command command
}

func (h hookEditor) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	manifests := new(bytes.Buffer)
	if _, err := manifests.ReadFrom(reader); err != nil {
		return nil, err
	}
	if bytes.Contains(manifests.Bytes(), []byte(install.HookAnnotation)) {
		parsed, err := objects.Parse(manifests.Bytes())
		if err == nil && len(parsed) == 1 && parsed[0].GetAnnotations()[install.HookAnnotation] != "" {
			if manifests, err = h.command.Run(manifests); err != nil {
				return nil, err
			}
		}
	}
	return h.Client.Build(manifests, validate)
}

// A hook that a patch has dropped leaves an empty list, which Helm takes for an error.

func (h hookEditor) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if len(resources) == 0 {
		return &helmkube.Result{}, nil
	}
	return h.Client.Create(resources)
}

func (h hookEditor) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	if len(resources) == 0 {
		return &helmkube.Result{}, nil
	}
	return h.Client.Delete(resources)
}

func (h hookEditor) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	if len(resources) == 0 {
		return nil
	}
	return h.Client.WatchUntilReady(resources, timeout)
}

// Wait looks at CRDs whenever the cluster may have changed. Helm would look only every two seconds.
func (h hookEditor) Wait(resources helmkube.ResourceList, timeout time.Duration) error {
	var names []string
	for _, resource := range resources {
		if resource.Mapping.Resource != objects.CRDs {
			return h.Client.Wait(resources, timeout)
		}
		names = append(names, resource.Name)
	}
	return h.command.client.AwaitCRDs(context.Background(), timeout, names...) // Helm passes no context
}
