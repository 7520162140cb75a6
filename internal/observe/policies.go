package observe

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// policyAPI is where one kind of admission policy is served.
type policyAPI struct{ policies, bindings schema.GroupVersionResource }

func policyAPIOf(prefix, version string) policyAPI {
	api := schema.GroupVersion{Group: objects.Policies.Group, Version: version}
	return policyAPI{api.WithResource(prefix + "admissionpolicies"), api.WithResource(prefix + "admissionpolicybindings")}
}

// findPolicyAPIs takes the newest version of each kind that the cluster serves and lets the harness list, and notes the policies that are there.
func (o *Observer) findPolicyAPIs(ctx context.Context) error {
	for _, versions := range [][]policyAPI{
		{policyAPIOf("validating", "v1")},
		{policyAPIOf("mutating", "v1"), policyAPIOf("mutating", "v1beta1"), policyAPIOf("mutating", "v1alpha1")},
	} {
		for _, api := range versions {
			existing, err := o.added(ctx, api.policies)
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				continue
			} else if err != nil {
				return err
			}
			for _, policy := range existing {
				o.before[policy.UID] = !o.scope.Existing
			}
			o.policyAPIs = append(o.policyAPIs, api)
			break
		}
	}
	return nil
}

// Policies lists the operator's admission policies, with their bindings.
func (o *Observer) Policies(ctx context.Context) (webhooks.Entries, error) {
	var found []*unstructured.Unstructured
	for _, api := range o.policyAPIs {
		policies, err := o.client.Dynamic.Resource(api.policies).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		own := slices.DeleteFunc(policies.Items, func(policy unstructured.Unstructured) bool { return !o.ownsPolicy(api, &policy) })
		if len(own) == 0 {
			continue
		}
		bindings, err := o.client.Dynamic.Resource(api.bindings).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		for _, object := range slices.Concat(own, bindings.Items) {
			found = append(found, &object)
		}
	}
	return webhooks.PoliciesOf(found...)
}

// ownsPolicy goes by Helm's annotation for an operator that was there already, since a policy leads to no Service.
func (o *Observer) ownsPolicy(api policyAPI, policy *unstructured.Unstructured) bool {
	if o.before[policy.GetUID()] || objects.Has(o.expectation().Prerequisites, policy.GetKind(), policy.GetName()) {
		return false
	}
	if o.scope.Existing {
		home := policy.GetAnnotations()["meta.helm.sh/release-namespace"]
		return home != "" && len(o.scope.Services) == 0 && o.scope.Namespace(home)
	}
	return o.scope.covers(objects.Ref{Resource: api.policies, Name: policy.GetName()})
}
