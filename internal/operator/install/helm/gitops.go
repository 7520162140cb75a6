package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// RenderAlone tells the chart the cluster's version and APIs, as Argo CD does, and lets it look nothing up.
func (p *path) RenderAlone(ctx context.Context, client *kube.Client) ([]*unstructured.Unstructured, error) {
	rendered, err := p.renderUnedited(ctx, client)
	if err != nil {
		return nil, err
	}
	return p.edits.Apply(rendered, p.current.patches)
}

func (p *path) RenderAgain() ([]*unstructured.Unstructured, error) {
	again := *p
	again.shipped = nil
	return again.Objects()
}

// unedited is a command on a copy of the path, with the run's values and none of its patches or other edits.
func (p *path) unedited() command {
	plain, unpatched := *p, *p.current
	plain.edits, unpatched.patches = &install.Edits{}, nil
	plain.edits.UseValues(p.edits.Values())
	return command{path: &plain, from: &unpatched}
}

func (p *path) renderUnedited(ctx context.Context, client *kube.Client) ([]*unstructured.Unstructured, error) {
	alone := p.unedited()
	server, err := client.Version(ctx)
	if err != nil {
		return nil, err
	}
	alone.minor = fmt.Sprint(version.MustParseGeneric(server).Minor()) // the connection has parsed it
	alone.apis, err = detach.Call(ctx, func() ([]string, error) { return action.GetVersionSet(client.Discovery()) })
	if err != nil {
		return nil, err
	}
	err = alone.keep(p.sdk.install(ctx, alone))
	return alone.shipped, err
}

// Sync upgrades to a chart that holds nothing but such a render, so that Helm merges it and runs its hooks.
// Argo CD overwrites a field that somebody else has changed, and so does this.
func (p *path) Sync(ctx context.Context, client *kube.Client) error {
	rendered, err := p.renderUnedited(ctx, client)
	if err != nil {
		return err
	}
	inCRDFolders, err := p.crdsOf(p.current)
	if err != nil {
		return err
	}
	// No release holds these, so Helm would refuse to take them over.
	rendered = slices.DeleteFunc(rendered, func(object *unstructured.Unstructured) bool {
		return objects.Has(inCRDFolders, object.GetKind(), object.GetName())
	})
	for _, object := range rendered {
		runAtEachSync(object)
	}
	text, err := objects.Format(rendered...)
	if err != nil {
		return err
	}
	metadata, err := yaml.Marshal(map[string]string{"apiVersion": "v2", "name": p.current.chart.Name(), "version": p.current.chart.Metadata.Version})
	if err != nil {
		return err
	}
	// In a dependency, whose files Helm does not store: beside the manifest they might overflow the release's Secret.
	frozen := &source{given: map[string]any{}, patches: p.current.patches, files: map[string][]byte{
		"Chart.yaml":                       metadata,
		"charts/render/Chart.yaml":         []byte("{apiVersion: v2, name: render, version: 0.0.0}"),
		"charts/render/rendered.yaml":      text,
		"charts/render/templates/all.yaml": []byte(`{{ .Files.Get "rendered.yaml" }}`),
	}}
	sync := command{path: p, client: client, from: frozen, forces: true}
	_, err = detach.Call(ctx, func() (any, error) { return p.sdk.upgrade(ctx, sync) })
	return err
}

// runAtEachSync makes an install's hook one of upgrades too, since Argo CD cannot tell the two apart.
func runAtEachSync(object *unstructured.Unstructured) {
	annotations := object.GetAnnotations()
	// Helm never deletes a CRD that is a hook, and so could not make it again.
	if annotations[install.HookAnnotation] == "" || object.GetKind() == "CustomResourceDefinition" {
		return
	}
	for _, when := range []string{"pre", "post"} {
		if events := annotations[install.HookAnnotation]; strings.Contains(events, when+"-install") && !strings.Contains(events, when+"-upgrade") {
			annotations[install.HookAnnotation] += "," + when + "-upgrade"
		}
	}
	object.SetAnnotations(annotations)
}
