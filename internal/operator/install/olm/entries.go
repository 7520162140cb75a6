package olm

import (
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Entries are the CSV's webhookdefinitions. OLM names each entry by its generateName, and makes up the holder's name.
func (p *path) Entries() (entries webhooks.Entries, _ error) {
	for _, definition := range p.current.csv.Spec.WebhookDefinitions {
		var entry webhooks.Entry
		entry.Name, entry.Rules = definition.GenerateName, definition.Rules
		entry.ClientConfig.Service = &admissionv1.ServiceReference{Path: definition.WebhookPath}
		switch definition.Type {
		case operatorsv1alpha1.ValidatingAdmissionWebhook:
			entry.Holder.Resource = objects.Validating
			entries = append(entries, entry)
		case operatorsv1alpha1.MutatingAdmissionWebhook:
			entry.Holder.Resource = objects.Mutating
			entries = append(entries, entry)
		case operatorsv1alpha1.ConversionWebhook:
			for _, crd := range definition.ConversionCRDs {
				entry.Name, entry.Rules = crd, nil
				entry.Holder = objects.Ref{Resource: objects.CRDs, Name: crd}
				entry.Unused = p.current.hasOneVersion(crd)
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

func (b *bundle) hasOneVersion(crd string) bool {
	return slices.ContainsFunc(b.objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() == crd && len(objects.ItemsAt(object.Object, "spec", "versions")) == 1
	})
}
