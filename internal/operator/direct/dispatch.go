package direct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	webhookrequest "k8s.io/apiserver/pkg/admission/plugin/webhook/request"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// mutate calls each mutator in turn. Those that ask for it are called once more if a later one has changed the object.
func (r *dryRun) mutate(ctx context.Context) error {
	// The object stays in the version of the last call until another is needed.
	current := r.object
	var waiting, due []*hook
	for _, isSecondRound := range []bool{false, true} {
		for _, h := range r.view.mutators {
			if isSecondRound && !slices.Contains(due, h) {
				continue
			}
			c, err := r.callFor(ctx, h, current)
			if err != nil {
				return err
			}
			if c == nil {
				continue
			}
			patched, err := r.patchBy(ctx, c)
			if err != nil {
				return err
			}
			if patched != nil {
				current, due, waiting = patched, append(due, waiting...), nil
			}
			if h.Reinvoked {
				waiting = append(waiting, h)
			}
		}
	}
	var err error
	r.object, err = r.convert(ctx, current, r.version.Version)
	return asInternal(err)
}

// patchBy returns the object after a mutator's patch, or nil if there is none.
func (r *dryRun) patchBy(ctx context.Context, c *call) (*unstructured.Unstructured, error) {
	response, err := r.send(ctx, c)
	if response == nil || len(response.Patch) == 0 {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(response.Patch)
	switch {
	case err != nil:
		return nil, r.failed(c.hook, fmt.Errorf("received undecodable patch in webhook response: %w", err))
	case len(patch) == 0:
		return nil, nil
	case c.object == nil:
		return nil, asInternal(fmt.Errorf("admission webhook %q attempted to modify the object, which is not supported for this operation", c.Name))
	case response.PatchType != admissionv1.PatchTypeJSONPatch:
		return nil, r.failed(c.hook, fmt.Errorf("unsupported patch type %q", response.PatchType))
	}
	body, err := patch.Apply(c.request.Object.Raw)
	if err != nil {
		return nil, asInternal(err)
	}
	patched := &unstructured.Unstructured{}
	if err := json.Unmarshal(body, &patched.Object); err != nil {
		return nil, asInternal(err)
	}
	if patched.GroupVersionKind() != c.object.GroupVersionKind() {
		return nil, fmt.Errorf("%w: %s changes an object's kind or version", ErrNoLine, c.hook)
	}
	if err := r.kind.strategies[c.request.Kind.Version].afterPatch(patched); err != nil {
		return nil, asInternal(err)
	}
	if equality.Semantic.DeepEqual(patched.Object, c.object.Object) {
		return nil, nil
	}
	if !slices.Contains(r.changedBy, c.Name) && len(generate.Effects(c.object.Object, patched.Object)) > 0 {
		r.changedBy = append(r.changedBy, c.Name)
	}
	return patched, nil
}

// validate calls every validator. The API server returns whichever error comes first; here a broken handler goes before a denial.
func (r *dryRun) validate(ctx context.Context) (denial error) {
	for _, h := range r.view.validators {
		c, err := r.callFor(ctx, h, r.object)
		if c != nil {
			_, err = r.send(ctx, c)
		}
		if err != nil && cases.Classify(err.Error()).Verdict != cases.Denied {
			return err
		}
		if err != nil {
			r.deniedBy = append(r.deniedBy, h.Name)
		}
		denial = cmp.Or(denial, err)
	}
	return denial
}

// call is a review that is due, with the object in the version that the entry takes.
type call struct {
	*hook
	object  *unstructured.Unstructured
	request *admissionv1.AdmissionRequest
}

// callFor returns nil if the entry does not select the request.
func (r *dryRun) callFor(ctx context.Context, h *hook, object *unstructured.Unstructured) (*call, error) {
	either := cmp.Or(object, r.old)
	selected := webhooks.Request{Operation: r.sent.Operation(), Resource: r.resource, Namespace: r.namespace, NamespaceLabels: r.namespaceLabels, Labels: either.GetLabels()}
	if r.old != nil {
		selected.OldLabels = r.old.GetLabels()
	}
	version, err := h.versionFor(selected, r.kind)
	if version == "" {
		return nil, err
	}
	object, err = r.convert(ctx, object, version)
	if err != nil {
		return nil, asInternal(err)
	}
	old, err := r.convert(ctx, r.old, version)
	if err != nil {
		return nil, asInternal(err)
	}
	invocation := &generic.WebhookInvocation{Kind: r.version.GroupKind().WithVersion(version), Resource: r.resource.GroupResource().WithVersion(version)}
	attributes := &admission.VersionedAttributes{
		Attributes:    admission.NewAttributesRecord(nil, nil, r.version, r.namespace, either.GetName(), r.resource, "", admission.Operation(selected.Operation), r.options(), true, r.view.user),
		VersionedKind: invocation.Kind, VersionedObject: orNone(object), VersionedOldObject: orNone(old),
	}
	if isMet, err := h.meetsConditions(ctx, attributes); !isMet {
		return nil, err
	}
	if !h.takesDryRuns() {
		return nil, webhookerrors.NewDryRunUnsupportedErr(h.Name)
	}
	c := &call{h, object, webhookrequest.CreateV1AdmissionReview("", attributes, invocation).Request}
	if object != nil {
		c.request.Object.Raw, err = json.Marshal(object.Object)
	}
	if err != nil {
		return nil, noLine(err)
	}
	return c, nil
}

// orNone keeps a nil pointer out of the interface.
func orNone(object *unstructured.Unstructured) runtime.Object {
	if object == nil {
		return nil
	}
	return object
}

func (r *dryRun) options() runtime.Object {
	dryRun := []string{metav1.DryRunAll}
	named := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: kind}
	}
	switch {
	case r.sent.Deletes:
		return &metav1.DeleteOptions{TypeMeta: named("DeleteOptions"), DryRun: dryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	case r.old != nil:
		return &metav1.UpdateOptions{TypeMeta: named("UpdateOptions"), DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}
	}
	return &metav1.CreateOptions{TypeMeta: named("CreateOptions"), DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}
}

// send returns the response if it allows the request. It returns nothing at all for a failure that is ignored.
func (r *dryRun) send(ctx context.Context, c *call) (*webhookrequest.AdmissionResponse, error) {
	route, err := r.admitter.routes.to(ctx, c.Entry)
	if err != nil {
		return nil, r.failed(c.hook, fmt.Errorf("failed to call webhook: %w", err))
	}
	response, err := route.Review(ctx, c.Entry, route.port, c.request)
	if err != nil {
		r.admitter.noteFailure(err)
		return nil, r.failed(c.hook, err)
	}
	r.warnings = lists.With(r.warnings, slices.DeleteFunc(response.Warnings, func(warning string) bool { return warning == "" })...)
	if !response.Allowed {
		return nil, webhookerrors.ToStatusErr(c.Name, response.Result)
	}
	return response, nil
}

// failed applies the entry's failurePolicy to a failed call.
func (r *dryRun) failed(h *hook, reason error) error {
	err := asInternal(fmt.Errorf("failed calling webhook %q: %w", h.Name, reason))
	switch {
	case errors.Is(reason, ErrNoLine):
		return fmt.Errorf("%s: %w", h, reason)
	case !h.FailsOpen():
		return err
	case r.unmasks:
		return hiddenFailure{err}
	}
	return nil
}

func asInternal(err error) error {
	if err == nil || errors.Is(err, ErrNoLine) {
		return err
	}
	return apierrors.NewInternalError(err)
}
