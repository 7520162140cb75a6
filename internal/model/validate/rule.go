package validate

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func rule(at *field.Path, r admissionv1.RuleWithOperations) field.ErrorList {
	errs := slices.Concat(
		someOrAll(at.Child("operations"), r.Operations),
		someOrAll(at.Child("apiGroups"), r.APIGroups),
		someOrAll(at.Child("apiVersions"), r.APIVersions),
		noneBlank(at.Child("apiVersions"), r.APIVersions),
		noneBlank(at.Child("resources"), r.Resources),
		resources(at.Child("resources"), r.Resources),
		oneOf(at.Child("scope"), r.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope),
	)
	for i, operation := range r.Operations {
		errs = append(errs, oneOf(at.Child("operations").Index(i), &operation,
			admissionv1.OperationAll, admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect)...)
	}
	return errs
}

func someOrAll[T ~string](at *field.Path, list []T) field.ErrorList {
	switch {
	case len(list) == 0:
		return field.ErrorList{field.Required(at, "")}
	case len(list) > 1 && slices.Contains(list, "*"):
		return field.ErrorList{field.Invalid(at, list, "* must stand alone")}
	}
	return nil
}

func noneBlank(at *field.Path, list []string) field.ErrorList {
	if index := slices.Index(list, ""); index >= 0 {
		return field.ErrorList{field.Required(at.Index(index), "")}
	}
	return nil
}

// resources refuses an item that a wildcard covers already. The server sees that only in some orders:
// it refuses ["*", pods] and [pods/*, pods/log], and accepts both lists reversed.
func resources(at *field.Path, list []string) (errs field.ErrorList) {
	switch {
	case len(list) == 0:
		return field.ErrorList{field.Required(at, "")}
	case len(list) > 1 && slices.Contains(list, "*/*"):
		return field.ErrorList{field.Invalid(at, list, "*/* must stand alone")}
	}
	earlier := map[string]bool{}
	lastPlain := ""
	for i, item := range list {
		resource, subresource, isSubresource := strings.Cut(item, "/")
		if !isSubresource {
			lastPlain = item
		} else if earlier[resource+"/*"] || earlier["*/"+subresource] {
			errs = append(errs, field.Invalid(at.Index(i), item, "an earlier item with * covers it already"))
		}
		earlier[item] = true
	}
	if earlier["*"] && lastPlain != "*" {
		errs = append(errs, field.Invalid(at, list, "beside *, only subresources may be named"))
	}
	return errs
}
