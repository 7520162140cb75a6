package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

var webhooksRegistered = &check.Check{
	ID: "webhooks-registered", Level: check.Required,
	Holds:      "There is at least one webhook or enforced admission policy, each Service and port leads to Ready pods, each rule names a served resource, and some request can match each entry.",
	How:        "Takes every validating, mutating and conversion entry that the install added, follows it to its pods, and looks its rules up in API discovery. A rule for another project's kinds is only listed: one whose whole group is not served, and of which the package ships no CRD. An entry fails if its scope, operations, selectors or conditions rule out every request. So is any rule of a policy that is not for the package's own kinds.",
	Why:        "A webhook that is missing, or that matches nothing, lets every object through with no error anywhere.",
	InTheField: "One install route leaves the configuration out. A Service's port or selector drifts from the Deployment's. A rule has the singular, or an old group.",
	Remedy:     "Include the webhook configuration in this install path, and make its Service, port and rules agree with the Deployment and the CRDs.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		facts, foreign := t.Facts(), 0
		scopes := inventory.ScopesOf(inventory.DefinitionsIn(facts.Shipped))
		routed := *t.Start
		// A policy does not make up for the entries that the package ships.
		if len(facts.Baseline.Shipped.InUse()) > 0 {
			routed.Policies = nil
		}
		if err := webhooks.Routed(&routed); err != nil {
			return "", err
		}
		if err := policiesNameKinds(t); err != nil {
			return "", err
		}
		for _, entry := range t.Start.Entries {
			t.Notef("%s", describeEntry(entry))
			if err := entry.CanBeCalled(scopes); err != nil {
				return "", err
			}
			for _, rule := range entry.Rules {
				err := assert.RuleServed(rule.Rule, facts.Served)
				if err == nil {
					continue
				}
				if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return knowsGroup(facts, group) }) {
					return "", misspelt(entry, err)
				}
				foreign++
				t.Notef("%s has a rule for %q of %q, a group that is not installed and that the package has no CRD of", entry, rule.Resources, rule.APIGroups)
			}
		}
		message := fmt.Sprintf("%s, leading to %s", check.Count(len(t.Start.Entries), "entry", "entries"), check.Count(len(t.Start.Pods()), "Ready pod", "Ready pods"))
		if policies := t.Start.Policies.InUse(); t.Start.HasOnlyPolicies() {
			message = countPolicies(policies) + ", and no webhook"
		} else if len(policies) > 0 {
			message += ", and " + countPolicies(policies)
		}
		if foreign > 0 {
			message += "; " + check.Count(foreign, "rule is", "rules are") + " for kinds that are not installed"
		}
		return message, nil
	},
}

func misspelt(entry webhooks.Entry, err error) error {
	return remedy.With(fmt.Errorf("%s: %w", entry, err), "Spell the rule's group, version and plural resource as `kubectl api-resources` does.")
}

// policiesNameKinds lists the policies. It judges only their rules for the package's own groups, since
// a policy often also names built-in kinds that this version of Kubernetes lacks.
func policiesNameKinds(t *check.T) error {
	facts := t.Facts()
	own := inventory.DefinedGroups(facts.Shipped)
	for _, policy := range t.Start.Policies {
		if policy.Unused {
			t.Notef("%s is not enforced by %s", policy, cmp.Or(policy.Policy.Binding, "any binding"))
			continue
		}
		t.Notef("%s is enforced by the binding %s, with failurePolicy %s", policy, policy.Policy.Binding, ptr.Deref(policy.FailurePolicy, "Fail"))
		for _, rule := range policy.Rules {
			err := assert.RuleServed(rule.Rule, facts.Served)
			if err == nil {
				continue
			}
			if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return slices.Contains(own, group) }) {
				return misspelt(policy, err)
			}
			t.Notef("%s has a rule for %q of %q, which this cluster does not serve", policy, rule.Resources, rule.APIGroups)
		}
	}
	return nil
}

// knowsGroup reports whether the cluster serves an API group, or the package ships a CRD of it.
func knowsGroup(facts check.Facts, group string) bool {
	isServed := slices.ContainsFunc(facts.Served, func(resource schema.GroupVersionResource) bool { return resource.Group == group })
	return group == "*" || isServed || slices.Contains(inventory.DefinedGroups(facts.Shipped), group)
}

func describeEntry(entry webhooks.Entry) string {
	text := entry.String() + " has a URL, which is not followed"
	if entry.CallsAPIServer() {
		text = entry.String() + " leads to an APIService, which is not followed"
	} else if endpoint, inCluster := entry.Endpoint(); inCluster {
		text = fmt.Sprintf("%s leads to port %d of %s", entry, endpoint.Port, endpoint)
	}
	if entry.FailurePolicy != nil {
		text += ", with failurePolicy " + string(*entry.FailurePolicy)
	}
	return text
}
