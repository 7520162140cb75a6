package webhooks

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
)

// Describe gives the entries that are in use as a report has them.
func Describe(entries Entries) (described []report.Webhook) {
	for _, entry := range entries.InUse() {
		webhook := report.Webhook{Type: entry.Type(), Name: entry.Name, Path: entry.Path(), FailurePolicy: string(ptr.Deref(entry.FailurePolicy, ""))}
		webhook.Rules = lists.Map(entry.Triggers(), Trigger.String)
		if entry.IsPolicy() {
			webhook.Type, webhook.Path = entry.Type()+" policy", ""
		}
		if entry.Type() == Conversion {
			webhook.Rules = append(webhook.Rules, "convert "+entry.Name)
		}
		slices.Sort(webhook.Rules)
		described = append(described, webhook)
	}
	return described
}

// DescribeChains gives the walk of each backend as a report has it, with each link's first problem.
func DescribeChains(snapshot *Snapshot) (chains []report.Chain) {
	for _, backend := range snapshot.Backends {
		links := lists.Map(Walk(backend, snapshot.At), func(link Link) report.Link { return describeLink(link, whyUnjudged(snapshot, backend, link)) })
		chains = append(chains, report.Chain{Service: backend.ServerName(), Links: links})
	}
	return chains
}

func describeLink(link Link, unjudged error) report.Link {
	described := report.Link{Kind: link.Kind, Name: link.Name, Detail: link.Detail}
	switch {
	case len(link.Problems) == 0:
	case unjudged != nil:
		described.Unjudged = unjudged.Error()
	case errors.As(link.Problems[0].Err, new(*assert.Mismatch)):
		described.Problem = link.Problems[0].Err.Error()
	default:
		described.Unjudged = link.Problems[0].Err.Error()
	}
	return described
}

// whyUnjudged returns the cluster's lack for a pod that cannot run, and for every link while no pod has.
func whyUnjudged(snapshot *Snapshot, backend *Backend, link Link) error {
	isPending := func(server Server) bool {
		return link.Kind == PodLink && server.Pod.Name == link.Name && server.Pod.Status.Phase == corev1.PodPending
	}
	if backend.HasRunningPod() && !slices.ContainsFunc(backend.Servers, isPending) {
		return nil
	}
	return CannotRun(snapshot)
}

// Describe gives the coverage of the entries that are in use as a report has it.
func (c Coverage) Describe(entries Entries) (described []report.Coverage) {
	for _, entry := range entries.InUse() {
		covered := report.Coverage{Type: entry.Type(), Name: entry.Name, Answered: map[string]int{}}
		for _, operation := range entry.Operations() {
			covered.Answered[operation] = c.Answers(entry, operation)
		}
		described = append(described, covered)
	}
	return described
}
