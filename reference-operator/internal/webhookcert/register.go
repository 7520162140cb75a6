package webhookcert

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const fieldManager = "webhookcert"

// register applies the configurations, and bundle unless it is empty. Server-side apply leaves an
// injector's caBundle alone. Each of three parts has a field manager of its own, because an apply
// removes what its manager set before:
//
//   - the owner, per owner, so that a new OLM release adds its reference beside the old one's;
//   - the rules;
//   - the bundle, so that after a change of source the old CA is trusted while old pods serve.
func register(ctx context.Context, api client.Client, config Config, bundle []byte) error {
	owner, err := findOwner(ctx, api, config)
	if err != nil {
		return err
	}
	configurations, err := config.Configurations()
	if err != nil {
		return err
	}
	apply := func(part *unstructured.Unstructured, manager string) error {
		err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(part), client.FieldOwner(fieldManager+manager), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", part.GetKind(), part.GetName(), err)
		}
		return nil
	}
	for _, rules := range configurations {
		owned := config.emptyConfiguration(rules.GetKind())
		owned.SetOwnerReferences([]metav1.OwnerReference{owner})
		if err := apply(owned, "-owner-"+string(owner.UID)); err != nil {
			return err
		}
		// With the UID, an apply fails instead of making an ownerless configuration in mid-uninstall.
		rules.SetUID(owned.GetUID())
		kept := handOver(rules, owned, config.Source, time.Now())
		trust := rules.DeepCopy() // an apply fills its argument with the answer
		if err := apply(rules, ""); err != nil {
			return err
		}
		if len(bundle) == 0 {
			continue
		}
		bundle = withCAs(bundle, kept)
		// Whole entries, or one that a new release drops would be left as a bare bundle, which is invalid.
		entries, _ := trust.Object["webhooks"].([]any)
		for _, entry := range entries {
			if err := unstructured.SetNestedField(entry.(map[string]any), base64.StdEncoding.EncodeToString(bundle), "clientConfig", "caBundle"); err != nil {
				return err
			}
		}
		if err := apply(trust, "-bundle"); err != nil {
			return err
		}
	}
	return registerConversions(ctx, api, config, bundle)
}

// findOwner returns a ClusterRole of this release. A namespaced object cannot own a configuration,
// and deregistering at shutdown would also happen in every rollout.
func findOwner(ctx context.Context, api client.Client, config Config) (metav1.OwnerReference, error) {
	parsed, err := labels.Parse(config.OwnerSelector)
	if err != nil {
		return metav1.OwnerReference{}, fmt.Errorf("--webhook-owner-selector: %w", err)
	}
	var roles rbacv1.ClusterRoleList
	if err := api.List(ctx, &roles, client.MatchingLabelsSelector{Selector: parsed}); err != nil {
		return metav1.OwnerReference{}, err
	}
	if len(roles.Items) == 0 {
		return metav1.OwnerReference{}, fmt.Errorf("no ClusterRole matches %s, so nothing would remove the webhooks at uninstall", config.OwnerSelector)
	}
	role := roles.Items[0]
	if wanted := role.Annotations[sourceAnnotation]; wanted != "" && wanted != string(config.Source) {
		return metav1.OwnerReference{}, errSuperseded
	}
	return metav1.OwnerReference{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: role.Name, UID: role.UID}, nil
}
