package release

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// makeNamespaces makes the release's own, and those that its objects name.
func (r *Release) makeNamespaces(ctx context.Context) error {
	err := r.Client.EnsureAnnotatedNamespace(ctx, r.Namespace(), r.NamespaceLabels(), r.definition.Scenario.Install.NamespaceAnnotations)
	if err != nil {
		return err
	}
	for _, name := range r.definition.NamedNamespaces {
		isNew, err := r.Client.MakeMissingNamespace(ctx, name)
		if err != nil {
			return err
		}
		if isNew {
			r.definition.Edits.Notef("made the namespace %s, which objects of the package name", name)
		}
	}
	return nil
}

// makeStandIns defines the other projects' kinds that the cluster does not serve, and waits for them.
func (r *Release) makeStandIns(ctx context.Context) error {
	for _, crd := range r.definition.StandIns {
		if err := r.makeStandIn(ctx, crd.DeepCopy()); err != nil {
			return fmt.Errorf("the stand-in CRD %s: %w", crd.GetName(), err)
		}
	}
	return nil
}

func (r *Release) makeStandIn(ctx context.Context, crd *unstructured.Unstructured) error {
	definition := inventory.DefinitionOf(crd)
	kind := schema.GroupKind{Group: definition.Resource.Group, Kind: definition.Kind}
	isServed, err := r.Client.ServesKind(ctx, kind)
	if err != nil || isServed {
		return err
	}
	crd.SetLabels(map[string]string{kube.OwnLabel: "stand-in"})
	// Unlike an apply, this cannot write over a real one.
	_, err = r.Client.Dynamic.Resource(objects.CRDs).Create(ctx, crd, metav1.CreateOptions{FieldManager: "hookproof"})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err == nil {
		r.definition.Edits.Notef("made a stand-in CRD for %s, which the package ships objects of and does not define", kind)
	}
	return r.Client.Await(ctx, "its kind to be served", r.Timeouts.Install, func(ctx context.Context) error {
		isServed, err := r.Client.ServesKind(ctx, kind)
		if err == nil && !isServed {
			return fmt.Errorf("%s is not served", kind)
		}
		return err
	})
}
