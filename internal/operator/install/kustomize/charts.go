package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

// withCharts shows each kustomization with its helmCharts rendered, and listed among its resources.
// kustomize itself can only run a helm program, which would also fetch any chart that is missing.
type withCharts struct {
	filesys.FileSystem
	// kubernetes is the version for a chart that names none. namespace, if set, takes the place of every chart's.
	kubernetes, namespace string

	lineage  lineage
	rendered map[string][]byte // by the names that stand among the resources
	// sources are the contents of the charts' files.
	sources, secrets [][]byte
	// err is kept since kustomize takes a kustomization that it cannot read for a missing one.
	err error
}

func (w *withCharts) ReadFile(name string) ([]byte, error) {
	if content, isRendered := w.rendered[name]; isRendered {
		return content, nil
	}
	content, err := w.FileSystem.ReadFile(name)
	if err != nil || !isKustomization(name) {
		return content, err
	}
	var kustomization types.Kustomization
	if kustomization.Unmarshal(content) != nil {
		return content, nil // kustomize names the mistake
	}
	kustomization.FixKustomization()
	dir := filepath.Dir(name)
	inherited := w.lineage.enter(dir, kustomization)
	if len(kustomization.HelmCharts) == 0 {
		return content, nil
	}
	home := cmp.Or(kustomization.HelmGlobals, &types.HelmGlobals{}).ChartHome
	for i, chart := range kustomization.HelmCharts {
		chart.Namespace = cmp.Or(w.namespace, chart.Namespace, inherited, metav1.NamespaceDefault)
		file := fmt.Sprintf("helmCharts[%d]", i)
		if w.rendered[filepath.Join(dir, file)], err = w.render(dir, home, chart); err != nil {
			w.err = fmt.Errorf("%s: the chart %q of helmCharts: %w", name, chart.Name, err)
			return nil, w.err
		}
		kustomization.Resources = append(kustomization.Resources, file)
	}
	kustomization.HelmCharts, kustomization.HelmGlobals = nil, nil
	return yaml.Marshal(kustomization)
}

func (w *withCharts) render(dir, home string, chart types.HelmChart) ([]byte, error) {
	location, err := w.locate(within(dir, cmp.Or(home, types.HelmDefaultHome)), chart)
	if err != nil {
		return nil, err
	}
	values, err := valuesOf(w.FileSystem, dir, location, chart)
	if err != nil {
		return nil, err
	}
	templated, err := helm.Template{
		Dir: location, Values: values, Release: chart.ReleaseName, NameTemplate: chart.NameTemplate, Namespace: chart.Namespace,
		KubeVersion: cmp.Or(chart.KubeVersion, "v"+w.kubernetes+".0"), APIVersions: chart.ApiVersions,
		IncludeCRDs: chart.IncludeCRDs, NoHooks: chart.SkipHooks, SkipTests: chart.SkipTests,
	}.Run(context.Background()) // as the whole build, it is left to end by itself
	if err != nil {
		return nil, err
	}
	w.sources = slices.AppendSeq(w.sources, maps.Values(templated.Files))
	w.secrets = append(w.secrets, templated.Secrets...)
	for _, object := range templated.Objects {
		// With this, kustomize leaves the object's namespace to Helm.
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{konfig.HelmGeneratedAnnotation: "true"}))
	}
	return objects.Format(templated.Objects...)
}

// locate returns the folder in which kustomize looks for a chart, and into which it would pull one.
func (w *withCharts) locate(home string, chart types.HelmChart) (string, error) {
	if chart.Repo != "" && chart.Version != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	location := filepath.Join(home, chart.Name)
	switch {
	case chart.Name != "" && w.IsDir(location):
		return location, nil
	case chart.Repo == "":
		return "", fmt.Errorf("there is no chart in %s", location)
	}
	return "", fmt.Errorf("it is not in %s, and hookproof does not fetch it; run `kustomize build --enable-helm` once, which puts it there", location)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
