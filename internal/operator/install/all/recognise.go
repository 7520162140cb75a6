package all

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Recognise tells a chart, a kustomization, a bundle and plain manifests apart. location is empty for a chart that has to be fetched.
func Recognise(source string) (spec scenario.Install, location string, err error) {
	if strings.Contains(source, "://") {
		return scenario.Install{Helm: &scenario.Helm{Chart: source}}, "", nil
	}
	if location, err = filepath.Abs(source); err != nil {
		return spec, "", err
	}
	info, err := os.Stat(location)
	if err != nil {
		return spec, "", err
	}
	if !info.IsDir() && (info.Name() == "Chart.yaml" || slices.Contains(konfig.RecognizedKustomizationFileNames(), info.Name())) {
		return Recognise(filepath.Dir(location))
	}
	has := func(name string) bool { return walk.Exists(filepath.Join(location, name)) }
	switch extension := strings.ToLower(filepath.Ext(location)); {
	case has("Chart.yaml"), !info.IsDir() && (extension == ".tgz" || extension == ".gz"):
		spec.Helm = &scenario.Helm{Chart: location}
	case has("manifests") && has("metadata"):
		spec.OLM = &scenario.OLM{Bundle: location}
	case slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), has):
		spec.Kustomize = &scenario.Kustomize{Path: location}
	case info.IsDir() && len(packagesIn(source)) > 0:
		return spec, "", fmt.Errorf("%s is no chart, kustomization or bundle itself; name one of %s", source, strings.Join(packagesIn(source), ", "))
	default:
		spec.Manifests = []string{location}
	}
	return spec, location, nil
}

// packagesIn lists the usual places of a project's packages that are there.
func packagesIn(dir string) (found []string) {
	for _, pattern := range []string{"default/kustomization.yaml", "config/default/kustomization.yaml", "*/Chart.yaml", "*/*/Chart.yaml", "*/*/*/Chart.yaml", "*/manifests/*.clusterserviceversion.yaml"} {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, match := range matches {
			found = append(found, filepath.Join(dir, strings.TrimSuffix(filepath.Dir(match), "/manifests")))
		}
	}
	return found
}
