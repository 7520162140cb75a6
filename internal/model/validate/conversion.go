package validate

import (
	"context"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Conversion judges a CRD's spec.conversion. It leaves out the schemas, which can run to a megabyte.
func Conversion(crd *unstructured.Unstructured) Verdict {
	conversion := objects.At(crd.Object, "spec", "conversion")
	if conversion == nil {
		return Verdict{}
	}
	spec := map[string]any{"conversion": conversion, "preserveUnknownFields": objects.At(crd.Object, "spec", "preserveUnknownFields")}
	var typed apiextensionsv1.CustomResourceDefinition
	return judged(map[string]any{"spec": spec}, &typed, func() field.ErrorList { return ConversionOf(typed.Spec) })
}

// ConversionOf is Conversion for a spec that has been decoded.
func ConversionOf(spec apiextensionsv1.CustomResourceDefinitionSpec) field.ErrorList {
	crd := &apiextensionsv1.CustomResourceDefinition{Spec: *spec.DeepCopy()}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	all := validation.ValidateCustomResourceDefinition(context.Background(), &internal)
	errs := lists.Where(all, func(err *field.Error) bool { return strings.HasPrefix(err.Field, "spec.conversion") })
	for _, err := range errs {
		err.Field = asWritten.Replace(err.Field)
	}
	return errs
}

// asWritten gives the paths of v1, in place of those of the server's internal type.
var asWritten = strings.NewReplacer(".webhookClientConfig", ".webhook.clientConfig", ".conversionReviewVersions", ".webhook.conversionReviewVersions")
