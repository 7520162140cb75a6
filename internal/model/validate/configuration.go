package validate

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

var entriesPath = field.NewPath("webhooks")

// Configuration judges a validating or a mutating configuration of the version v1.
// kubernetes is a minor version, such as 1.34. With none, an expression may use all that any version has.
func Configuration(object *unstructured.Unstructured, kubernetes string) Verdict {
	if object.GetKind() == "ValidatingWebhookConfiguration" {
		var validating admissionv1.ValidatingWebhookConfiguration
		return judged(object.Object, &validating, func() field.ErrorList { return configuration(&validating, kubernetes) })
	}
	var mutating admissionv1.MutatingWebhookConfiguration
	return judged(object.Object, &mutating, func() field.ErrorList {
		common, _ := objects.As[admissionv1.ValidatingWebhookConfiguration](object) // its fields are among those that were just decoded
		errs := configuration(common, kubernetes)
		for i, entry := range mutating.Webhooks {
			at := entriesPath.Index(i).Child("reinvocationPolicy")
			errs = append(errs, oneOf(at, entry.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy, admissionv1.IfNeededReinvocationPolicy)...)
		}
		return errs
	})
}

func configuration(c *admissionv1.ValidatingWebhookConfiguration, kubernetes string) field.ErrorList {
	errs := metadata(c.ObjectMeta)
	for i, e := range c.Webhooks {
		errs = append(errs, entry(entriesPath.Index(i), e, kubernetes)...)
	}
	names := lists.Map(c.Webhooks, func(e admissionv1.ValidatingWebhook) string { return e.Name })
	return append(errs, distinct(names, func(i int) *field.Path { return entriesPath.Index(i).Child("name") })...)
}

// metadata leaves out what the server fills in or clears, such as a namespace.
func metadata(written metav1.ObjectMeta) field.ErrorList {
	kept := &metav1.ObjectMeta{Name: written.Name, Labels: written.Labels, Annotations: written.Annotations}
	if kept.Name == "" && written.GenerateName != "" {
		kept.Name = written.GenerateName + "x"
	}
	return apivalidation.ValidateObjectMeta(kept, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

func entry(at *field.Path, e admissionv1.ValidatingWebhook, kubernetes string) field.ErrorList {
	var strictly metavalidation.LabelSelectorValidationOptions
	sideEffects := ptr.Deref(e.SideEffects, "") // it has no default
	errs := slices.Concat(
		validation.IsFullyQualifiedName(at.Child("name"), e.Name),
		clientConfig(at.Child("clientConfig"), e.ClientConfig),
		reviewVersions(at.Child("admissionReviewVersions"), e.AdmissionReviewVersions),
		oneOf(at.Child("sideEffects"), &sideEffects, admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun),
		oneOf(at.Child("failurePolicy"), e.FailurePolicy, admissionv1.Fail, admissionv1.Ignore),
		oneOf(at.Child("matchPolicy"), e.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact),
		metavalidation.ValidateLabelSelector(e.NamespaceSelector, strictly, at.Child("namespaceSelector")),
		metavalidation.ValidateLabelSelector(e.ObjectSelector, strictly, at.Child("objectSelector")),
		conditions(at.Child("matchConditions"), e.MatchConditions, kubernetes),
	)
	if seconds := ptr.Deref(e.TimeoutSeconds, 10); seconds < 1 || seconds > 30 {
		errs = append(errs, field.Invalid(at.Child("timeoutSeconds"), seconds, "must be from 1 to 30"))
	}
	for i, r := range e.Rules {
		errs = append(errs, rule(at.Child("rules").Index(i), r)...)
	}
	return errs
}

func clientConfig(at *field.Path, config admissionv1.WebhookClientConfig) field.ErrorList {
	service := config.Service
	switch {
	case (service == nil) == (config.URL == nil):
		return field.ErrorList{field.Required(at, "either a service or a url")}
	case service == nil:
		return webhook.ValidateWebhookURL(at.Child("url"), *config.URL, true)
	}
	return webhook.ValidateWebhookService(at.Child("service"), service.Namespace, service.Name, service.Path, ptr.Deref(service.Port, 443))
}

func reviewVersions(at *field.Path, versions []string) field.ErrorList {
	errs := distinct(versions, at.Index)
	for i, version := range versions {
		errs = append(errs, invalidFor(at.Index(i), version, validation.IsDNS1035Label(version))...)
	}
	if !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		errs = append(errs, field.Required(at, "v1 or v1beta1 must be among them"))
	}
	return errs
}
