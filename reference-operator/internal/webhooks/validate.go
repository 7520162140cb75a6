package webhooks

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hookproof/hookproof/reference-operator/internal/validation"
)

// Validate returns the handler of both validating webhooks.
func Validate(validator validation.Validator) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		if isBeingDeletedUnchanged(request) {
			return admission.Allowed("")
		}
		result, err := validator.Judge(ctx, request.Kind.Kind, request.Object.Raw, request.OldObject.Raw)
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		response := admission.Allowed("")
		if len(result.Errors) > 0 {
			response = admission.Denied(result.Errors.ToAggregate().Error())
		}
		return response.WithWarnings(result.Warnings...)
	}
}

// isBeingDeletedUnchanged lets an invalid object shed its finalizers. It does not use the Go types,
// since a stored object may not even fit them.
func isBeingDeletedUnchanged(request admission.Request) bool {
	var current, old struct {
		Metadata struct{ DeletionTimestamp string }
		Spec     any
	}
	if json.Unmarshal(request.Object.Raw, &current) != nil || json.Unmarshal(request.OldObject.Raw, &old) != nil {
		return false
	}
	return old.Metadata.DeletionTimestamp != "" && reflect.DeepEqual(current.Spec, old.Spec)
}
