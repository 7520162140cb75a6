package validation

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

func (v Validator) kserveErrors(ctx context.Context, service *v1alpha1.NIMService, path *field.Path) (errs field.ErrorList) {
	spec := &service.Spec
	mode, err := v.KServeMode(ctx, service)
	if err != nil {
		errs = append(errs, field.InternalError(path, err))
	}
	if mode == "Knative" || mode == "Serverless" {
		for _, feature := range []struct {
			used bool
			path *field.Path
		}{
			{on(spec.Scale.Enabled), path.Child("scale", "enabled")},
			{on(spec.Expose.Ingress.Enabled), path.Child("expose", "ingress", "enabled")},
			{spec.Expose.Router.Ingress != nil, path.Child("router", "ingress")},
			{spec.Expose.Router.Gateway != nil, path.Child("router", "gateway")},
			{on(spec.Metrics.Enabled), path.Child("metrics", "enabled")},
		} {
			if feature.used {
				errs = append(errs, field.Forbidden(feature.path, "Knative provides this in KServe's "+mode+" mode"))
			}
		}
	}
	if spec.MultiNode != nil {
		errs = append(errs, field.Forbidden(path.Child("multiNode"), "not available on KServe"))
	}
	return errs
}
