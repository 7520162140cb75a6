package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
)

// An expected object counts as the run's only if it came within this time of the run's last write.
// After a kill, the user may have installed the same operator for good.
const expectedWithin = 10 * time.Minute

// found is an object of the run that is still on the cluster.
type found struct {
	kube.Ref
	metav1.ObjectMeta
}

// Undo restores what the run changed, removes what it made and sees that gone. Then the ledger is empty.
func (l *Ledger) Undo(ctx context.Context, patience time.Duration) error {
	if err := l.Restore(ctx); err != nil {
		return err
	}
	// Over and over, since an operator puts things back until it has ended.
	err := l.client.Await(ctx, "what the run made to be removed", patience, func(ctx context.Context) error {
		left, err := l.left(ctx)
		if err != nil || len(left) == 0 {
			return err
		}
		errs := []error{fmt.Errorf("%d objects are still there, such as %s", len(left), left[0].Ref)}
		for _, object := range left {
			errs = append(errs, l.remove(ctx, object))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.items = nil
	return os.RemoveAll(l.path)
}

// left lists the webhooks first, since a dead one can block the rest, and then the newest first.
func (l *Ledger) left(ctx context.Context) ([]found, error) {
	var made []found
	var namespaces []string
	seen := map[types.UID]bool{}
	for _, noted := range slices.Backward(l.noted()) {
		object, err := l.client.Metadata.Resource(noted.Resource).Namespace(noted.Namespace).Get(ctx, noted.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		ours := err == nil && (object.UID == noted.UID || noted.UID == "" && l.duringRun(object.ObjectMeta))
		if ours && !seen[object.UID] {
			made, seen[object.UID] = append(made, found{noted.Ref, object.ObjectMeta}), true
		}
		if noted.Resource == kube.Namespaces && (ours || err != nil) {
			namespaces = append(namespaces, noted.Name)
		}
	}
	webhooks, err := l.webhooksInto(ctx, namespaces)
	if err != nil {
		return nil, err
	}
	// By their labels too, for one that a kill kept out of the ledger.
	probes, err := l.labelled(ctx, kube.OwnLabel+" in (freeze, shadow)", kube.Validating, kube.Mutating, kube.Policies)
	if err != nil || len(namespaces) == 0 {
		return slices.Concat(probes, made), err
	}
	rbac := rbacv1.SchemeGroupVersion
	byOLM, err := l.labelled(ctx, "olm.owner.namespace in ("+strings.Join(namespaces, ",")+")",
		rbac.WithResource("clusterroles"), rbac.WithResource("clusterrolebindings"), rbac.WithResource("rolebindings"))
	return slices.Concat(probes, webhooks, made, byOLM), err
}

func (l *Ledger) duringRun(object metav1.ObjectMeta) bool {
	dated := slices.DeleteFunc(slices.Clone(l.noted()), func(noted item) bool { return noted.Created.IsZero() })
	return len(dated) > 0 && !object.CreationTimestamp.Time.Before(dated[0].Created) &&
		object.CreationTimestamp.Time.Before(dated[len(dated)-1].Created.Add(expectedWithin))
}

func (l *Ledger) labelled(ctx context.Context, selector string, resources ...schema.GroupVersionResource) (all []found, err error) {
	for _, resource := range resources {
		list, err := l.client.Metadata.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if apierrors.IsNotFound(err) {
			continue // a cluster too old to serve it
		} else if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if l.duringRun(object.ObjectMeta) {
				all = append(all, found{kube.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name}, object.ObjectMeta})
			}
		}
	}
	return all, nil
}

// webhooksInto finds the configurations that the operator or OLM registered.
func (l *Ledger) webhooksInto(ctx context.Context, namespaces []string) (all []found, err error) {
	for _, resource := range []schema.GroupVersionResource{kube.Validating, kube.Mutating} {
		list, err := l.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, holder := range list.Items {
			entries, entriesErr := probe.EntriesOf(resource, &holder)
			object, err := objects.As[metav1.PartialObjectMetadata](&holder)
			if err := errors.Join(entriesErr, err); err != nil {
				return nil, err
			}
			leadsThere := func(entry probe.Entry) bool {
				endpoint, _ := entry.Endpoint()
				return slices.Contains(namespaces, endpoint.Namespace)
			}
			if slices.ContainsFunc(entries, leadsThere) && l.duringRun(object.ObjectMeta) {
				all = append(all, found{entries[0].Holder, object.ObjectMeta})
			}
		}
	}
	return all, nil
}

// remove asks for an object's deletion, or if that was done, takes away what holds it up.
func (l *Ledger) remove(ctx context.Context, object found) (err error) {
	switch {
	case object.DeletionTimestamp == nil:
		err = l.client.At(object.Ref).Delete(ctx, object.Ref.Name, metav1.DeleteOptions{
			PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{UID: &object.UID},
		})
	case object.Resource == kube.Namespaces:
		err = l.client.EndPods(ctx, object.Ref.Name)
		if err == nil {
			err = l.releaseAll(ctx, kube.CSVs, object.Ref.Name) // OLM may have gone first
		}
	case object.Resource == kube.CRDs:
		err = l.releaseInstances(ctx, object.Ref)
	// Those of these two stand for a disk or a load balancer, which Kubernetes itself gives back.
	case len(object.Finalizers) > 0 && object.Resource.Resource != "services" && !strings.HasPrefix(object.Resource.Resource, "persistentvolume"):
		err = l.client.Release(ctx, object.Ref)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (l *Ledger) releaseInstances(ctx context.Context, ref kube.Ref) error {
	object, err := l.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	crd, err := objects.As[apiextensionsv1.CustomResourceDefinition](object)
	if err != nil {
		return err
	}
	stored := slices.IndexFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return version.Storage })
	return l.releaseAll(ctx, schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[stored].Name, Resource: crd.Spec.Names.Plural}, "")
}

func (l *Ledger) releaseAll(ctx context.Context, resource schema.GroupVersionResource, namespace string) error {
	list, err := l.client.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(list.Items); i++ {
		if object := list.Items[i]; object.DeletionTimestamp != nil && len(object.Finalizers) > 0 {
			err = l.client.Release(ctx, kube.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name})
		}
	}
	return err
}
