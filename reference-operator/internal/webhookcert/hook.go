package webhookcert

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Hook is one admission webhook. It has no side effects.
type Hook struct {
	Name     string
	Path     string
	Mutating bool
	Rule     admissionv1.RuleWithOperations
	// The selectors narrow it. One on Kubernetes' own kinds also leaves out what the cluster and the operator need to start.
	NamespaceSelector, ObjectSelector metav1.LabelSelector
	// FailsOpen lets a request go on unchecked while the operator is down.
	FailsOpen bool
}

// isOnBuiltInKinds also holds for a rule on all groups.
func (h Hook) isOnBuiltInKinds() bool {
	return slices.ContainsFunc(h.Rule.APIGroups, func(group string) bool {
		return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	})
}

// notTheCluster is for the kinds that have no namespace, such as nodes. Controllers that act for users are still checked.
var notTheCluster = admissionv1.MatchCondition{
	Name: "not-the-cluster",
	Expression: `!request.userInfo.username.startsWith('system:node:') && !(request.userInfo.username in ['system:apiserver', ` +
		`'system:kube-controller-manager', 'system:kube-scheduler', 'system:serviceaccount:kube-system:node-controller'])`,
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
	entry := admissionv1.ValidatingWebhook{
		Name: h.Name,
		ClientConfig: admissionv1.WebhookClientConfig{
			Service: &admissionv1.ServiceReference{Namespace: namespace, Name: service, Path: new(h.Path)},
		},
		Rules: []admissionv1.RuleWithOperations{h.Rule},
		// Spelt out, so that an apply also undoes an edit that narrows them.
		NamespaceSelector:       h.NamespaceSelector.DeepCopy(),
		ObjectSelector:          h.ObjectSelector.DeepCopy(),
		FailurePolicy:           new(admissionv1.Fail),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
	if h.FailsOpen {
		entry.FailurePolicy = new(admissionv1.Ignore)
	}
	if h.isOnBuiltInKinds() {
		entry.MatchConditions = []admissionv1.MatchCondition{notTheCluster}
		entry.NamespaceSelector.MatchExpressions = append(entry.NamespaceSelector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{metav1.NamespaceSystem, corev1.NamespaceNodeLease, namespace},
		})
	}
	return entry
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
		configuration.SetAnnotations(c.injection())
	}
	return configurations, nil
}

// injection returns the annotations that ask the source's own injector for the caBundle, if it has one.
func (c *Config) injection() map[string]string {
	switch c.Source {
	case CertManager:
		return map[string]string{"cert-manager.io/inject-ca-from": c.Namespace + "/" + c.Secret}
	case ServiceCA:
		return map[string]string{"service.beta.openshift.io/inject-cabundle": "true"}
	}
	return nil
}

func (c *Config) emptyConfiguration(kind string) *unstructured.Unstructured {
	configuration := &unstructured.Unstructured{}
	configuration.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	configuration.SetName(c.Configuration)
	return configuration
}
