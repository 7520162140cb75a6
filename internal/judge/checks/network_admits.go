package checks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var networkAdmits = &check.Check{
	ID: "network-admits", Level: check.Recommended, Effect: check.Probes, Revision: 2, Needs: working, NeedsWebhook: true,
	Holds:      "No NetworkPolicy of the package keeps an API server on another host from the webhook's port.",
	How:        "Judges from the objects alone, and sends nothing. Where a policy isolates a webhook pod, some rule must open the pod's own port to all sources, or to a range of addresses.",
	Why:        "A pod's own node always reaches it, so on one node such a policy does no harm. A managed API server is on another host, and is no pod.",
	InTheField: "The policy opens the metrics port alone, or the Service's port 443 in place of the pod's. It allows all namespaces, which stands for pods only.",
	Remedy:     "Add an ingress rule for the pod's webhook port, with no `from`.",
	Skip:       unlessInstalls,
	Run: func(_ context.Context, t *check.T) (string, error) {
		policies, err := shippedPolicies(t.Facts())
		if err != nil {
			return "", err
		}
		if len(t.Start.Pods()) == 0 {
			return "", check.NotRun("no pod stands behind the entries")
		}
		verdict := "no NetworkPolicy of the package selects a webhook pod"
		var ranges []string
		for _, backend := range t.Start.Backends {
			for _, server := range backend.Servers {
				ingress := webhooks.IngressTo(server.Pod, server.Port, policies)
				if err := ingress.Reaches(server); err != nil {
					return "", err
				}
				if len(ingress.Policies) > 0 {
					verdict = "the package's NetworkPolicies open the webhook's port"
				}
				if !ingress.FromAnywhere && len(ingress.Ranges) > 0 {
					ranges = ingress.Ranges
				}
			}
		}
		if len(ranges) > 0 {
			verdict += ", if the API server's address is in " + strings.Join(ranges, " or ")
		}
		return "judged from the objects: " + verdict, nil
	},
}

func shippedPolicies(facts check.Facts) (policies []*networkingv1.NetworkPolicy, err error) {
	for _, object := range facts.Shipped {
		if object.GroupVersionKind() != networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy") {
			continue
		}
		policy, err := objects.As[networkingv1.NetworkPolicy](object)
		if err != nil {
			return nil, fmt.Errorf("read the NetworkPolicy %s: %w", object.GetName(), err)
		}
		policy.Namespace = cmp.Or(policy.Namespace, facts.Namespace)
		policies = append(policies, policy)
	}
	return policies, nil
}
