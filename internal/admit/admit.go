// Package admit sends objects through admission.
package admit

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

// DefaultNamespace is an ordinary namespace, not the operator's.
const DefaultNamespace = "hookproof-cases"

var dryRun = []string{metav1.DryRunAll}

// Admitter sends objects through admission, unstructured and with strict field validation. Its
// errors mean that no answer came; a refusal is an Outcome.
type Admitter struct {
	Kube *kube.Client
	// Namespace is where every namespaced object is sent.
	Namespace string
}

// Locate returns where the object is sent.
func (a Admitter) Locate(ctx context.Context, object *unstructured.Unstructured) (objects.Ref, error) {
	ref, err := a.Kube.Locate(ctx, object, a.Namespace)
	if ref.Namespace != "" {
		ref.Namespace = a.Namespace
	}
	return ref, err
}

// Try creates the object as a dry run.
func (a Admitter) Try(ctx context.Context, object *unstructured.Unstructured) (cases.Outcome, error) {
	outcome, err := a.create(ctx, object, dryRun)
	// Storage is asked last, so such an object has passed admission.
	if AlreadyExists(outcome, object) {
		outcome.Verdict = cases.Accepted
	}
	return outcome, err
}

// AlreadyExists reports whether a creation failed only because an object of that name is there.
func AlreadyExists(outcome cases.Outcome, object *unstructured.Unstructured) bool {
	return outcome.Verdict == cases.Other && strings.HasSuffix(outcome.Message, strconv.Quote(object.GetName())+" already exists")
}

// Store creates the object for real.
func (a Admitter) Store(ctx context.Context, object *unstructured.Unstructured) (cases.Outcome, error) {
	return a.create(ctx, object, nil)
}

func (a Admitter) create(ctx context.Context, object *unstructured.Unstructured, dryRun []string) (cases.Outcome, error) {
	return a.send(ctx, object, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		placed := object.DeepCopy()
		placed.SetNamespace(ref.Namespace)
		return a.Kube.At(ref).Create(ctx, placed, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	})
}

// TryUpdate sends the difference between a stored base and changed as a dry run. A patch, unlike
// an update, keeps what the operator has added to the base meanwhile.
func (a Admitter) TryUpdate(ctx context.Context, base, changed *unstructured.Unstructured) (cases.Outcome, error) {
	changed = changed.DeepCopy()
	changed.SetName(base.GetName())
	changed.SetNamespace(base.GetNamespace())
	from, fromErr := base.MarshalJSON()
	to, toErr := changed.MarshalJSON()
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return cases.Outcome{}, err
	}
	return a.patch(ctx, changed, patch, dryRun)
}

// Patch sends a merge patch for real.
func (a Admitter) Patch(ctx context.Context, object *unstructured.Unstructured, patch []byte) (cases.Outcome, error) {
	return a.patch(ctx, object, patch, nil)
}

func (a Admitter) patch(ctx context.Context, object *unstructured.Unstructured, patch []byte, dryRun []string) (cases.Outcome, error) {
	return a.send(ctx, object, func(ctx context.Context, ref objects.Ref) (*unstructured.Unstructured, error) {
		return a.Kube.At(ref).Patch(ctx, ref.Name, types.MergePatchType, patch,
			metav1.PatchOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	})
}

func (a Admitter) send(ctx context.Context, object *unstructured.Unstructured,
	request func(context.Context, objects.Ref) (*unstructured.Unstructured, error),
) (cases.Outcome, error) {
	ref, err := a.Locate(ctx, object)
	if meta.IsNoMatchError(err) {
		return cases.Outcome{Verdict: cases.Other, Message: err.Error()}, nil
	} else if err != nil {
		return cases.Outcome{}, err
	}
	var warnings []string
	stored, err := request(kube.CollectWarnings(ctx, &warnings), ref)
	if err == nil {
		return cases.Outcome{Verdict: cases.Accepted, Warnings: warnings, Object: stored.Object}, nil
	}
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) {
		outcome := cases.Classify(refusal.ErrStatus.Message)
		outcome.Warnings = warnings
		// A 5xx or 429 is the API server's own trouble, except the internal error that it makes of a
		// mutating webhook's bad patch.
		if outcome.Verdict != cases.Other || refusal.ErrStatus.Code < 429 || strings.HasPrefix(outcome.Message, "Internal error occurred:") {
			return outcome, nil
		}
	}
	return cases.Outcome{}, fmt.Errorf("send %s %s: %w", object.GetKind(), object.GetName(), err)
}
