package subject

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/kube"
)

// applyPrerequisites leaves alone those that exist. Its label keeps the others from being taken for the operator's.
func (s *Subject) applyPrerequisites(ctx context.Context) error {
	edited, err := s.Edits.Apply(s.Prerequisites, nil)
	if err != nil {
		return err
	}
	var made []kube.Ref
	for _, object := range edited {
		// A kind whose CRD came just before it is served only after a moment.
		var ref kube.Ref
		err := s.Kube.Await(ctx, "its kind to be served", 10*time.Second, func(context.Context) (err error) {
			ref, err = s.Kube.Locate(object, s.Path.Describe().Namespace)
			return err
		})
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

func (s *Subject) inService(ctx context.Context, ref kube.Ref) error {
	wanted := map[schema.GroupVersionResource]string{kube.CRDs: "Established", kube.Deployments: "Available"}[ref.Resource]
	if wanted == "" {
		return nil
	}
	object, err := s.Kube.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["type"] == wanted && condition["status"] == "True" {
			return nil
		}
	}
	return fmt.Errorf("%s is not %s", ref, wanted)
}
