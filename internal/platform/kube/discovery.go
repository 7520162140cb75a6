package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// client-go's discovery takes no context, so each call here is detached: a frozen server must not outlast Ctrl-C.

// Version is the API server's, as in v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	info, err := detach.Call(ctx, c.Discovery().ServerVersion)
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

// Serves reports whether the cluster has an API group at a version.
func (c *Client) Serves(ctx context.Context, groupVersion string) (bool, error) {
	return detach.Call(ctx, func() (bool, error) {
		_, err := c.Discovery().ServerResourcesForGroupVersion(groupVersion)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return err == nil, err
	})
}

// ServesKind reports whether the cluster has a kind, in any version.
func (c *Client) ServesKind(ctx context.Context, kind schema.GroupKind) (bool, error) {
	return detach.Call(ctx, func() (bool, error) {
		c.Mapper.Reset() // its CRD may be newer than the mapper's list
		_, err := c.Mapper.RESTMapping(kind)
		if meta.IsNoMatchError(err) {
			return false, nil
		}
		return err == nil, err
	})
}

// ResourceLists leaves out those of a group that is down.
func (c *Client) ResourceLists(ctx context.Context) ([]*metav1.APIResourceList, error) {
	return detach.Call(ctx, func() ([]*metav1.APIResourceList, error) {
		_, lists, err := c.Discovery().ServerGroupsAndResources()
		if discovery.IsGroupDiscoveryFailedError(err) {
			return lists, nil
		}
		return lists, err
	})
}

// ServedResources are those of ResourceLists.
func (c *Client) ServedResources(ctx context.Context) ([]schema.GroupVersionResource, error) {
	lists, err := c.ResourceLists(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(lists)
	return slices.Collect(maps.Keys(resources)), err
}

// Locate returns where an object belongs. One with no namespace of its own goes to namespace, if its kind has any.
func (c *Client) Locate(ctx context.Context, object *unstructured.Unstructured, namespace string) (objects.Ref, error) {
	kind := object.GroupVersionKind()
	mapping, err := detach.Call(ctx, func() (*meta.RESTMapping, error) {
		if mapping, err := c.Mapper.RESTMapping(kind.GroupKind(), kind.Version); !meta.IsNoMatchError(err) {
			return mapping, err
		}
		c.Mapper.Reset() // its CRD may be newer than the mapper's list
		return c.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	})
	if err != nil {
		return objects.Ref{}, err
	}
	ref := objects.Ref{Resource: mapping.Resource, Name: object.GetName()}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		ref.Namespace = cmp.Or(object.GetNamespace(), namespace)
	}
	return ref, nil
}

// AwaitServed is Locate for an object whose CRD may have come only a moment ago.
func (c *Client) AwaitServed(ctx context.Context, object *unstructured.Unstructured, namespace string) (ref objects.Ref, err error) {
	err = c.Await(ctx, "its kind to be served", 30*time.Second, func(ctx context.Context) (err error) {
		ref, err = c.Locate(ctx, object, namespace)
		return err
	})
	return ref, err
}

// LocateServed leaves out the objects of kinds that the cluster does not serve, and so cannot have.
func (c *Client) LocateServed(ctx context.Context, list []*unstructured.Unstructured, namespace string) (refs []objects.Ref, err error) {
	for _, object := range list {
		ref, err := c.Locate(ctx, object, namespace)
		if err == nil {
			refs = append(refs, ref)
		} else if !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	return refs, nil
}
