// Package inspect looks at every webhook of a live cluster, and writes nothing to it.
package inspect

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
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
	Risks  []Risk   `json:"risks,omitempty"`
	// LeftOut says what was not looked at besides. It makes no entry's status unjudged.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Options are what a call may ask for.
type Options struct {
	// Dial lets it connect from this host to the entries that have a URL.
	Dial bool
	// Interval is the least time between the two readings of the API server's metrics. With none,
	// it waits only where the first reading leaves a doubt.
	Interval time.Duration
	// MinDays makes a certificate with fewer days left one that is due.
	MinDays int
}

// Count is the number of entries with a status.
func (a Audit) Count(status Status) int {
	return lists.Count(a.Entries, func(finding Finding) bool { return finding.Status == status })
}

const inFlight = 32

// inspection is one under way. Its entries and the result's findings have the same order.
type inspection struct {
	Audit
	Options
	survey  *observe.Survey
	entries webhooks.Entries
	// headless has the time at which each entry's Service was made, if that is headless.
	headless []time.Time
}

// Run audits the cluster.
func Run(ctx context.Context, client *kube.Client, options Options) Audit {
	in := &inspection{Audit: Audit{APIVersion: "hookproof/v1", Kind: "Inspection"}, Options: options, survey: &observe.Survey{Client: client, Dial: options.Dial}}
	first := in.readMetrics(ctx)
	for _, resource := range []schema.GroupVersionResource{objects.Mutating, objects.Validating, objects.CRDs} {
		found, err := in.survey.Entries(ctx, resource)
		in.entries = append(in.entries, found...)
		if err != nil {
			in.Unread = append(in.Unread, redact.Text(fmt.Sprintf("%s %s: %v", resource.Resource, Unjudged, err)))
		}
	}
	in.Entries, in.headless = make([]Finding, len(in.entries)), make([]time.Time, len(in.entries))
	// Each entry gets its finding, even after ctx has ended.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), inFlight, len(in.entries), func(i int) { in.judge(ctx, i) })
	in.addAPIServices(ctx)
	in.addRisks(ctx)
	in.compareMetrics(ctx, first)
	in.addExpiries()
	for _, reason := range in.survey.Unprobed() {
		in.leaveOut("whether a pod listens on its own address: %s", reason)
	}
	return in.Audit
}

func (in *inspection) leaveOut(format string, args ...any) {
	in.LeftOut = lists.With(in.LeftOut, redact.Text(fmt.Sprintf(format, args...)))
}
