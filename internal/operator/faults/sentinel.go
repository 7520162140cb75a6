package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// AwaitInForce returns once the API server goes by all changes so far to the entries' configurations.
// It reads those of one type in order. So one more is added, whose entry leads nowhere, and that is
// waited for with dry runs into a namespace.
func AwaitInForce(ctx context.Context, client *kube.Client, entries webhooks.Entries, namespace string) error {
	for _, entryType := range []string{webhooks.Mutating, webhooks.Validating} {
		if changed := entries.OfType(entryType); len(changed) > 0 {
			if err := awaitSentinel(ctx, client, changed[0].Holder, namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

func awaitSentinel(ctx context.Context, client *kube.Client, like objects.Ref, namespace string) error {
	id := newID("sentinel")
	probe := sentinelProbe(id)
	sentinel, undo, err := register(ctx, client, like.Resource, id, &admissionv1.ValidatingWebhook{
		ClientConfig:            admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: "hookproof-" + id}},
		AdmissionReviewVersions: []string{"v1"},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: probe.Labels},
		Rules:                   []admissionv1.RuleWithOperations{onProbes},
	})
	if err != nil {
		return err
	}
	err = client.Await(ctx, "the API server to follow the entries", policyTimeout, func(ctx context.Context) error {
		_, err := client.CoreV1().PodTemplates(namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && strings.Contains(err.Error(), sentinel.Name) {
			return nil
		}
		return errors.Join(fmt.Errorf("it does not call %s yet", sentinel.Name), err)
	})
	return errors.Join(err, undo(ctx))
}

var onProbes = admissionv1.RuleWithOperations{
	Operations: []admissionv1.OperationType{admissionv1.Create},
	Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
}

// sentinelProbe is a PodTemplate, at which hardly any webhook looks, and so none answers before the sentinel.
func sentinelProbe(id string) *corev1.PodTemplate {
	probe := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{shadowLabel: id}}}
	probe.Template.Spec.Containers = []corev1.Container{{Name: "none", Image: "hookproof.invalid/none"}}
	return probe
}
