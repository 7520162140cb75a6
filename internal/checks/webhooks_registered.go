package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
)

var webhooksRegistered = &Check{
	ID: "webhooks-registered", Level: Required,
	Holds:      "There is at least one webhook, each Service and port leads to Ready pods, and each rule names a served resource.",
	How:        "Takes every validating, mutating and conversion entry that the install added, follows it to its pods, and looks its rules up in API discovery.",
	Why:        "A webhook that is missing, or that matches nothing, lets every object through with no error anywhere.",
	InTheField: "One install route leaves the configuration out. A Service's port or selector drifts from the Deployment's. A rule has the singular, or an old group.",
	Remedy:     "Include the webhook configuration in this install path, and make its Service, port and rules agree with the Deployment and the CRDs.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := subject.Routed(t.Start); err != nil {
			return "", err
		}
		served, err := t.Kube.ServedResources(ctx)
		if err != nil {
			return "", err
		}
		for _, entry := range t.Start.Entries {
			t.Notef("%s", describeEntry(entry))
			for _, rule := range entry.Rules {
				if err := assert.RuleServed(rule.Rule, served); err != nil {
					return "", fmt.Errorf("%s: %w", entry, err)
				}
			}
		}
		return fmt.Sprintf("%s, leading to %s", count(len(t.Start.Entries), "entry", "entries"), count(len(t.Start.Pods()), "Ready pod", "Ready pods")), nil
	},
}

func describeEntry(entry probe.Entry) string {
	text := entry.String() + " has a URL, which is not followed"
	if endpoint, inCluster := entry.Endpoint(); inCluster {
		text = fmt.Sprintf("%s leads to port %d of %s", entry, endpoint.Port, endpoint)
	}
	if entry.FailurePolicy != nil {
		text += ", with failurePolicy " + string(*entry.FailurePolicy)
	}
	return text
}
