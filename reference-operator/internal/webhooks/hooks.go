// Package webhooks holds the operator's admission webhooks: what they are called for, and their handlers.
package webhooks

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
	"github.com/hookproof/hookproof/reference-operator/internal/webhookcert"
)

// Hooks is the one source of the webhook rules. The operator registers them, and `make generate`
// writes them into the kustomization and the bundle.
var Hooks = []webhookcert.Hook{
	{
		Name: "default.nimservice.apps.nvidia.com", Path: "/mutate-nimservice", Mutating: true,
		Rule: rule("nimservices", admissionv1.Create),
	},
	{
		Name: "validate.nimservice.apps.nvidia.com", Path: "/validate-nimservice",
		Rule: rule("nimservices", admissionv1.Create, admissionv1.Update),
	},
	{
		Name: "validate.nimcache.apps.nvidia.com", Path: "/validate-nimcache",
		Rule: rule("nimcaches", admissionv1.Create, admissionv1.Update),
	},
}

func rule(resource string, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: operations,
		Rule: admissionv1.Rule{
			APIGroups:   []string{v1alpha1.GroupVersion.Group},
			APIVersions: []string{v1alpha1.GroupVersion.Version},
			Resources:   []string{resource},
		},
	}
}
