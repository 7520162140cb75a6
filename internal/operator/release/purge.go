package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Uninstall removes the release as its users would, and then waits for its pods to end.
func (r *Release) Uninstall(ctx context.Context, awaitNoPods func(context.Context) error) error {
	r.State = Removed
	return r.unlessStuck(ctx, func(ctx context.Context) error {
		if err := r.Path.Uninstall(ctx, r.Client); err != nil {
			return install.Blame("the uninstall to succeed", err)
		}
		return awaitNoPods(ctx)
	})
}

// Purge removes the operator and all that it may have left, however broken it is. Its namespaces may
// still be terminating afterwards, which only an install into the same ones has to wait for.
// With sparingOthers it fails none of the requests that the entries select.
func (r *Release) Purge(ctx context.Context, sparingOthers bool) (err error) {
	if sparingOthers {
		lift, keepErr := r.keepConfigurationsAway(ctx)
		defer func() { err = errors.Join(err, lift(ctx)) }()
		if keepErr != nil {
			return keepErr
		}
	}
	if err := r.purge(ctx); err != nil {
		return fmt.Errorf("clear the cluster: %w", err)
	}
	r.Client.Mapper.Reset()
	r.State, r.Path, r.Owners = Absent, r.definition.Path, r.definition.Owners
	return nil
}

func (r *Release) purge(ctx context.Context) error {
	// First, since a dead webhook can block its own removal.
	if err := r.deleteConfigurations(ctx); err != nil {
		return err
	}
	// Read now: on somebody else's cluster, a CRD may be known as the operator's only by its conversion entry.
	crds, err := r.Observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return err
	}
	if !r.Stored.IsEmpty() {
		if err := r.letCRDsGo(ctx, crds); err != nil {
			return err
		}
	}
	if err := r.Stored.DropAll(ctx); err != nil {
		return err
	}
	if r.State != Removed {
		// Whatever that leaves goes below.
		_ = r.unlessStuck(ctx, func(ctx context.Context) error { return r.Path.Uninstall(ctx, r.Client) })
	}
	r.State = Removed
	for _, namespace := range r.Namespaces() {
		empty := r.emptyNamespace
		if r.borrowed.has(namespace) {
			empty = r.sweepNamespace
		}
		if err := empty(ctx, namespace); err != nil {
			return err
		}
	}
	if err := r.deleteConfigurations(ctx); err != nil {
		return err
	}
	later, err := r.Observer.Owned(ctx, objects.CRDs)
	if err != nil {
		return err
	}
	crds = append(slices.DeleteFunc(crds, func(crd objects.Ref) bool { return slices.Contains(later, crd) }), later...)
	// With its pods gone, nothing converts or releases the objects that the operator itself made.
	if err := r.letCRDsGo(ctx, crds); err != nil {
		return err
	}
	return r.Client.DeleteAndWait(ctx, r.Timeouts.Install, crds...)
}

// letCRDsGo returns once neither a conversion webhook nor a finalizer can hold up their deletion.
func (r *Release) letCRDsGo(ctx context.Context, crds []objects.Ref) error {
	// The API server takes a moment to stop calling the webhook.
	return r.Client.Await(ctx, "the stored objects to be released", r.Timeouts.Converge, func(ctx context.Context) error {
		for ; len(crds) > 0; crds = crds[1:] {
			if err := r.Client.LetCRDGo(ctx, crds[0]); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}

// sweepNamespace removes what has come into a namespace that was there before the run.
func (r *Release) sweepNamespace(ctx context.Context, namespace string) error {
	return r.Client.Await(ctx, "what the release left in "+namespace+" to go", r.Timeouts.Install, func(ctx context.Context) error {
		left, err := r.borrowed.newcomers(ctx, r.Client, namespace)
		if err != nil || len(left) == 0 {
			return err
		}
		for _, ref := range left {
			if err := cmp.Or(r.Client.Delete(ctx, ref), r.Client.Release(ctx, ref)); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s is still there", left[0])
	})
}

// keepConfigurationsAway stops the operator from registering again while it is removed, which would fail the requests that its entries select.
func (r *Release) keepConfigurationsAway(ctx context.Context) (faults.Undo, error) {
	entries, err := r.Observer.Entries(ctx)
	holders := entries.OfType(webhooks.Validating, webhooks.Mutating).Holders()
	if err != nil || len(holders) == 0 {
		return faults.Undos(nil).Undo, err
	}
	return faults.KeepAway(ctx, r.Client, holders)
}

// emptyNamespace deletes it. A terminating one takes no new pods, so once these have ended nothing registers again.
func (r *Release) emptyNamespace(ctx context.Context, namespace string) error {
	if err := r.Client.Delete(ctx, objects.NamespaceRef(namespace)); err != nil {
		return err
	}
	return r.Client.Await(ctx, "the operator's pods to end", r.Timeouts.Install, func(ctx context.Context) error {
		pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 {
			return err
		}
		return cmp.Or(r.Client.EndPods(ctx, namespace), fmt.Errorf("pod %s is still there", pods.Items[0].Name))
	})
}

// deleteConfigurations takes the admission policies too, which may forbid a deletion.
func (r *Release) deleteConfigurations(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{objects.Validating, objects.Mutating} {
		refs, err := r.Observer.Owned(ctx, resource)
		if err != nil {
			return err
		}
		if err := r.Client.Delete(ctx, refs...); err != nil {
			return err
		}
	}
	policies, err := r.Observer.Policies(ctx)
	if err != nil {
		return err
	}
	if err := r.Client.Delete(ctx, policies.Holders()...); err != nil {
		return err
	}
	return faults.AwaitPolicies(ctx, r.Client, policies.InUse())
}

// awaitCleared waits until none of the release's namespaces is left over from an uninstall or a purge.
func (r *Release) awaitCleared(ctx context.Context) error {
	return r.Client.Await(ctx, "the last install's namespace to go", r.Timeouts.Install, func(ctx context.Context) error {
		for _, name := range r.Namespaces() {
			namespace, err := r.Client.Dynamic.Resource(objects.Namespaces).Get(ctx, name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err):
			case err != nil:
				return err
			case namespace.GetDeletionTimestamp() != nil:
				if !r.isGuest {
					_ = r.Client.FinishNamespace(ctx, name) // without it the wait is only longer
				}
				return kube.StillThere{Object: namespace}
			}
		}
		return nil
	})
}

// DeleteNamespace removes the one that the release was installed into, and sees it gone.
func (r *Release) DeleteNamespace(ctx context.Context) error {
	if r.borrowed.has(r.Namespace()) {
		return check.ErrBorrowedNamespace
	}
	err := r.Client.DeleteAndWait(ctx, r.Timeouts.Install, objects.NamespaceRef(r.Namespace()))
	var stuck kube.StillThere
	if errors.As(err, &stuck) {
		return assert.Wanted("the namespace to be deleted", "that %v", stuck)
	}
	return err
}
