package kube

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/discovery"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// EnsureNamespace makes a namespace if it is missing, and adds labels to it.
func (c *Client) EnsureNamespace(ctx context.Context, name string, labels map[string]string) error {
	return c.EnsureAnnotatedNamespace(ctx, name, labels, nil)
}

// EnsureAnnotatedNamespace adds annotations too. Its labels and annotations replace those of the last call.
func (c *Client) EnsureAnnotatedNamespace(ctx context.Context, name string, labels, annotations map[string]string) error {
	wanted := corev1ac.Namespace(name).WithLabels(labels).WithAnnotations(annotations)
	_, err := c.CoreV1().Namespaces().Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: "hookproof", Force: true})
	return err
}

// MakeMissingNamespace leaves one that exists as it is.
func (c *Client) MakeMissingNamespace(ctx context.Context, name string) (isNew bool, err error) {
	exists, err := c.Exists(ctx, objects.NamespaceRef(name))
	if err != nil || exists {
		return false, err
	}
	return true, c.EnsureNamespace(ctx, name, nil)
}

// SpareNamespaces has Delete and DeleteAndWait pass over these from now on, whoever asks. A package may ship one of them.
func (c *Client) SpareNamespaces(names []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.spared = names
}

func (c *Client) deletable(refs []objects.Ref) []objects.Ref {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(refs), func(ref objects.Ref) bool {
		return ref.Resource == objects.Namespaces && slices.Contains(c.spared, ref.Name)
	})
}

// Contents returns the metadata of all that can be deleted in a namespace, other than events.
func (c *Client) Contents(ctx context.Context, namespace string) (map[objects.Ref]metav1.ObjectMeta, error) {
	lists, err := c.ResourceLists(ctx)
	if err != nil {
		return nil, err
	}
	isContent := discovery.ResourcePredicateFunc(func(_ string, resource *metav1.APIResource) bool {
		return resource.Namespaced && resource.Name != "events" && slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete")
	})
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(isContent, lists))
	if err != nil {
		return nil, err
	}
	contents := map[objects.Ref]metav1.ObjectMeta{}
	for resource := range resources {
		list, err := c.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		// Its CRD has just gone, or its conversion webhook has, and then its objects go with the CRD.
		if apierrors.IsNotFound(err) || apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			contents[objects.Ref{Resource: resource, Namespace: namespace, Name: object.Name}] = object.ObjectMeta
		}
	}
	return contents, nil
}

// FinishNamespace does the work of the namespace controller, which begins only 5 s after a deletion. It deletes
// what a terminating namespace holds, and lets the namespace go once it is empty. It is for a cluster of hookproof's own.
func (c *Client) FinishNamespace(ctx context.Context, name string) error {
	contents, err := c.Contents(ctx, name)
	if err != nil {
		return err
	}
	if len(contents) > 0 {
		maps.DeleteFunc(contents, func(_ objects.Ref, object metav1.ObjectMeta) bool { return object.DeletionTimestamp != nil })
		return c.Delete(ctx, slices.Collect(maps.Keys(contents))...)
	}
	if err := c.CoreV1().Events(name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	namespace, err := c.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil || namespace.DeletionTimestamp == nil {
		return err
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers, func(name corev1.FinalizerName) bool { return name == corev1.FinalizerKubernetes })
	_, err = c.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}
