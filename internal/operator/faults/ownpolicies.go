package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// BypassPolicies has the operator's admission policies leave out the requests of UncheckedGroup. No freeze can hold
// that in place, since policies are not asked about each other. It and its undo return once the API server follows them.
func BypassPolicies(ctx context.Context, client *kube.Client, policies webhooks.Entries) (Undo, error) {
	set := func(ctx context.Context, condition map[string]any) error {
		condition["name"] = bypassCondition
		var errs []error
		for _, policy := range policies.Holders() {
			err := client.Patch(ctx, policy, types.StrategicMergePatchType, kube.Nested([]any{condition}, "spec", "matchConditions"))
			errs = append(errs, utilerrors.FilterOut(err, apierrors.IsNotFound))
		}
		return errors.Join(append(errs, AwaitPolicies(ctx, client, policies))...)
	}
	undo := func(ctx context.Context) error { return set(ctx, map[string]any{"$patch": "delete"}) }
	return undo, set(ctx, map[string]any{"expression": isChecked})
}

// ClosePolicies adds copies of some validating policies that fail closed, for the harness's own dry runs alone.
// They show the errors that failurePolicy Ignore hides. Its undo is never nil.
func ClosePolicies(ctx context.Context, client *kube.Client, policies webhooks.Entries) (Undo, error) {
	var copies []objects.Ref
	undo := func(ctx context.Context) error {
		return errors.Join(client.Delete(ctx, copies...), AwaitPolicies(ctx, client, policies))
	}
	self, err := client.Self(ctx)
	if err != nil {
		return undo, err
	}
	api := client.AdmissionregistrationV1()
	for _, entry := range policies.Distinct() {
		policy, err := api.ValidatingAdmissionPolicies().Get(ctx, entry.Name, metav1.GetOptions{})
		if err != nil {
			return undo, err
		}
		closed := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: shadowNamed(entry.Name + webhooks.ClosedSuffix), Spec: policy.Spec}
		closed.Spec.FailurePolicy = new(admissionv1.Fail)
		closed.Spec.MatchConditions = append(closed.Spec.MatchConditions, dryRunsOf(self.Username), admissionv1.MatchCondition{Name: "hookproof-checked", Expression: isChecked})
		if _, err := api.ValidatingAdmissionPolicies().Create(ctx, closed, metav1.CreateOptions{}); err != nil {
			return undo, err
		}
		copies = append(copies, objects.Ref{Resource: objects.Policies, Name: closed.Name})
	}
	for _, entry := range policies {
		binding, err := api.ValidatingAdmissionPolicyBindings().Get(ctx, entry.Policy.Binding, metav1.GetOptions{})
		if err != nil {
			return undo, err
		}
		closed := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: shadowNamed(binding.Name + webhooks.ClosedSuffix), Spec: binding.Spec}
		closed.Spec.PolicyName, closed.Spec.ValidationActions = entry.Name+webhooks.ClosedSuffix, []admissionv1.ValidationAction{admissionv1.Deny}
		// The API server looks for parameters before it asks the matchConditions, so their lack would refuse everybody.
		if closed.Spec.ParamRef != nil {
			closed.Spec.ParamRef.ParameterNotFoundAction = new(admissionv1.AllowAction)
		}
		if _, err := api.ValidatingAdmissionPolicyBindings().Create(ctx, closed, metav1.CreateOptions{}); err != nil {
			return undo, err
		}
		copies = append(copies, objects.Ref{Resource: objects.PolicyBindings, Name: closed.Name})
	}
	return undo, AwaitPolicies(ctx, client, policies)
}

func shadowNamed(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{kube.OwnLabel: "shadow"}}
}

// mutatingRefresh is twice the interval at which the API server compiles the mutating policies that have changed.
const mutatingRefresh = 2 * time.Second

// AwaitPolicies returns once the API server goes by all changes so far to some admission policies.
func AwaitPolicies(ctx context.Context, client *kube.Client, policies webhooks.Entries) error {
	if len(policies.OfType(webhooks.Mutating)) > 0 {
		if err := await.Pause(ctx, mutatingRefresh); err != nil {
			return err
		}
	}
	if len(policies.OfType(webhooks.Validating)) == 0 {
		return nil
	}
	sentinel := policy{client, shadowNamed("hookproof-" + newID("sentinel"))}
	return errors.Join(sentinel.awaitWarning(ctx), sentinel.lift(ctx))
}

// awaitWarning adds the policy, and waits for it. The API server compiles all that have changed at once.
// It only warns, since of several denials only the first is told.
func (p policy) awaitWarning(ctx context.Context) error {
	probe := sentinelProbe(p.object.Name)
	err := p.create(ctx, admissionv1.Warn, admissionv1.Validation{Expression: "false"}, admissionv1.MatchResources{
		ObjectSelector: &metav1.LabelSelector{MatchLabels: probe.Labels},
		ResourceRules:  []admissionv1.NamedRuleWithOperations{{RuleWithOperations: onProbes}},
	})
	if err != nil {
		return err
	}
	return p.client.Await(ctx, "the API server to follow the admission policies", policyTimeout, func(ctx context.Context) error {
		var warnings []string
		_, err := p.client.CoreV1().PodTemplates(metav1.NamespaceDefault).Create(kube.CollectWarnings(ctx, &warnings), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, p.object.Name) }) {
			return nil
		}
		return errors.Join(fmt.Errorf("it does not evaluate %s yet", p.object.Name), err)
	})
}
