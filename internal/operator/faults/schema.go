package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// LoosenSchema has one version of a CRD take any object. Its undo is nil if nothing was changed, as for a kind that has no CRD.
func LoosenSchema(ctx context.Context, client *kube.Client, resource schema.GroupVersionResource) (Undo, error) {
	crd, err := client.ReadCRD(ctx, resource.GroupResource().String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return version.Name == resource.Version
	})
	if index < 0 {
		return nil, fmt.Errorf("%s has no version %s", crd.Name, resource.Version)
	}
	set := func(ctx context.Context, version apiextensionsv1.CustomResourceDefinitionVersion) error {
		patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": fmt.Sprint("/spec/versions/", index), "value": version}})
		if err == nil {
			_, err = client.Metadata.Resource(objects.CRDs).Patch(ctx, crd.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		}
		return err
	}
	shipped, loose := crd.Spec.Versions[index], crd.Spec.Versions[index]
	loose.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
	loose.SelectableFields = nil // each must be in the schema
	if err := set(ctx, loose); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return set(ctx, shipped) }, nil
}
