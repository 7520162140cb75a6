package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	action3 "helm.sh/helm/v3/pkg/action"
	chart3 "helm.sh/helm/v3/pkg/chart"
	loader3 "helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
)

// Template is a call of Helm 4's `helm template` on a chart's folder. It fetches nothing.
type Template struct {
	Dir string
	// Values are the texts of the values files. The later wins.
	Values [][]byte

	// The rest are the command's arguments of the same names.
	Release, NameTemplate, Namespace, KubeVersion string
	APIVersions                                   []string
	IncludeCRDs, NoHooks, SkipTests               bool
}

// Templated is the result of a Template.
type Templated struct {
	Objects []*unstructured.Unstructured
	// Files are the chart's.
	Files map[string][]byte
	// Secrets are the values that must reach no artifact.
	Secrets [][]byte
}

// Run renders the chart. Its error quotes no value.
func (t Template) Run(ctx context.Context) (Templated, error) {
	from, err := t.read()
	if err != nil {
		return Templated{}, withoutValues(err)
	}
	manifests, err := t.render(ctx, from)
	if err != nil {
		return Templated{}, withoutValues(err, from)
	}
	parsed, err := objects.Parse([]byte(strings.Join(manifests, "\n---\n")))
	return Templated{Objects: parsed, Files: from.files, Secrets: from.secrets}, withoutValues(err, from)
}

func (t Template) read() (from *source, err error) {
	from = &source{files: map[string][]byte{}, given: map[string]any{}}
	if from.chart, err = loader3.LoadDir(t.Dir); err != nil {
		return nil, err
	}
	if err := action3.CheckDependencies(from.chart, from.chart.Metadata.Dependencies); err != nil {
		return nil, fmt.Errorf("%w; run `helm dependency build %s`", err, t.Dir)
	}
	for _, file := range from.chart.Raw {
		from.files[file.Name] = file.Data
	}
	dropArtifacts(from.files)
	for _, text := range t.Values {
		values, err := loader.LoadValues(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		from.given = loader.MergeMaps(from.given, values)
	}
	from.secrets = slices.Concat(redact.SecretsIn(from.given), redact.SecretsIn(from.chart.Values))
	return from, nil
}

func (t Template) render(ctx context.Context, from *source) (rendered, error) {
	loaded, err := helm4{}.load(from)
	if err != nil {
		return nil, err
	}
	call := action.NewInstall(action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler)))
	call.DryRunStrategy, call.Namespace = action.DryRunClient, t.Namespace
	call.APIVersions, call.IncludeCRDs = t.APIVersions, t.IncludeCRDs
	call.SkipSchemaValidation = fetchesSchema(from.chart)
	if call.KubeVersion, err = common.ParseKubeVersion(t.KubeVersion); err != nil {
		return nil, fmt.Errorf("kubeVersion: %w", err)
	}
	name, err := action.TemplateName(t.NameTemplate)
	if err != nil {
		return nil, fmt.Errorf("nameTemplate: %w", err)
	}
	call.ReleaseName = cmp.Or(t.Release, name, "release-name")
	result, err := call.RunWithContext(ctx, loaded, from.given)
	if err != nil {
		return nil, err
	}
	made := result.(*release.Release) // the only kind that charts of apiVersion v1 and v2 give
	manifests := rendered{made.Manifest}
	for _, hook := range made.Hooks {
		isSkipped := t.NoHooks || t.SkipTests && slices.Contains(hook.Events, release.HookTest)
		if !isSkipped {
			manifests = append(manifests, hook.Manifest)
		}
	}
	return manifests, nil
}

var remoteReference = regexp.MustCompile(`"\$ref"\s*:\s*"https?:`)

// fetchesSchema reports whether Helm would download a part of the schema of the values.
func fetchesSchema(c *chart3.Chart) bool {
	return remoteReference.Match(c.Schema) || slices.ContainsFunc(c.Dependencies(), fetchesSchema)
}
