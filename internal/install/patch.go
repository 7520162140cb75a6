package install

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// kustomize keeps its schema in package variables.
var kustomizing sync.Mutex

// Kustomize builds a kustomization.
func Kustomize(files filesys.FileSystem, dir string, order krusty.ReorderOption) ([]byte, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	options.Reorder = order
	built, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// Patch applies a scenario's patches to rendered manifests. One that matches nothing is an error.
func Patch(manifests []byte, patches []scenario.Patch) ([]byte, error) {
	if len(patches) == 0 {
		return manifests, nil
	}
	rendered, err := objects.Parse(manifests)
	if err != nil {
		return nil, err
	}
	kustomization := types.Kustomization{Resources: []string{"rendered.yaml"}}
	for _, patch := range patches {
		index := slices.IndexFunc(rendered, func(object *unstructured.Unstructured) bool {
			return object.GetKind() == patch.Kind && (patch.Name == "" || object.GetName() == patch.Name)
		})
		if index < 0 {
			return nil, fmt.Errorf("the patch for %s %s matches no rendered object", patch.Kind, patch.Name)
		}
		target := &types.Selector{}
		target.Kind, target.Name = patch.Kind, regexp.QuoteMeta(patch.Name)
		kustomization.Patches = append(kustomization.Patches, types.Patch{Target: target, Patch: identified(patch.Patch, rendered[index])})
	}
	text, err := yaml.Marshal(kustomization)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile("/rendered.yaml", manifests), files.WriteFile("/kustomization.yaml", text)); err != nil {
		return nil, err
	}
	patched, err := Kustomize(files, "/", krusty.ReorderOptionNone)
	if err != nil {
		return nil, fmt.Errorf("apply the scenario's patches: %w", err)
	}
	return patched, nil
}

// identified adds to a merge patch the kind and name that kustomize asks for, even with a target.
func identified(patch string, target *unstructured.Unstructured) string {
	var merge unstructured.Unstructured
	if yaml.Unmarshal([]byte(patch), &merge.Object) != nil {
		return patch // a JSON patch, or a mistake that kustomize will name
	}
	merge.SetGroupVersionKind(target.GroupVersionKind())
	merge.SetName(target.GetName())
	text, _ := yaml.Marshal(merge.Object) // it came from YAML
	return string(text)
}
