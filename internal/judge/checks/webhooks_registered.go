package checks

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/assert"
)

var webhooksRegistered = &check.Check{
	ID: "webhooks-registered", Level: check.Required,
	Holds:      "There is at least one webhook, each Service and port leads to Ready pods, and each rule names a served resource.",
	How:        "Takes every validating, mutating and conversion entry that the install added, follows it to its pods, and looks its rules up in API discovery. A rule for another project's kinds is only listed: one whose whole group is not served, and of which the package ships no CRD.",
	Why:        "A webhook that is missing, or that matches nothing, lets every object through with no error anywhere.",
	InTheField: "One install route leaves the configuration out. A Service's port or selector drifts from the Deployment's. A rule has the singular, or an old group.",
	Remedy:     "Include the webhook configuration in this install path, and make its Service, port and rules agree with the Deployment and the CRDs.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		if err := webhooks.Routed(t.Start); err != nil {
			return "", err
		}
		facts, foreign := t.Facts(), 0
		for _, entry := range t.Start.Entries {
			t.Notef("%s", describeEntry(entry))
			for _, rule := range entry.Rules {
				err := assert.RuleServed(rule.Rule, facts.Served)
				if err == nil {
					continue
				}
				if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return knowsGroup(facts, group) }) {
					return "", remedy.With(fmt.Errorf("%s: %w", entry, err), "Spell the rule's group, version and plural resource as `kubectl api-resources` does.")
				}
				foreign++
				t.Notef("%s has a rule for %q of %q, a group that is not installed and that the package has no CRD of", entry, rule.Resources, rule.APIGroups)
			}
		}
		message := fmt.Sprintf("%s, leading to %s", check.Count(len(t.Start.Entries), "entry", "entries"), check.Count(len(t.Start.Pods()), "Ready pod", "Ready pods"))
		if foreign > 0 {
			message += "; " + check.Count(foreign, "rule is", "rules are") + " for kinds that are not installed"
		}
		return message, nil
	},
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
