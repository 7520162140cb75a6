package helm

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

func (p *path) InstallEarlier(ctx context.Context, client *kube.Client) error {
	err := p.installWith(ctx, command{path: p, client: client, from: p.earlier})
	p.shippedEarlier = p.shipped
	return err
}

// Upgrade first does what Helm leaves to its user: it applies the CRDs of the crds folders that have changed.
func (p *path) Upgrade(ctx context.Context, client *kube.Client) error {
	present, err := p.crdsOf(p.current)
	if err != nil {
		return err
	}
	earlier, err := p.crdsOf(p.earlier)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(present, func(crd *unstructured.Unstructured) bool {
		return slices.ContainsFunc(earlier, func(old *unstructured.Unstructured) bool { return reflect.DeepEqual(old, crd) })
	})
	if len(changed) > 0 {
		p.edits.Notef("applied the changed files of crds/ before the upgrade, since Helm does not")
	}
	if err := client.Overwrite(ctx, changed, p.namespace); err != nil {
		return err
	}
	return p.Reapply(ctx, client)
}

// crdsOf reads the crds folders of a chart and of its dependencies that are enabled.
func (p *path) crdsOf(from *source) (crds []*unstructured.Unstructured, err error) {
	chart, err := loadFiles(from.files)
	if err != nil {
		return nil, err
	}
	if err := rereadValues(p.sdk, chart); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(chart, command{path: p, from: from}.values()); err != nil {
		return nil, err
	}
	for _, file := range chart.CRDObjects() {
		parsed, err := objects.Parse(file.File.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Filename, err)
		}
		crds = append(crds, parsed...)
	}
	return crds, nil
}

// Rollback leaves the CRDs of the crds folders as they are, as Helm does.
func (p *path) Rollback(ctx context.Context, client *kube.Client) error {
	p.shipped = p.shippedEarlier
	return command{path: p, client: client, from: p.earlier}.detached(ctx, p.sdk.rollBack)
}
