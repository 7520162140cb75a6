package static

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

// accepted finds the commonest reasons for which the API server or OLM refuses an entry.
func (j *judge) accepted() {
	const advice = "Correct the entry; the API server refuses it as it is."
	named := map[string]bool{}
	for _, entry := range j.Entries.OfType(webhooks.Validating, webhooks.Mutating) {
		holder, id := j.HolderOf(entry), entry.Holder.String()+" "+entry.Name
		if named[id] {
			j.fault("installs", holder, assert.Wanted("a name of its own for each entry", "%s twice", entry.Name), advice)
		}
		named[id] = true
		if version := holder.GetAPIVersion(); version != admissionv1.SchemeGroupVersion.String() {
			err := assert.Wanted("the apiVersion "+admissionv1.SchemeGroupVersion.String(), "%s, which Kubernetes does not serve", version)
			j.fault("installs", holder, err, "Write the configuration in the version v1.")
		} else if err := cmp.Or(wellFormed(entry), wellAddressed(entry), wellSelecting(entry)); err != nil {
			j.fault("installs", holder, fmt.Errorf("%s: %w", entry, err), advice)
		}
	}
	for _, bundle := range j.Bundles {
		for _, definition := range bundle.Spec.WebhookDefinitions {
			if err := olmTakes(bundle, definition); err != nil {
				j.fault("installs", bundle.Object, fmt.Errorf("webhook %s: %w", definition.GenerateName, err), "Correct the CSV; OLM refuses it as it is.")
			}
		}
	}
}

func wellFormed(entry webhooks.Entry) error {
	allowedEffects := []admissionv1.SideEffectClass{admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun}
	reviews := entry.AdmissionReviewVersions
	switch {
	case strings.Count(entry.Name, ".") < 2:
		return assert.Wanted("a name of at least three parts, with dots between", "%q", entry.Name)
	case entry.SideEffects == nil || !slices.Contains(allowedEffects, *entry.SideEffects):
		return assert.Wanted("sideEffects None or NoneOnDryRun", "neither")
	case !slices.Contains(reviews, "v1") && !slices.Contains(reviews, "v1beta1"):
		return assert.Wanted("v1 or v1beta1 among admissionReviewVersions", "%q", reviews)
	case entry.TimeoutSeconds != nil && (*entry.TimeoutSeconds < 1 || *entry.TimeoutSeconds > 30):
		return assert.Wanted("timeoutSeconds from 1 to 30", "%d", *entry.TimeoutSeconds)
	case entry.FailurePolicy != nil && *entry.FailurePolicy != admissionv1.Fail && !entry.FailsOpen():
		return assert.Wanted("failurePolicy Fail or Ignore", "%q", *entry.FailurePolicy)
	}
	return nil
}

func wellAddressed(entry webhooks.Entry) error {
	switch service := entry.ClientConfig.Service; {
	case (service == nil) == (entry.ClientConfig.URL == nil):
		return assert.Wanted("either a service or a url in clientConfig", "both or neither")
	case service == nil && entry.URL().Scheme != "https":
		return assert.Wanted("a url that begins with https://", "another")
	case service != nil && !strings.HasPrefix(entry.Path(), "/"):
		return assert.Wanted("a path that begins with /", "%q", entry.Path())
	}
	return nil
}

func wellSelecting(entry webhooks.Entry) error {
	known := []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}
	for _, rule := range entry.Rules {
		isAll := slices.Equal(rule.Operations, []admissionv1.OperationType{admissionv1.OperationAll})
		if !isAll && slices.ContainsFunc(rule.Operations, func(operation admissionv1.OperationType) bool { return !slices.Contains(known, operation) }) {
			return assert.Wanted(fmt.Sprintf("operations among %v, or * alone", known), "%v", rule.Operations)
		}
	}
	for _, selector := range []*metav1.LabelSelector{entry.NamespaceSelector, entry.ObjectSelector} {
		if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
			return assert.Wanted("a valid selector", "%v", err)
		}
	}
	return nil
}

func olmTakes(bundle *inventory.Bundle, definition operatorsv1alpha1.WebhookDescription) error {
	for _, rule := range definition.Rules {
		if slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, operatorsv1alpha1.GroupName) {
			return assert.Wanted("rules that leave out OLM's own group", "the groups %q", rule.APIGroups)
		}
	}
	isNarrower := func(mode operatorsv1alpha1.InstallMode) bool {
		return mode.Supported && mode.Type != operatorsv1alpha1.InstallModeTypeAllNamespaces
	}
	if definition.Type == operatorsv1alpha1.ConversionWebhook && slices.ContainsFunc(bundle.Spec.InstallModes, isNarrower) {
		return assert.Wanted("AllNamespaces as the only install mode, since it converts", "others too")
	}
	return nil
}
