package operator

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

func (o *Operator) applyPrerequisites(ctx context.Context) error {
	edited, err := o.definition.Edits.Apply(o.definition.Prerequisites, nil)
	if err != nil {
		return err
	}
	var made []objects.Ref
	for _, object := range edited {
		ref, isNew, err := o.applyIfMissing(ctx, object)
		if err != nil {
			return fmt.Errorf("the prerequisite %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if isNew {
			made = append(made, ref)
		}
	}
	return o.client.Await(ctx, "the prerequisites", o.timeouts().Install, func(ctx context.Context) error {
		for _, ref := range made {
			if err := o.inService(ctx, ref); err != nil {
				return err
			}
		}
		return nil
	})
}

// applyIfMissing labels what it makes, so that it is not taken for the operator's.
func (o *Operator) applyIfMissing(ctx context.Context, object *unstructured.Unstructured) (ref objects.Ref, isNew bool, err error) {
	ref, err = o.client.AwaitServed(ctx, object, o.namespace())
	if err != nil {
		return ref, false, err
	}
	exists, err := o.client.Exists(ctx, ref)
	if err != nil || exists {
		return ref, false, err
	}
	object = object.DeepCopy()
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{kube.OwnLabel: "prerequisite"}))
	return ref, true, o.client.Apply(ctx, []*unstructured.Unstructured{object}, ref.Namespace)
}

func (o *Operator) inService(ctx context.Context, ref objects.Ref) error {
	wanted := map[schema.GroupVersionResource]string{objects.CRDs: "Established", objects.Deployments: "Available"}[ref.Resource]
	if wanted == "" {
		return nil
	}
	object, err := o.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if objects.Conditions(object)[wanted]["status"] == "True" {
		return nil
	}
	return fmt.Errorf("%s is not %s", ref, wanted)
}
