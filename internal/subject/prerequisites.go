package subject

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

// applyPrerequisites leaves alone those that exist. Its label keeps the others from being taken for the operator's.
func (s *Subject) applyPrerequisites(ctx context.Context) error {
	edited, err := s.Edits.Apply(s.Prerequisites, nil)
	if err != nil {
		return err
	}
	var made []objects.Ref
	for _, object := range edited {
		ref, err := s.Kube.AwaitServed(ctx, object, s.Path.Describe().Namespace)
		exists := false
		if err == nil {
			exists, err = s.Kube.Exists(ctx, ref)
		}
		if err == nil && !exists {
			object = object.DeepCopy()
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{kube.OwnLabel: "prerequisite"}))
			made, err = append(made, ref), s.Kube.Apply(ctx, []*unstructured.Unstructured{object}, ref.Namespace)
		}
		if err != nil {
			return fmt.Errorf("the prerequisite %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return s.Kube.Await(ctx, "the prerequisites", s.Timeouts().Install, func(ctx context.Context) error {
		for _, ref := range made {
			if err := s.inService(ctx, ref); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Subject) inService(ctx context.Context, ref objects.Ref) error {
	wanted := map[schema.GroupVersionResource]string{objects.CRDs: "Established", objects.Deployments: "Available"}[ref.Resource]
	if wanted == "" {
		return nil
	}
	object, err := s.Kube.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if objects.Conditions(object)[wanted]["status"] == "True" {
		return nil
	}
	return fmt.Errorf("%s is not %s", ref, wanted)
}
