package static

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/validate"
	"github.com/hookproof/hookproof/pkg/assert"
)

const installs = "installs"

// accepted finds the webhook configurations and the conversions that the API server refuses.
func (j *judge) accepted() {
	for _, holder := range objects.OfKind(j.Objects, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
		if version := holder.GetAPIVersion(); version != admissionv1.SchemeGroupVersion.String() {
			err := assert.Wanted("the apiVersion "+admissionv1.SchemeGroupVersion.String(), "%s, which Kubernetes does not serve", version)
			j.fault(installs, holder, err, "Write the configuration in the version v1.")
			continue
		}
		j.refused(holder, validate.Configuration(holder, j.Kubernetes))
	}
	for _, definition := range j.Definitions {
		j.refused(definition.Object, validate.Conversion(definition.Object))
	}
}

func (j *judge) refused(holder *unstructured.Unstructured, verdict validate.Verdict) {
	for _, invalid := range verdict.Invalid {
		err := assert.Wanted("an entry that the API server accepts", "%s", describeInvalid(invalid))
		if j.Written(holder) != holder {
			err = fmt.Errorf("webhook %s: %w", holder.GetName(), err)
		}
		j.fault(installs, holder, err, "Correct the field; the API server refuses it as it is.")
	}
	if verdict.Undecoded == nil {
		return
	}
	const advice = "Correct the field's spelling, indentation or type, or remove the field."
	err := assert.Wanted("only the fields that the API server knows", "%v", verdict.Undecoded)
	unknown, areUnknown := runtime.AsStrictDecodingError(verdict.Undecoded)
	if areUnknown {
		err = assert.Wanted("only the fields that the API server knows", "%s", strings.Join(lists.Map(unknown.Errors(), error.Error), ", "))
	}
	if areUnknown && j.dropsUnknownFields() {
		j.risk(installs, holder, fmt.Errorf("%w; this installer drops such a field, and a server-side apply fails", err), advice)
	} else {
		j.fault(installs, holder, err, advice)
	}
}

func (j *judge) dropsUnknownFields() bool {
	return j.Applier == OLM || j.Applier == Helm && j.Scenario != nil && j.Scenario.Install.Helm != nil && j.Scenario.Install.Helm.HelmVersion == 3
}

// describeInvalid gives the API server's own words on one line. It quotes no part of a URL, which may hold a token.
func describeInvalid(invalid *field.Error) string {
	detail, _, _ := strings.Cut(invalid.Detail, "\n")
	if strings.HasSuffix(invalid.Field, ".url") {
		detail, _, _ = strings.Cut(detail, ": parse ")
		return invalid.Field + ": " + detail
	}
	shortened := *invalid
	shortened.Detail = detail
	return shortened.Error()
}
