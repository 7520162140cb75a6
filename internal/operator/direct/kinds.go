package direct

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/internal/platform/kube"
)

// strategy is what the API server itself does to an object of one version. old is nil for a creation.
type strategy interface {
	// decode refuses unknown fields, and sets defaults.
	decode(object *unstructured.Unstructured) error
	afterPatch(object *unstructured.Unstructured) error
	prepare(object, old *unstructured.Unstructured)
	validate(ctx context.Context, object, old *unstructured.Unstructured) field.ErrorList
}

// kind is a resource in all its versions.
type kind struct {
	// versions are in the CRD's order. A built-in kind has only the one of the request.
	versions   []string
	strategies map[string]strategy
	// storage is empty for a built-in kind.
	storage     string
	isConverted bool
}

func (k *kind) isCustom() bool { return k.storage != "" }

func builtInKind(version string, example Defaulted) *kind {
	return &kind{versions: []string{version}, strategies: map[string]strategy{version: builtIn{example}}}
}

func readKind(ctx context.Context, client *kube.Client, resource schema.GroupResource) (*kind, error) {
	crd, err := client.ReadCRD(ctx, resource.String())
	if err != nil {
		return nil, fmt.Errorf("%s has neither a CRD nor an object that the API server has defaulted: %w", resource, err)
	}
	k := &kind{strategies: map[string]strategy{}, isConverted: kube.IsConverted(crd)}
	for _, version := range crd.Spec.Versions {
		k.versions = append(k.versions, version.Name)
		k.strategies[version.Name], err = newCustom(crd, version)
		if err != nil {
			return nil, err
		}
	}
	k.storage, err = apihelpers.GetCRDStorageVersion(crd)
	return k, err
}

// prune drops what a custom object's version does not know.
func (k *kind) prune(object *unstructured.Unstructured) (err error) {
	if version, isCustom := k.strategies[object.GroupVersionKind().Version].(*custom); isCustom {
		_, err = version.prune(object)
	}
	return err
}
