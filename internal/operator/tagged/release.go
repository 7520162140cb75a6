package tagged

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/walk"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/yamlfile"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Release returns the scenario's earlier release with its package, and the images that are built from source, as of its tag.
func Release(ctx context.Context, s *scenario.Scenario) (*scenario.Release, error) {
	release := *s.UpgradeFrom
	source := packageOf(s.Install)
	if source == "" {
		return nil, fmt.Errorf("the package is no file of a repository, so %s cannot be found; give published or install in place of the tag", release.Tag)
	}
	root, err := git(ctx, source, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("a tag needs the package to be in a git repository: %w", err)
	}
	dir, err := checkOut(ctx, root, release.Tag)
	if err != nil {
		return nil, err
	}
	tree := &tree{root: root, dir: dir, tag: release.Tag}
	release.Install = tree.install(release.Install)
	for _, image := range s.Images {
		if image.Go != "" || image.Dockerfile != "" {
			release.Images = append(release.Images, tree.image(image))
		}
	}
	return &release, yamlfile.JoinSome(tree.missing...)
}

// packageOf returns a path of the package on this host, or nothing.
func packageOf(install scenario.Install) string {
	switch {
	case install.Helm != nil && !install.Helm.IsRemote():
		return install.Helm.Chart
	case install.Kustomize != nil:
		return install.Kustomize.Path
	case install.OLM != nil:
		return install.OLM.Bundle
	case len(install.Manifests) > 0:
		return install.Manifests[0]
	}
	return ""
}

// tree is a tag's copy of a repository.
type tree struct {
	root, dir, tag string
	missing        []error
}

// find returns a file's place in the tag. One outside the repository has none, and stays as it is.
func (t *tree) find(file string) (place string, exists bool) {
	resolved, _ := filepath.EvalSymlinks(file) // as git gives the root
	inside, err := filepath.Rel(t.root, resolved)
	if file == "" || err != nil || !filepath.IsLocal(inside) {
		return file, true
	}
	if !walk.Exists(filepath.Join(t.dir, inside)) {
		return inside, false
	}
	return filepath.Join(t.dir, inside), true
}

func (t *tree) need(file string) string {
	place, exists := t.find(file)
	if !exists {
		t.missing = append(t.missing, fmt.Errorf("%s has no %s; give install and images in place of the tag", t.tag, place))
	}
	return place
}

func (t *tree) install(install scenario.Install) scenario.Install {
	install.Patches, install.Manifests = slices.Clone(install.Patches), lists.Map(install.Manifests, t.need)
	switch {
	case install.Kustomize != nil:
		install.Kustomize = &scenario.Kustomize{Path: t.need(install.Kustomize.Path)}
	case install.OLM != nil:
		install.OLM = &scenario.OLM{Bundle: t.need(install.OLM.Bundle)}
	case install.Helm != nil:
		helm := *install.Helm
		helm.Chart, helm.ValuesFiles = t.need(helm.Chart), slices.Clone(helm.ValuesFiles)
		for i, file := range helm.ValuesFiles {
			// Values that were written for the test are often newer than the release.
			if place, exists := t.find(file); exists {
				helm.ValuesFiles[i] = place
			}
		}
		install.Helm = &helm
	}
	return install
}

func (t *tree) image(image scenario.Image) scenario.Image {
	image.Name = earlierName(image.Name)
	image.Go, image.Dockerfile, image.Context = t.need(image.Go), t.need(image.Dockerfile), t.need(image.Context)
	if image.With == nil {
		return image
	}
	with := *image.With
	with.Programs, with.Files = t.present(with.Programs), t.present(with.Files)
	image.With = &with
	return image
}

// present leaves out the parts of an image that came after the tag.
func (t *tree) present(sources map[string]string) map[string]string {
	sources = maps.Clone(sources)
	for target, source := range sources {
		place, exists := t.find(source)
		sources[target] = place
		if !exists {
			delete(sources, target)
		}
	}
	return sources
}

// earlierName sets an image apart from the present one, which the two packages may well give the same name.
func earlierName(image string) string {
	if importPath, isKo := strings.CutPrefix(image, images.KoPrefix); isKo {
		return images.KoPrefix + "earlier/" + importPath
	}
	return images.Repository(images.NodeName(images.Tagged(image))) + ":hookproof-earlier"
}

// UseImages returns the patches that give a release's containers its own builds, whatever tags they name.
func UseImages(rendered []*unstructured.Unstructured, built []scenario.Image) (patches []scenario.Patch) {
	for _, object := range rendered {
		var steps []map[string]string
		for _, place := range objects.ContainerPlaces(object) {
			name := earlierName(place.Container.Text("image"))
			if slices.ContainsFunc(built, func(image scenario.Image) bool { return image.Name == name }) {
				steps = append(steps, map[string]string{"op": "replace", "path": place.Pointer + "/image", "value": name})
			}
		}
		if len(steps) > 0 {
			text, _ := json.Marshal(steps) // they are all text
			patches = append(patches, scenario.Patch{Kind: object.GetKind(), Name: object.GetName(), Patch: string(text)})
		}
	}
	return patches
}
