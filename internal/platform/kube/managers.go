package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// RestoreManagers gives an object's fields back to those who managed them. Whoever puts a value back becomes its
// manager, so it takes this second write to keep a later server-side apply from having a conflict with the harness.
func (c *Client) RestoreManagers(ctx context.Context, ref objects.Ref, managers []metav1.ManagedFieldsEntry) error {
	if len(managers) == 0 {
		return nil
	}
	err := c.Patch(ctx, ref, types.MergePatchType, Nested(managers, "metadata", "managedFields"))
	return utilerrors.FilterOut(err, apierrors.IsNotFound)
}
