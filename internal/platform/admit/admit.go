// Package admit sends objects through admission.
package admit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// DefaultNamespace is an ordinary namespace, not the operator's.
const DefaultNamespace = "hookproof-cases"

var dryRun = []string{metav1.DryRunAll}

// Admitter sends cases through admission, unstructured and with strict field validation. Its
// errors mean that no answer came; a refusal is an Outcome.
type Admitter struct {
	Kube *kube.Client
	// Namespace is where a namespaced object is sent, unless its case has one of its own.
	Namespace string
}

// Locate returns where the case, or its base if it has one, is stored.
func (a Admitter) Locate(ctx context.Context, c *cases.Case) (objects.Ref, error) {
	c = cmp.Or(c.Base, c)
	ref, err := a.Kube.Locate(ctx, c.Object, a.Namespace)
	if ref.Namespace != "" {
		ref.Namespace = cmp.Or(c.Namespace, a.Namespace)
	}
	ref.Name = c.Name()
	return ref, err
}

// Try sends the case as a dry run. Its base, if it has one, must be stored.
func (a Admitter) Try(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	switch {
	case c.Deletes:
		return a.delete(ctx, c, dryRun)
	case c.Operation() == admissionv1.Update:
		return a.tryUpdate(ctx, c)
	}
	outcome, err := a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		object := placed(c, ref)
		if c.Base == nil {
			object.SetName(c.Object.GetName()) // with generateName, the handlers see none
		}
		return a.Kube.At(ref).Create(ctx, object, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}, subresourceOf(c)...)
	})
	// Storage is asked last, so such an object has passed admission.
	if AlreadyExists(outcome, c) {
		outcome.Verdict = cases.Accepted
	}
	return outcome, err
}

func placed(c *cases.Case, ref objects.Ref) *unstructured.Unstructured {
	object := c.Object.DeepCopy()
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

func subresourceOf(c *cases.Case) []string { return strings.Fields(c.Subresource) }

// AlreadyExists reports whether a creation failed only because an object of that name is there.
func AlreadyExists(outcome cases.Outcome, c *cases.Case) bool {
	return outcome.Verdict == cases.Other && strings.HasSuffix(outcome.Message, strconv.Quote(c.Name())+" already exists")
}

// tryUpdate sends the difference between the base and the case. A patch, unlike an update, keeps
// what the operator has added to the base meanwhile.
func (a Admitter) tryUpdate(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	ref := objects.Ref{Name: c.Base.Name()}
	base := placed(c.Base, ref)
	if c.Object.GetKind() != base.GetKind() { // a Scale
		base = &unstructured.Unstructured{Object: map[string]any{}}
	}
	from, fromErr := base.MarshalJSON()
	to, toErr := placed(c, ref).MarshalJSON()
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return cases.Outcome{}, err
	}
	return a.patch(ctx, c, patch, dryRun)
}

// Store creates the object for real.
func (a Admitter) Store(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Create(ctx, placed(c, ref), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	})
}

// Read fetches the stored object, in the case's version.
func (a Admitter) Read(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	})
}

// List reads all objects of the case's kind and version in its namespace, as kubectl does, and picks the case's out.
func (a Admitter) List(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		list, err := a.Kube.At(ref).List(ctx, metav1.ListOptions{Limit: 500})
		if err != nil {
			return nil, err
		}
		if index := slices.IndexFunc(list.Items, func(item unstructured.Unstructured) bool { return item.GetName() == ref.Name }); index >= 0 {
			return &list.Items[index], nil
		}
		return a.Kube.At(ref).Get(ctx, ref.Name, metav1.GetOptions{}) // it is on a later page, or gone
	})
}

// ReadPast is Read as of the case's resourceVersion, whoever has written since. Only a list can ask for that.
func (a Admitter) ReadPast(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		list, err := a.Kube.At(ref).List(ctx, metav1.ListOptions{
			FieldSelector: "metadata.name=" + ref.Name, ResourceVersion: c.Object.GetResourceVersion(), ResourceVersionMatch: metav1.ResourceVersionMatchExact,
		})
		if err != nil {
			return nil, err
		}
		index := slices.IndexFunc(list.Items, func(item unstructured.Unstructured) bool { return item.GetName() == ref.Name })
		if index < 0 {
			return nil, apierrors.NewNotFound(ref.Resource.GroupResource(), ref.Name)
		}
		return &list.Items[index], nil
	})
}

// WriteStatus merges the case's status into the stored object's for real.
func (a Admitter) WriteStatus(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	changes := &unstructured.Unstructured{Object: map[string]any{"status": c.Object.Object["status"]}}
	changes.SetResourceVersion(c.Object.GetResourceVersion())
	patch, err := changes.MarshalJSON()
	if err != nil {
		return cases.Outcome{}, err
	}
	return a.Patch(ctx, c, patch)
}

// Replace writes the case over the stored object for real.
func (a Admitter) Replace(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Update(ctx, placed(c, ref), metav1.UpdateOptions{})
	})
}

// Apply sends the object for real, server-side and by force, as a GitOps controller does.
func (a Admitter) Apply(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Apply(ctx, ref.Name, placed(c, ref), metav1.ApplyOptions{FieldManager: "hookproof-apply", Force: true})
	})
}

// Patch sends a merge patch for real.
func (a Admitter) Patch(ctx context.Context, c *cases.Case, patch []byte) (cases.Outcome, error) {
	return a.patch(ctx, c, patch, nil)
}

func (a Admitter) patch(ctx context.Context, c *cases.Case, patch []byte, dryRun []string) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Patch(ctx, ref.Name, types.MergePatchType, patch,
			metav1.PatchOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}, subresourceOf(c)...)
	})
}

// Delete asks for the deletion for real.
func (a Admitter) Delete(ctx context.Context, c *cases.Case) (cases.Outcome, error) {
	return a.delete(ctx, c, nil)
}

func (a Admitter) delete(ctx context.Context, c *cases.Case, dryRun []string) (cases.Outcome, error) {
	return a.send(ctx, c, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		options := metav1.DeleteOptions{DryRun: dryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)}
		return &unstructured.Unstructured{}, a.Kube.At(ref).Delete(ctx, ref.Name, options)
	})
}

func (a Admitter) send(ctx context.Context, c *cases.Case, request func(context.Context, objects.Ref) (*unstructured.Unstructured, error)) (cases.Outcome, error) {
	ref, err := a.Locate(ctx, c)
	if meta.IsNoMatchError(err) {
		return cases.Outcome{Verdict: cases.Other, Message: err.Error()}, nil
	} else if err != nil {
		return cases.Outcome{}, err
	}
	var warnings []string
	stored, err := request(kube.CollectWarnings(ctx, &warnings), ref)
	if err == nil {
		stored.SetManagedFields(nil)
		return cases.Outcome{Verdict: cases.Accepted, Warnings: warnings, Object: stored.Object}, nil
	}
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) {
		outcome := cases.Classify(refusal.ErrStatus.Message)
		outcome.Warnings = warnings
		// A 5xx or 429 is the API server's own trouble, except the internal error that it makes of a
		// mutating webhook's bad patch.
		// Its own admission plugins also answer some odd values with a 500, such as an empty runtimeClassName.
		isOdd := c.Generated && refusal.ErrStatus.Code == http.StatusInternalServerError
		if outcome.Verdict != cases.Other || refusal.ErrStatus.Code < http.StatusTooManyRequests || outcome.Broke() || isOdd {
			return outcome, nil
		}
	}
	return cases.Outcome{}, fmt.Errorf("send %s: %w", c, err)
}
