package olm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

func (p *path) subscribe(ctx context.Context, client *kube.Client, release *bundle, approval operatorsv1alpha1.Approval) error {
	p.wanted = release
	var targets []any
	for _, target := range p.targetNamespaces() {
		if _, err := client.MakeMissingNamespace(ctx, target); err != nil {
			return err
		}
		targets = append(targets, target)
	}
	object := func(version, kind string, spec map[string]any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": operatorsv1alpha1.GroupName + "/" + version, "kind": kind,
			"metadata": map[string]any{"name": p.current.packageName()}, "spec": spec,
		}}
	}
	group := map[string]any{}
	if targets != nil {
		group["targetNamespaces"] = targets
	}
	return client.Apply(ctx, []*unstructured.Unstructured{
		object("v1", "OperatorGroup", group),
		object("v1alpha1", "Subscription", map[string]any{
			"name": p.current.packageName(), "channel": channel, "source": p.catalog.Name, "sourceNamespace": p.catalog.Namespace,
			"startingCSV": release.csv.Name, "installPlanApproval": string(approval),
		}),
	}, p.namespace)
}

func (p *path) approve(ctx context.Context, client *kube.Client, release *bundle) error {
	p.wanted = release
	return client.Await(ctx, "an InstallPlan for "+release.csv.Name, p.timeout, func(ctx context.Context) error {
		plan, err := p.plan(ctx, client)
		if err != nil {
			return err
		}
		return client.Patch(ctx, p.ref("installplans", plan.Name), types.MergePatchType, kube.Nested(true, "spec", "approved"))
	})
}

// plan returns the Subscription's InstallPlan for the wanted release, or says why there is none.
func (p *path) plan(ctx context.Context, client *kube.Client) (*operatorsv1alpha1.InstallPlan, error) {
	api := operators(client).OperatorsV1alpha1()
	subscription, err := api.Subscriptions(p.namespace).Get(ctx, p.current.packageName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if ref := subscription.Status.InstallPlanRef; ref != nil {
		plan, err := api.InstallPlans(p.namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil || slices.Contains(plan.Spec.ClusterServiceVersionNames, p.wanted.csv.Name) {
			return plan, err
		}
	}
	found := "none"
	for _, condition := range subscription.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		if strings.Contains(condition.Message, " requires an operator ") {
			return nil, await.Definite{Err: fmt.Errorf("no catalog of this cluster meets a need of the bundle; list what it needs under `prerequisites`: %s", condition.Message)}
		}
		found += "; " + string(condition.Type) + " " + condition.Message
	}
	return nil, assert.Wanted("an InstallPlan for "+p.wanted.csv.Name, "%s", found)
}

// Done holds when the wanted CSV has succeeded and the one that it replaces is gone.
func (p *path) Done(ctx context.Context, client *kube.Client) error {
	list, err := operators(client).OperatorsV1alpha1().ClusterServiceVersions(p.namespace).List(ctx, metav1.ListOptions{LabelSelector: "!olm.copiedFrom"})
	if err != nil {
		return err
	}
	wanted := "CSV " + p.wanted.csv.Name + " to succeed"
	index := slices.IndexFunc(list.Items, func(csv operatorsv1alpha1.ClusterServiceVersion) bool { return csv.Name == p.wanted.csv.Name })
	if index >= 0 && list.Items[index].Status.Phase == operatorsv1alpha1.CSVPhaseSucceeded {
		// Any other CSV there is a dependency's.
		isEarlier := func(csv operatorsv1alpha1.ClusterServiceVersion) bool { return csv.Name == p.earlier.csv.Name }
		if p.earlier != nil && p.wanted == p.current && slices.ContainsFunc(list.Items, isEarlier) {
			return assert.Wanted("the earlier CSV to be removed", "%s still there", p.earlier.csv.Name)
		}
		return nil
	}
	plan, planErr := p.plan(ctx, client)
	switch {
	case planErr == nil && plan.Status.Phase == operatorsv1alpha1.InstallPlanPhaseFailed:
		failure := plan.Status.GetCondition(operatorsv1alpha1.InstallPlanInstalled)
		return await.Final{Err: assert.Wanted(wanted, "a failed InstallPlan: %s", failure.Message)}
	case index >= 0:
		status := list.Items[index].Status
		return assert.Wanted(wanted, "it in phase %s (%s): %s", status.Phase, status.Reason, status.Message)
	case planErr != nil:
		return planErr
	}
	return assert.Wanted(wanted, "no CSV, and an InstallPlan in phase %s", plan.Status.Phase)
}
