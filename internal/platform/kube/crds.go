package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// ReadCRD fetches a CRD by its name.
func (c *Client) ReadCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	object, err := c.Dynamic.Resource(objects.CRDs).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return objects.As[apiextensionsv1.CustomResourceDefinition](object)
}

// IsConverted reports whether a webhook converts between a CRD's versions.
func IsConverted(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// LetCRDGo takes away all that would hold up the deletion of a CRD, or of a namespace with its objects:
// a conversion webhook, which may be dead, and the objects' finalizers. The objects are lost.
func (c *Client) LetCRDGo(ctx context.Context, ref objects.Ref) error {
	crd, err := c.ReadCRD(ctx, ref.Name)
	if err == nil && IsConverted(crd) {
		none := map[string]any{"strategy": apiextensionsv1.NoneConverter, "webhook": nil}
		err = c.Patch(ctx, ref, types.MergePatchType, Nested(none, "spec", "conversion"))
	}
	if err != nil {
		return err
	}
	stored, _ := apihelpers.GetCRDStorageVersion(crd) // the API server insists on one
	return c.RemoveHeld(ctx, schema.GroupVersionResource{Group: crd.Spec.Group, Version: stored, Resource: crd.Spec.Names.Plural}, "")
}

// RemoveHeld deletes the objects that have finalizers, and takes those off. It is for a namespace or a CRD that
// is being deleted, and would take them along anyway.
func (c *Client) RemoveHeld(ctx context.Context, resource schema.GroupVersionResource, namespace string) error {
	// With a limit, the API server reads from etcd while its cache cannot be filled.
	for options := (metav1.ListOptions{Limit: 500}); ; {
		list, err := c.Metadata.Resource(resource).Namespace(namespace).List(ctx, options)
		for i := 0; err == nil && i < len(list.Items); i++ {
			if object := list.Items[i]; len(object.Finalizers) > 0 {
				ref := objects.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name}
				err = cmp.Or(c.Delete(ctx, ref), c.Release(ctx, ref))
			}
		}
		if err != nil || list.Continue == "" {
			return err
		}
		options.Continue = list.Continue
	}
}

// AwaitCRDs returns once discovery lists each that has a served version, so that their objects can be applied.
func (c *Client) AwaitCRDs(ctx context.Context, timeout time.Duration, names ...string) error {
	return c.Await(ctx, "the CRDs to be served", timeout, func(ctx context.Context) error {
		served, err := c.ServedResources(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			if slices.ContainsFunc(served, func(resource schema.GroupVersionResource) bool { return resource.GroupResource().String() == name }) {
				continue
			}
			crd, err := c.ReadCRD(ctx, name)
			if err != nil {
				return err
			}
			// As in Helm, one whose names clash is no reason to wait.
			isServed := slices.ContainsFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return version.Served })
			if isServed && !apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) {
				return fmt.Errorf("%s is not", name)
			}
		}
		return nil
	})
}
