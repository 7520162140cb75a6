package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/images"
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
	rendered, err := detach.Call(lingering, func() (install.Path, error) {
		b := builder{kubernetes: setting.Kubernetes}
		p, err := newPath("kustomize", b.build, s, edits)
		if err != nil {
			return nil, err
		}
		p.builder = b
		return p, nil
	})
	return rendered, cmp.Or(context.Cause(ctx), err)
}

// builder builds kustomizations.
type builder struct {
	// kubernetes is the minor version that their charts see.
	kubernetes   string
	notesOrigins bool
}

func (b builder) build(spec scenario.Install, namespace string) (rendering, error) {
	root, err := filepath.EvalSymlinks(spec.Kustomize.Path)
	if err != nil {
		return rendering{}, err
	}
	fields := map[string]any{}
	if namespace != "" {
		fields["namespace"] = namespace
	}
	if b.notesOrigins {
		fields["buildMetadata"] = []string{types.OriginAnnotations}
	}
	files := recorder{filesys.MakeFsOnDisk(), map[string][]byte{}}
	charts := &withCharts{
		FileSystem: withFields{files, root, fields}, rendered: map[string][]byte{},
		kubernetes: cmp.Or(b.kubernetes, images.DefaultKubernetes()), namespace: namespace,
	}
	manifests, err := install.Kustomize(charts, root)
	if err != nil {
		maps.Copy(files.files, charts.rendered)
		return rendering{}, fmt.Errorf("kustomize: %w", files.withoutValues(cmp.Or(charts.err, err)))
	}
	built := rendering{secrets: charts.secrets}
	if len(charts.rendered) > 0 {
		built.sources = slices.AppendSeq(charts.sources, maps.Values(files.files))
	}
	built.objects, err = objects.Parse(manifests)
	return built, err
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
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
	if err != nil || len(w.fields) == 0 || filepath.Dir(name) != w.root || !isKustomization(name) {
		return content, err
	}
	kustomization := map[string]any{}
	if err := yaml.Unmarshal(content, &kustomization); err != nil || kustomization == nil {
		return content, nil // kustomize names the mistake
	}
	maps.Copy(kustomization, w.fields)
	return yaml.Marshal(kustomization)
}
