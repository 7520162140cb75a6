package release

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// borrowed has the namespaces that were there before the install, such as kube-system. None is ever
// deleted. For each that the release uses, it has the objects that were in it.
type borrowed map[string]map[types.UID]bool

func findBorrowed(ctx context.Context, client *kube.Client, used []string) (borrowed, error) {
	namespaces, err := client.Metadata.Resource(objects.Namespaces).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := borrowed{}
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp != nil {
			continue // an earlier run's
		}
		found[namespace.Name] = nil
		if !slices.Contains(used, namespace.Name) {
			continue
		}
		contents, err := client.Contents(ctx, namespace.Name)
		if err != nil {
			return nil, err
		}
		found[namespace.Name] = map[types.UID]bool{}
		for _, object := range contents {
			found[namespace.Name][object.UID] = true
		}
	}
	client.SpareNamespaces(slices.Collect(maps.Keys(found)))
	return found, nil
}

func (b borrowed) has(namespace string) bool {
	_, isBorrowed := b[namespace]
	return isBorrowed
}

// controlPlane are the field managers of the objects that Kubernetes makes for itself.
var controlPlane = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubeadm", "kubelet"}

// newcomers lists what has come into a namespace since. An object with an owner counts only if its owner has come too, or is gone.
func (b borrowed) newcomers(ctx context.Context, client *kube.Client, namespace string) (refs []objects.Ref, err error) {
	before := b[namespace]
	if before == nil {
		return nil, nil // nothing in it is known to be the release's
	}
	contents, err := client.Contents(ctx, namespace)
	for ref, object := range contents {
		hasOldOwner := slices.ContainsFunc(object.OwnerReferences, func(owner metav1.OwnerReference) bool { return before[owner.UID] || owner.Kind == "Node" })
		byOthers := slices.ContainsFunc(object.ManagedFields, func(fields metav1.ManagedFieldsEntry) bool { return !slices.Contains(controlPlane, fields.Manager) })
		isKubernetesOwn := len(object.OwnerReferences) == 0 && !byOthers && (len(object.ManagedFields) > 0 || ref.Resource == objects.ServiceAccounts)
		if !before[object.UID] && !hasOldOwner && !isKubernetesOwn {
			refs = append(refs, ref)
		}
	}
	return refs, err
}

// Owns reports whether an object in a namespace that was there before the run is the operator's.
func (r *Release) Owns(object metav1.Object) bool {
	if before := r.borrowed[object.GetNamespace()]; before != nil {
		return !before[object.GetUID()]
	}
	return r.Observer.Latest().Names(object.GetNamespace(), object.GetName())
}
