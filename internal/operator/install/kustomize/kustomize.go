package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// New renders the scenario's kustomizations. It returns nil if the scenario uses another path.
func New(ctx context.Context, s *scenario.Scenario, setting install.Setting) (install.Path, error) {
	if s.Install.Kustomize == nil {
		return nil, nil
	}
	edits := setting.Edits
	if s.Install.Namespace != "" {
		edits.Notef("set the kustomization's namespace to %s", s.Install.Namespace)
	}
	// kustomize takes no context, and may be fetching a base. Once its git is interrupted, it removes the clone.
	lingering, cancel := detach.Linger(ctx, detach.CleanUpTime)
	defer cancel()
	rendered, err := detach.Call(lingering, func() (install.Path, error) { return newPath("kustomize", build, s, edits) })
	return rendered, cmp.Or(context.Cause(ctx), err)
}

func build(spec scenario.Install, namespace string) ([]*unstructured.Unstructured, error) {
	if namespace == "" {
		return buildWith(spec, nil)
	}
	return buildWith(spec, map[string]any{"namespace": namespace})
}

func buildWith(spec scenario.Install, fields map[string]any) ([]*unstructured.Unstructured, error) {
	root, err := filepath.EvalSymlinks(spec.Kustomize.Path)
	if err != nil {
		return nil, err
	}
	files := recorder{filesys.MakeFsOnDisk(), map[string][]byte{}}
	manifests, err := install.Kustomize(withFields{files, root, fields}, root)
	if err != nil {
		return nil, fmt.Errorf("kustomize: %w", files.withoutValues(err))
	}
	return objects.Parse(manifests)
}

// withFields shows the root kustomization as `kustomize edit set` would leave it. An
// overlay would not do: it comes too late for the root's own replacements.
type withFields struct {
	filesys.FileSystem
	root   string
	fields map[string]any
}

func (w withFields) ReadFile(name string) ([]byte, error) {
	content, err := w.FileSystem.ReadFile(name)
	if err != nil || len(w.fields) == 0 || filepath.Dir(name) != w.root ||
		!slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) {
		return content, err
	}
	kustomization := map[string]any{}
	if err := yaml.Unmarshal(content, &kustomization); err != nil || kustomization == nil {
		return content, nil // kustomize names the mistake
	}
	maps.Copy(kustomization, w.fields)
	return yaml.Marshal(kustomization)
}
