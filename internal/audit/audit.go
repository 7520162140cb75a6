// Package audit looks at every webhook of a live cluster, and writes nothing to it.
package audit

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/redact"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// Status is what was found of an entry.
type Status string

// Only Sound is a pass.
const (
	Sound    Status = "ok"
	Broken   Status = "broken"
	Unjudged Status = "could not be judged"
	Listed   Status = "listed" // it is never called, or leads out of the cluster and was not dialled
)

// Finding is the result for one entry.
type Finding struct {
	Type          string `json:"type"`
	Holder        string `json:"holder"`
	Name          string `json:"name"`
	Target        string `json:"target"`
	FailurePolicy string `json:"failurePolicy,omitempty"`
	Status        Status `json:"status"`
	Cause         string `json:"cause,omitempty"`
	// Pods counts those that completed a trusted handshake.
	Pods int `json:"pods"`
	// DaysLeft is until the first certificate that trust depends on runs out.
	DaysLeft *int `json:"daysLeft,omitempty"`
}

// Audit is the result for a cluster.
type Audit struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Entries    []Finding `json:"entries"`
	// Unread says which kinds of entry could not even be listed.
	Unread []string `json:"unread,omitempty"`
}

// Count is the number of entries with a status.
func (a Audit) Count(status Status) (n int) {
	for _, finding := range a.Entries {
		if finding.Status == status {
			n++
		}
	}
	return n
}

const inFlight = 32

// Run audits the cluster. With dial, it also connects from this host to the entries that have a URL.
func Run(ctx context.Context, client *kube.Client, dial bool) Audit {
	result := Audit{APIVersion: "hookproof/v1", Kind: "Inspection"}
	survey := &observe.Survey{Client: client, Dial: dial}
	var entries webhooks.Entries
	for _, resource := range []schema.GroupVersionResource{objects.Mutating, objects.Validating, objects.CRDs} {
		found, err := survey.Entries(ctx, resource)
		entries = append(entries, found...)
		if err != nil {
			result.Unread = append(result.Unread, redact.Text(fmt.Sprintf("%s %s: %v", resource.Resource, Unjudged, err)))
		}
	}
	result.Entries = make([]Finding, len(entries))
	var judges errgroup.Group
	judges.SetLimit(inFlight)
	for i, entry := range entries {
		judges.Go(func() error {
			result.Entries[i] = judge(ctx, survey, entry)
			return nil
		})
	}
	_ = judges.Wait() // each error is a finding
	return result
}
