package install

import (
	"errors"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// kustomize keeps its schema in package variables.
var kustomizing sync.Mutex

// KustomizeRewordings are for the errors that quote a generator's literals, a line of its env file, or a whole patch.
var KustomizeRewordings = []redact.Rewording{
	{Pattern: regexp.MustCompile(`(?s)literal sources \[.*, expected key=value`), With: "one of a generator's literals is not of the form key=value"},
	{Pattern: regexp.MustCompile(`line \[[\d ]*\] has invalid utf8 bytes : .*`), With: "a line is not UTF-8"},
	{Pattern: regexp.MustCompile(`(?s)(merging from generator) &\{.*?\}: (id |behavior |found multiple |namespace )`), With: "$1: $2"},
	{Pattern: regexp.MustCompile("(?s)(trouble configuring builtin \\w+) with config: `\n.*\n`"), With: "$1"},
	{Pattern: regexp.MustCompile(`\[patch: "(?:[^"\\]|\\.)*"\]`), With: "[an inline patch]"},
}

// Kustomize builds a kustomization in kubectl's order, which puts namespaces and CRDs first and
// webhook configurations last.
func Kustomize(files filesys.FileSystem, dir string) ([]byte, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	// Many projects build with this flag, and the files are the user's own.
	options.Reorder, options.LoadRestrictions = krusty.ReorderOptionLegacy, types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// patch takes one object at a time, since a chart may hold twins that kustomize would refuse.
func patch(object *unstructured.Unstructured, patches []scenario.Patch) ([]*unstructured.Unstructured, error) {
	kustomization := types.Kustomization{Resources: []string{"object.yaml"}}
	for _, patch := range patches {
		target := &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: patch.Kind}}}
		kustomization.Patches = append(kustomization.Patches, types.Patch{Target: target, Patch: identified(patch.Patch, object)})
	}
	instructions, err := yaml.Marshal(kustomization)
	manifest, formatErr := objects.Format(object)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, formatErr, files.WriteFile("/object.yaml", manifest), files.WriteFile("/kustomization.yaml", instructions)); err != nil {
		return nil, err
	}
	patched, err := Kustomize(files, "/")
	if err != nil {
		var redactor redact.Redactor
		redactor.LearnFrom(object)
		return nil, redactor.Error(err, KustomizeRewordings...)
	}
	return objects.Parse(patched)
}

// identified adds to a merge patch the kind and name that kustomize asks for, even with a target.
func identified(patch string, target *unstructured.Unstructured) string {
	var merge unstructured.Unstructured
	if yaml.Unmarshal([]byte(patch), &merge.Object) != nil {
		// kustomize takes a JSON patch that begins with a bracket for strict JSON.
		if strict, err := yaml.YAMLToJSON([]byte(patch)); err == nil {
			return string(strict)
		}
		return patch // a mistake that kustomize will name
	}
	merge.SetGroupVersionKind(target.GroupVersionKind())
	merge.SetName(target.GetName())
	text, _ := yaml.Marshal(merge.Object) // it came from YAML
	return string(text)
}
