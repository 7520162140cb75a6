package validation

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
)

func (v Validator) service(ctx context.Context, service, old *v1alpha1.NIMService) Result {
	spec, path := &service.Spec, field.NewPath("nimservice", "spec")
	var errs field.ErrorList
	if spec.Image.Repository == "" {
		errs = append(errs, field.Required(path.Child("image", "repository"), ""))
	}
	if spec.Image.Tag == "" {
		errs = append(errs, field.Required(path.Child("image", "tag"), ""))
	}
	errs = append(errs, serviceStorageErrors(spec.Storage, path.Child("storage"))...)
	errs = append(errs, exposeErrors(spec.Expose, path.Child("expose"))...)
	// Not semantic equality: an empty map in the monitor counts as content.
	if on(spec.Metrics.Enabled) && reflect.ValueOf(spec.Metrics.ServiceMonitor).IsZero() {
		errs = append(errs, field.Required(path.Child("metrics", "serviceMonitor"), "needed while metrics are enabled"))
	}
	if on(spec.Scale.Enabled) && spec.Scale.HPA == nil {
		errs = append(errs, field.Required(path.Child("scale", "hpa"), "needed while scaling is enabled"))
	}
	if spec.Resources != nil && spec.Resources.Claims != nil {
		errs = append(errs, field.Forbidden(path.Child("resources", "claims"), "use draResources"))
	}
	errs = append(errs, v.draErrors(spec, path.Child("draResources"))...)
	if spec.InferencePlatform == "kserve" {
		errs = append(errs, v.kserveErrors(ctx, service, path)...)
	}
	if old != nil {
		errs = append(errs, serviceUpdateErrors(spec, &old.Spec)...)
	}
	return Result{Errors: errs, Warnings: serviceWarnings(spec)}
}

func exposeErrors(expose v1alpha1.Expose, path *field.Path) (errs field.ErrorList) {
	if routed(expose) && expose.Router.HostDomainName == "" {
		errs = append(errs, field.Required(path.Child("router", "hostDomainName"), "needed with an ingress or a gateway"))
	}
	if gateway := expose.Router.Gateway; gateway != nil && gateway.GRPCRoutesEnabled && expose.Service.GRPCPort == nil {
		errs = append(errs, field.Required(path.Child("service", "grpcPort"), "needed for gRPC routes"))
	}
	return errs
}

func routed(expose v1alpha1.Expose) bool {
	return expose.Router.Ingress != nil || expose.Router.Gateway != nil
}

func serviceWarnings(spec *v1alpha1.NIMServiceSpec) (warnings []string) {
	if spec.AuthSecret == "" {
		warnings = append(warnings, "nimservice.spec.authSecret is not set: a model that needs a key cannot be downloaded")
	}
	if on(spec.Expose.Ingress.Enabled) {
		warnings = append(warnings, "spec.expose.ingress is deprecated: use spec.expose.router")
	}
	if spec.Expose.Service.Type == corev1.ServiceTypeLoadBalancer && routed(spec.Expose) {
		warnings = append(warnings, "spec.expose.service.type is LoadBalancer: clients can bypass the router")
	}
	return warnings
}

func serviceUpdateErrors(spec, old *v1alpha1.NIMServiceSpec) (errs field.ErrorList) {
	path := field.NewPath("spec")
	if !equality.Semantic.DeepEqual(spec.MultiNode, old.MultiNode) {
		errs = append(errs, field.Forbidden(path.Child("multiNode"), "cannot be added, removed or changed"))
	}
	if on(old.Storage.PVC.Create) && !equality.Semantic.DeepEqual(spec.Storage.PVC, old.Storage.PVC) {
		errs = append(errs, field.Forbidden(path.Child("storage", "pvc"), "cannot be changed once the operator is asked to create it"))
	}
	// CEL has this rule too, but does not run when an update drops the whole spec.
	if len(old.DRAResources) > 0 && !equality.Semantic.DeepEqual(spec.DRAResources, old.DRAResources) {
		errs = append(errs, field.Forbidden(path.Child("draResources"), "cannot be removed or changed"))
	}
	return errs
}
