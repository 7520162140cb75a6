package kube

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// Exists reports whether the object is on the cluster.
func (c *Client) Exists(ctx context.Context, ref objects.Ref) (bool, error) {
	_, err := c.Metadata.Resource(ref.Resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Release takes an object's finalizers off. One that is already gone is no error.
func (c *Client) Release(ctx context.Context, ref objects.Ref) error {
	return utilerrors.FilterOut(c.Patch(ctx, ref, types.MergePatchType, Nested(nil, "metadata", "finalizers")), apierrors.IsNotFound)
}

// Apply sends the objects in order, server-side and without forcing, as `kubectl apply --server-side`
// does. It waits only for a kind whose CRD is among them to be served.
func (c *Client) Apply(ctx context.Context, list []*unstructured.Unstructured, namespace string) error {
	return c.apply(ctx, list, namespace, false)
}

// Overwrite is Apply with force, which takes fields from whoever set them.
func (c *Client) Overwrite(ctx context.Context, list []*unstructured.Unstructured, namespace string) error {
	return c.apply(ctx, list, namespace, true)
}

func (c *Client) apply(ctx context.Context, list []*unstructured.Unstructured, namespace string, force bool) error {
	defined := map[string]bool{}
	for _, object := range list {
		if object.GetKind() == "CustomResourceDefinition" {
			defined[objects.TextAt(object.Object, "spec", "group")] = true
		}
		ref, err := c.Locate(ctx, object, namespace)
		if err != nil && defined[object.GroupVersionKind().Group] {
			ref, err = c.AwaitServed(ctx, object, namespace)
		}
		if err == nil {
			_, err = c.At(ref).Apply(ctx, ref.Name, object, metav1.ApplyOptions{FieldManager: "hookproof-apply", Force: force})
		}
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// Delete asks for the objects' removal. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, refs ...objects.Ref) error {
	for _, ref := range c.deletable(refs) {
		err := c.At(ref).Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s: %w", ref, err)
		}
	}
	return nil
}

// EndPods deletes a namespace's pods, with no time for a graceful end.
func (c *Client) EndPods(ctx context.Context, namespace string) error {
	return c.CoreV1().Pods(namespace).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}, metav1.ListOptions{})
}

// StillThere is the error of an object that has not finished deleting.
type StillThere struct{ Object *unstructured.Unstructured }

func (s StillThere) Error() string {
	text := fmt.Sprintf("%s %s is still there", s.Object.GetKind(), s.Object.GetName())
	if finalizers := s.Object.GetFinalizers(); len(finalizers) > 0 {
		text += fmt.Sprintf(", with the finalizers %q", finalizers)
	}
	for _, condition := range objects.ItemsAt(s.Object.Object, "status", "conditions") {
		if s.Object.GetKind() == "Namespace" && condition["status"] == "True" {
			text += fmt.Sprintf("; %v", condition["message"])
		}
	}
	return text
}

// DeleteAndWait removes the objects and sees them gone.
func (c *Client) DeleteAndWait(ctx context.Context, timeout time.Duration, refs ...objects.Ref) error {
	if err := c.Delete(ctx, refs...); err != nil {
		return err
	}
	left := c.deletable(refs)
	return c.Await(ctx, "a deletion to finish", timeout, func(ctx context.Context) error {
		for ; len(left) > 0; left = left[1:] {
			object, err := c.At(left[0]).Get(ctx, left[0].Name, metav1.GetOptions{})
			if err == nil {
				return StillThere{object}
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}
