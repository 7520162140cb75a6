package subject

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

// Purge removes the operator and all that it may have left, however broken it is. Its namespace may
// still be terminating afterwards, which only an install of the same name has to wait for.
func (s *Subject) Purge(ctx context.Context) error {
	if !s.used {
		return nil
	}
	if err := s.purge(ctx); err != nil {
		return fmt.Errorf("clear the cluster: %w", err)
	}
	s.Kube.Mapper.Reset()
	s.used, s.Path = false, s.home
	return nil
}

func (s *Subject) purge(ctx context.Context) error {
	namespace := s.Path.Describe().Namespace
	// First, since a dead webhook can block its own removal.
	if err := s.deleteConfigurations(ctx); err != nil {
		return err
	}
	if err := s.dropStored(ctx); err != nil {
		return err
	}
	if s.installed {
		_ = s.watchingPulls(ctx, func(ctx context.Context) error { return s.Path.Uninstall(ctx, s.Kube) }) // whatever that leaves goes below
	}
	s.installed = false
	if err := s.Kube.Delete(ctx, objects.Ref{Resource: objects.Namespaces, Name: namespace}); err != nil {
		return err
	}
	// A terminating namespace takes no new pods, so once these have ended nothing registers again.
	err := s.Kube.Await(ctx, "the operator's pods to end", s.Timeouts().Install, func(ctx context.Context) error {
		pods, err := s.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 {
			return err
		}
		return cmp.Or(s.Kube.EndPods(ctx, namespace), fmt.Errorf("pod %s is still there", pods.Items[0].Name))
	})
	if err != nil {
		return err
	}
	crds, err := s.Observer.Owned(ctx, objects.CRDs)
	if err := cmp.Or(err, s.deleteConfigurations(ctx)); err != nil {
		return err
	}
	return s.Kube.DeleteAndWait(ctx, s.Timeouts().Install, crds...)
}

func (s *Subject) deleteConfigurations(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{objects.Validating, objects.Mutating} {
		refs, err := s.Observer.Owned(ctx, resource)
		if err := cmp.Or(err, s.Kube.Delete(ctx, refs...)); err != nil {
			return err
		}
	}
	return nil
}

// AwaitCleared waits until no namespace is left over from a purge.
func (s *Subject) AwaitCleared(ctx context.Context, namespaces ...string) error {
	return s.Kube.Await(ctx, "the last install's namespace to go", s.Timeouts().Install, func(ctx context.Context) error {
		for _, name := range namespaces {
			namespace, err := s.Kube.Dynamic.Resource(objects.Namespaces).Get(ctx, name, metav1.GetOptions{})
			if err == nil && namespace.GetDeletionTimestamp() != nil {
				return kube.StillThere{Object: namespace}
			} else if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}
