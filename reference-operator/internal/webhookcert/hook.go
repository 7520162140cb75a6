package webhookcert

import (
	"cmp"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Hook is one admission webhook. It fails closed and has no side effects.
type Hook struct {
	Name     string
	Path     string
	Mutating bool
	Rule     admissionv1.RuleWithOperations
}

// Kind is the kind of configuration that lists the hook.
func (h Hook) Kind() string {
	if h.Mutating {
		return "MutatingWebhookConfiguration"
	}
	return "ValidatingWebhookConfiguration"
}

// Entry is the hook as a configuration lists it, without a caBundle. A mutating entry has the same fields.
func (h Hook) Entry(namespace, service string) admissionv1.ValidatingWebhook {
	// An apply takes the rules as one value. Without their default they would differ from the stored
	// ones every time, and two field managers would take them from each other without end.
	h.Rule.Scope = cmp.Or(h.Rule.Scope, new(admissionv1.AllScopes))
	return admissionv1.ValidatingWebhook{
		Name: h.Name,
		ClientConfig: admissionv1.WebhookClientConfig{
			Service: &admissionv1.ServiceReference{Namespace: namespace, Name: service, Path: new(h.Path)},
		},
		Rules: []admissionv1.RuleWithOperations{h.Rule},
		// Spelt out, so that an apply also undoes an edit that narrows them.
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		FailurePolicy:           new(admissionv1.Fail),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
}

// Configurations returns one configuration for each kind that has hooks, without caBundles.
func (c *Config) Configurations() ([]*unstructured.Unstructured, error) {
	var configurations []*unstructured.Unstructured
	byKind := map[string]*unstructured.Unstructured{}
	for _, hook := range c.Hooks {
		if byKind[hook.Kind()] == nil {
			byKind[hook.Kind()] = c.emptyConfiguration(hook.Kind())
			configurations = append(configurations, byKind[hook.Kind()])
		}
		entry, err := runtime.DefaultUnstructuredConverter.ToUnstructured(new(hook.Entry(c.Namespace, c.Service)))
		if err != nil {
			return nil, err
		}
		entries, _ := byKind[hook.Kind()].Object["webhooks"].([]any)
		byKind[hook.Kind()].Object["webhooks"] = append(entries, entry)
	}
	for _, configuration := range configurations {
		switch c.Source {
		case CertManager:
			configuration.SetAnnotations(map[string]string{"cert-manager.io/inject-ca-from": c.Namespace + "/" + c.Secret})
		case ServiceCA:
			configuration.SetAnnotations(map[string]string{"service.beta.openshift.io/inject-cabundle": "true"})
		}
	}
	return configurations, nil
}

func (c *Config) emptyConfiguration(kind string) *unstructured.Unstructured {
	configuration := &unstructured.Unstructured{}
	configuration.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	configuration.SetName(c.Configuration)
	return configuration
}
