package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/faults"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Purge removes the operator and all that it may have left, however broken it is. Its namespaces may
// still be terminating afterwards, which only an install into the same ones has to wait for.
func (o *Operator) Purge(ctx context.Context) error {
	if o.state == absent {
		return nil
	}
	o.closeFirst(ctx)
	if err := o.purge(ctx); err != nil {
		return fmt.Errorf("clear the cluster: %w", err)
	}
	o.client.Mapper.Reset()
	o.state = absent
	o.release = release{path: o.definition.Path, owners: o.definition.Owners}
	return nil
}

func (o *Operator) purge(ctx context.Context) (err error) {
	if o.isRestrained() {
		lift, keepErr := o.keepConfigurationsAway(ctx)
		defer func() { err = errors.Join(err, lift(ctx)) }()
		if keepErr != nil {
			return keepErr
		}
	}
	// First, since a dead webhook can block its own removal.
	if err := o.deleteConfigurations(ctx); err != nil {
		return err
	}
	// Read now: on somebody else's cluster, a CRD may be known as the operator's only by its conversion entry.
	crds, err := o.observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return err
	}
	if len(o.cases.stored) > 0 {
		if err := o.letCRDsGo(ctx, crds); err != nil {
			return err
		}
	}
	if err := o.dropStored(ctx); err != nil {
		return err
	}
	if o.state != removed {
		// Whatever that leaves goes below.
		_ = o.unlessStuck(ctx, func(ctx context.Context) error { return o.release.path.Uninstall(ctx, o.client) })
	}
	o.state = removed
	for _, namespace := range o.releaseNamespaces() {
		empty := o.emptyNamespace
		if o.borrowed.has(namespace) {
			empty = o.sweepNamespace
		}
		if err := empty(ctx, namespace); err != nil {
			return err
		}
	}
	if err := o.deleteConfigurations(ctx); err != nil {
		return err
	}
	later, err := o.observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return err
	}
	crds = append(slices.DeleteFunc(crds, func(crd objects.Ref) bool { return slices.Contains(later, crd) }), later...)
	// With its pods gone, nothing converts or releases the objects that the operator itself made.
	if err := o.letCRDsGo(ctx, crds); err != nil {
		return err
	}
	return o.client.DeleteAndWait(ctx, o.timeouts().Install, crds...)
}

// letCRDsGo returns once neither a conversion webhook nor a finalizer can hold up their deletion.
func (o *Operator) letCRDsGo(ctx context.Context, crds []objects.Ref) error {
	// The API server takes a moment to stop calling the webhook.
	return o.client.Await(ctx, "the stored objects to be released", o.timeouts().Converge, func(ctx context.Context) error {
		for ; len(crds) > 0; crds = crds[1:] {
			if err := o.client.LetCRDGo(ctx, crds[0]); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}

// releaseNamespaces are the one that the release is installed into, those that it ships, and those in which it runs pods.
func (o *Operator) releaseNamespaces() []string {
	names := []string{o.namespace()}
	for _, object := range o.shipped() {
		name := object.GetNamespace()
		if object.GetKind() == "Namespace" {
			name = object.GetName()
		} else if len(objects.Containers(object)) == 0 {
			continue
		}
		if name != "" && o.observer.InScope(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// sweepNamespace removes what has come into a namespace that was there before the run.
func (o *Operator) sweepNamespace(ctx context.Context, namespace string) error {
	return o.client.Await(ctx, "what the release left in "+namespace+" to go", o.timeouts().Install, func(ctx context.Context) error {
		left, err := o.borrowed.newcomers(ctx, o.client, namespace)
		if err != nil || len(left) == 0 {
			return err
		}
		for _, ref := range left {
			if err := cmp.Or(o.client.Delete(ctx, ref), o.client.Release(ctx, ref)); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s is still there", left[0])
	})
}

// keepConfigurationsAway stops the operator from registering again while it is removed, which would fail the requests that its entries select.
func (o *Operator) keepConfigurationsAway(ctx context.Context) (faults.Undo, error) {
	entries, err := o.observer.Entries(ctx)
	holders := entries.OfType(webhooks.Validating, webhooks.Mutating).Holders()
	if err != nil || len(holders) == 0 {
		return faults.Undos(nil).Undo, err
	}
	return faults.KeepAway(ctx, o.client, holders)
}

// emptyNamespace deletes it. A terminating one takes no new pods, so once these have ended nothing registers again.
func (o *Operator) emptyNamespace(ctx context.Context, namespace string) error {
	if err := o.client.Delete(ctx, objects.NamespaceRef(namespace)); err != nil {
		return err
	}
	return o.client.Await(ctx, "the operator's pods to end", o.timeouts().Install, func(ctx context.Context) error {
		pods, err := o.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 {
			return err
		}
		return cmp.Or(o.client.EndPods(ctx, namespace), fmt.Errorf("pod %s is still there", pods.Items[0].Name))
	})
}

func (o *Operator) deleteConfigurations(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{objects.Validating, objects.Mutating} {
		refs, err := o.observer.Owned(ctx, resource)
		if err != nil {
			return err
		}
		if err := o.client.Delete(ctx, refs...); err != nil {
			return err
		}
	}
	return nil
}

// awaitCleared waits until none of the release's namespaces is left over from an uninstall or a purge.
func (o *Operator) awaitCleared(ctx context.Context) error {
	return o.client.Await(ctx, "the last install's namespace to go", o.timeouts().Install, func(ctx context.Context) error {
		for _, name := range o.releaseNamespaces() {
			namespace, err := o.client.Dynamic.Resource(objects.Namespaces).Get(ctx, name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err):
			case err != nil:
				return err
			case namespace.GetDeletionTimestamp() != nil:
				return kube.StillThere{Object: namespace}
			}
		}
		return nil
	})
}

func (o *Operator) deleteNamespace(ctx context.Context) error {
	if o.borrowed.has(o.namespace()) {
		return check.ErrBorrowedNamespace
	}
	err := o.client.DeleteAndWait(ctx, o.timeouts().Install, o.namespaceRef())
	var stuck kube.StillThere
	if errors.As(err, &stuck) {
		return assert.Wanted("the namespace to be deleted", "that %v", stuck)
	}
	return err
}
