package faults

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// policy is a ValidatingAdmissionPolicy with its binding, labelled so that `down` finds them.
type policy struct {
	client *kube.Client
	object metav1.ObjectMeta
}

func newPolicy(client *kube.Client) policy {
	return policy{client, metav1.ObjectMeta{Name: "hookproof-" + newID("freeze"), Labels: map[string]string{kube.OwnLabel: "freeze"}}}
}

// denyOthers leaves some requests to the harness alone.
func (p policy) denyOthers(ctx context.Context, requests admissionv1.MatchResources, message string) error {
	self, err := p.client.Self(ctx)
	if err != nil {
		return err
	}
	return p.create(ctx, admissionv1.Deny, admissionv1.Validation{
		Expression: fmt.Sprintf("request.userInfo.username == %q", self.Username),
		Message:    message,
		Reason:     new(metav1.StatusReasonInvalid), // on a 403, OLM gives up for good
	}, requests)
}

func (p policy) create(ctx context.Context, action admissionv1.ValidationAction, validation admissionv1.Validation, requests admissionv1.MatchResources) error {
	api := p.client.AdmissionregistrationV1()
	_, err := api.ValidatingAdmissionPolicies().Create(ctx, &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: p.object,
		Spec:       admissionv1.ValidatingAdmissionPolicySpec{MatchConstraints: &requests, Validations: []admissionv1.Validation{validation}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	_, err = api.ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: p.object,
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: p.object.Name, ValidationActions: []admissionv1.ValidationAction{action}},
	}, metav1.CreateOptions{})
	return err
}

func (p policy) lift(ctx context.Context) error {
	return p.client.Delete(ctx,
		objects.Ref{Resource: objects.PolicyBindings, Name: p.object.Name},
		objects.Ref{Resource: objects.Policies, Name: p.object.Name})
}

// HoldPods stops everyone but the harness from making pods in a namespace. It takes a second to come
// and go, which is not waited for. Its undo is never nil.
func HoldPods(ctx context.Context, client *kube.Client, namespace string) (Undo, error) {
	policy := newPolicy(client)
	return policy.lift, policy.denyOthers(ctx, admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"pods"}},
		}}},
	}, "held back by hookproof, while it stores generated objects in this namespace")
}
