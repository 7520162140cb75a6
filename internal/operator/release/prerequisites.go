package release

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// ApplyPrerequisites makes those that are missing, and waits for them. The stand-in CRDs come last, since a prerequisite may bring the real ones.
func (r *Release) ApplyPrerequisites(ctx context.Context) error {
	if err := r.applyListed(ctx); err != nil {
		return err
	}
	return r.makeStandIns(ctx)
}

func (r *Release) applyListed(ctx context.Context) error {
	edited, err := r.definition.Edits.Apply(r.definition.Prerequisites, nil)
	if err != nil {
		return err
	}
	var made []objects.Ref
	for _, object := range edited {
		ref, isNew, err := r.applyIfMissing(ctx, object)
		if err != nil {
			return fmt.Errorf("the prerequisite %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if isNew {
			made = append(made, ref)
		}
	}
	return r.Client.Await(ctx, "the prerequisites", r.Timeouts.Install, func(ctx context.Context) error {
		for _, ref := range made {
			if err := r.inService(ctx, ref); err != nil {
				return err
			}
		}
		return nil
	})
}

// applyIfMissing labels what it makes, so that it is not taken for the operator's.
func (r *Release) applyIfMissing(ctx context.Context, object *unstructured.Unstructured) (ref objects.Ref, isNew bool, err error) {
	ref, err = r.Client.AwaitServed(ctx, object, r.Namespace())
	if err != nil {
		return ref, false, err
	}
	exists, err := r.Client.Exists(ctx, ref)
	if err != nil || exists {
		return ref, false, err
	}
	object = object.DeepCopy()
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{kube.OwnLabel: "prerequisite"}))
	return ref, true, r.Client.Apply(ctx, []*unstructured.Unstructured{object}, ref.Namespace)
}

func (r *Release) inService(ctx context.Context, ref objects.Ref) error {
	wanted := map[schema.GroupVersionResource]string{objects.CRDs: "Established", objects.Deployments: "Available"}[ref.Resource]
	if wanted == "" {
		return nil
	}
	object, err := r.Client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if objects.Conditions(object)[wanted]["status"] == "True" {
		return nil
	}
	return fmt.Errorf("%s is not %s", ref, wanted)
}
