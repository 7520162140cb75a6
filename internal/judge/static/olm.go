package static

import (
	"fmt"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/hookproof/hookproof/internal/model/validate"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// bundleKinds are those that OLM's catalog operator can install. Any other kind fails the InstallPlan.
// operator-registry's list is not the same: it also lets a PodMonitor through.
var bundleKinds = strings.Fields(`
	ClusterServiceVersion CustomResourceDefinition Subscription
	ClusterRole ClusterRoleBinding Role RoleBinding ServiceAccount
	ConfigMap Secret Service NetworkPolicy PodDisruptionBudget PriorityClass
	PrometheusRule ServiceMonitor VerticalPodAutoscaler
	ConsoleCLIDownload ConsoleLink ConsolePlugin ConsoleQuickStart ConsoleYAMLSample`)

// acceptedByOLM finds the objects and the webhook definitions that OLM refuses.
func (j *judge) acceptedByOLM() {
	for _, object := range j.Objects {
		isShipped := j.Written(object) == object
		if j.Applier == OLM && isShipped && !slices.Contains(bundleKinds, object.GetKind()) {
			j.fault(installs, object, assert.Wanted("only the kinds that OLM installs from a bundle", "the kind %s", object.GetKind()),
				"Take the object out of the bundle. Deployments and webhooks go into the CSV, and OLM makes their certificates.")
		}
	}
	for _, bundle := range j.Bundles {
		named := map[string]bool{}
		for _, definition := range bundle.Spec.WebhookDefinitions {
			problems := []error{olmTakesRules(definition.Rules)}
			if named[definition.GenerateName] {
				problems = append(problems, assert.Wanted("a generateName of its own for each webhook", "this one twice"))
			}
			named[definition.GenerateName] = true
			if definition.Type == operatorsv1alpha1.ConversionWebhook {
				problems = append(problems, olmTakesConverter(bundle, definition), j.serverTakesConverter(definition))
			}
			for _, err := range problems {
				if err != nil {
					j.fault(installs, bundle.Object, fmt.Errorf("webhook %s: %w", definition.GenerateName, err), "Correct the CSV; OLM cannot install it as it is.")
				}
			}
		}
	}
}

func olmTakesRules(rules []admissionv1.RuleWithOperations) error {
	// OLM looks for these kinds among the resources, and not for their plurals.
	isGuarded := func(resource string) bool {
		return slices.Contains([]string{"*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}, resource)
	}
	for _, rule := range rules {
		if slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, operatorsv1alpha1.GroupName) {
			return assert.Wanted("rules that leave out OLM's own group", "the groups %q", rule.APIGroups)
		}
		if slices.Contains(rule.APIGroups, admissionv1.GroupName) && slices.ContainsFunc(rule.Resources, isGuarded) {
			return assert.Wanted("rules that leave out the webhook configurations", "the resources %q of %s", rule.Resources, admissionv1.GroupName)
		}
	}
	return nil
}

func olmTakesConverter(bundle *inventory.Bundle, definition operatorsv1alpha1.WebhookDescription) error {
	isNarrower := func(mode operatorsv1alpha1.InstallMode) bool {
		return mode.Supported && mode.Type != operatorsv1alpha1.InstallModeTypeAllNamespaces
	}
	if slices.ContainsFunc(bundle.Spec.InstallModes, isNarrower) {
		return assert.Wanted("AllNamespaces as the only install mode, since it converts", "others too")
	}
	if len(definition.ConversionCRDs) == 0 {
		return assert.Wanted("at least one CRD in conversionCRDs", "none")
	}
	for _, crd := range definition.ConversionCRDs {
		if !bundle.OwnsCRD(crd) {
			return assert.Wanted("only CRDs that the CSV owns in conversionCRDs", "%s", crd)
		}
	}
	return nil
}

// serverTakesConverter judges the conversion that OLM writes into the CRDs.
func (j *judge) serverTakesConverter(definition operatorsv1alpha1.WebhookDescription) error {
	service := definition.GetValidatingWebhook(j.Namespace, nil, nil).ClientConfig.Service
	invalid := validate.ConversionOf(apiextensionsv1.CustomResourceDefinitionSpec{Conversion: &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: (*apiextensionsv1.ServiceReference)(service)},
			ConversionReviewVersions: definition.AdmissionReviewVersions,
		},
	}})
	if len(invalid) == 0 {
		return nil
	}
	return assert.Wanted("a webhookPath, a containerPort and admissionReviewVersions that the API server accepts in a CRD", "%s", describeInvalid(invalid[0]))
}
