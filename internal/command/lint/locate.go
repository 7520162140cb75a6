package lint

import (
	"cmp"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// root is the package's folder, its archive or its address, and mainFile the file that stands for all of it.
func (s *Subject) root() (root, mainFile string) {
	switch spec := s.scenario.Install; {
	case spec.Helm != nil:
		return spec.Helm.Chart, "Chart.yaml"
	case spec.Kustomize != nil:
		return spec.Kustomize.Path, konfig.DefaultKustomizationFileName()
	case spec.OLM != nil:
		return cmp.Or(spec.OLM.Bundle, spec.OLM.Image), filepath.Join("metadata", "annotations.yaml")
	}
	return "", ""
}

// locate names the file that an object came from, or with nil the one that stands for the package.
func (s *Subject) locate(object *unstructured.Unstructured) install.Origin {
	root, mainFile := s.root()
	var origin install.Origin
	if object != nil {
		if traceable, is := s.path.(install.Traceable); is && s.origins == nil {
			s.origins, _ = traceable.Origins() // without them, the package stands for each object
		}
		origin = cmp.Or(s.places[object], s.origins.Of(object))
	}
	switch {
	case origin.File == "" && (s.hasScenario || root == ""):
		origin.File = s.Name
	case root == "":
	case !filepath.IsAbs(root): // it was fetched, and its address may hold a token
		origin.File = cmp.Or(origin.File, mainFile)
	default:
		// A template inside an archive, or in a dependency that has an alias, is no file of its own.
		own := filepath.Join(root, cmp.Or(origin.File, mainFile))
		origin.File = cmp.Or(lists.First([]string{own, filepath.Join(root, mainFile), root}, walk.Exists), own)
	}
	origin.File = nearby(origin.File)
	return origin
}

// nearby makes a path below the working folder relative to it.
func nearby(path string) string {
	here, _ := os.Getwd() // without it, the path stays as it is
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
