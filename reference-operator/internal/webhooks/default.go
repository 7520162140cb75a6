package webhooks

import (
	"context"
	"encoding/json"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Default spells out a NIMService's pull policy as Kubernetes would choose it for a pod, which a
// schema default cannot do, since it depends on the tag.
//
// It runs before the schema is checked. So it never denies, and patches one field instead of
// writing the decoded object back: either would change verdicts.
func Default(_ context.Context, request admission.Request) admission.Response {
	var service struct {
		Spec struct{ Image map[string]any }
	}
	if json.Unmarshal(request.Object.Raw, &service) != nil || service.Spec.Image == nil {
		return admission.Allowed("")
	}
	if _, set := service.Spec.Image["pullPolicy"]; set {
		return admission.Allowed("")
	}
	policy := "IfNotPresent"
	if service.Spec.Image["tag"] == "latest" {
		policy = "Always"
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/image/pullPolicy", policy))
}
