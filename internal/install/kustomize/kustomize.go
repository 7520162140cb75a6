// Package kustomize installs a kustomization by server-side apply.
package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type path struct {
	install.Direct
	spec             scenario.Install
	namespace        string
	digest           string
	timeout          time.Duration
	current, earlier []*unstructured.Unstructured
}

// New renders the scenario's kustomizations. It returns nil if the scenario uses another path.
func New(s *scenario.Scenario) (install.Path, error) {
	if s.Install.Kustomize == nil {
		return nil, nil
	}
	p, err := newPath(s.Install, s.Timeouts.Install)
	if err == nil && s.UpgradeFrom != nil {
		p.earlier, _, err = render(s.UpgradeFrom.Install, s.Install.Namespace)
	}
	return p, err
}

func newPath(spec scenario.Install, timeout time.Duration) (*path, error) {
	rendered, digest, err := render(spec, spec.Namespace)
	if err != nil {
		return nil, err
	}
	p := &path{spec: spec, namespace: spec.Namespace, digest: digest, timeout: timeout, current: rendered}
	for _, object := range rendered {
		if kind := object.GetKind(); kind == "Deployment" || kind == "StatefulSet" {
			p.namespace = cmp.Or(p.namespace, object.GetNamespace())
		}
	}
	p.namespace = cmp.Or(p.namespace, install.DefaultNamespace)
	return p, nil
}

func render(spec scenario.Install, namespace string) (rendered []*unstructured.Unstructured, digest string, err error) {
	root, err := filepath.EvalSymlinks(spec.Kustomize.Path)
	if err != nil {
		return nil, "", err
	}
	// This order, kubectl's, puts namespaces and CRDs first and webhook configurations last.
	manifests, err := install.Kustomize(withNamespace{filesys.MakeFsOnDisk(), root, namespace}, root, krusty.ReorderOptionLegacy)
	if err != nil {
		return nil, "", fmt.Errorf("kustomize: %w", err)
	}
	patched, err := install.Patch(manifests, spec.Patches)
	if err != nil {
		return nil, "", err
	}
	rendered, err = objects.Parse(patched)
	return rendered, install.Digest(map[string][]byte{"": manifests}), err
}

// withNamespace shows the root kustomization as `kustomize edit set namespace` would leave it. An
// overlay would not do: it comes too late for the root's own replacements.
type withNamespace struct {
	filesys.FileSystem
	root, namespace string
}

func (w withNamespace) ReadFile(name string) ([]byte, error) {
	content, err := w.FileSystem.ReadFile(name)
	if err != nil || w.namespace == "" || filepath.Dir(name) != w.root ||
		!slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) {
		return content, err
	}
	kustomization := map[string]any{}
	if err := yaml.Unmarshal(content, &kustomization); err != nil || kustomization == nil {
		return content, nil // kustomize names the mistake
	}
	kustomization["namespace"] = w.namespace
	return yaml.Marshal(kustomization)
}

func (p *path) Describe() install.Description {
	return install.Description{Name: "kustomize", Namespace: p.namespace, Digest: p.digest}
}

func (p *path) Objects() ([]*unstructured.Unstructured, error) { return p.current, nil }

func (p *path) Install(ctx context.Context, client *kube.Client) error {
	return client.Apply(ctx, p.current, p.namespace)
}

func (p *path) InstallEarlier(ctx context.Context, client *kube.Client) error {
	return client.Apply(ctx, p.earlier, p.namespace)
}

// Upgrade prunes nothing, and neither does kubectl unless asked.
func (p *path) Upgrade(ctx context.Context, client *kube.Client) error { return p.Install(ctx, client) }
func (p *path) Reapply(ctx context.Context, client *kube.Client) error { return p.Install(ctx, client) }

func (p *path) Uninstall(ctx context.Context, client *kube.Client) error {
	var refs []kube.Ref
	for _, object := range p.current {
		ref, err := client.Locate(object, p.namespace)
		if err == nil {
			refs = append(refs, ref)
		} else if !meta.IsNoMatchError(err) {
			return err
		}
	}
	return client.DeleteAndWait(ctx, p.timeout, refs...)
}

func (p *path) Relocated() (install.Path, error) {
	spec := p.spec
	spec.Namespace = install.RelocatedNamespace
	return newPath(spec, p.timeout)
}
