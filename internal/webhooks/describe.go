package webhooks

import (
	"slices"

	"github.com/hookproof/hookproof/pkg/report"
)

// Describe gives the entries that are in use as a report has them.
func Describe(entries Entries) (described []report.Webhook) {
	for _, entry := range entries.InUse() {
		webhook := report.Webhook{Type: entry.Type(), Name: entry.Name, Path: entry.Path()}
		if entry.Type() == Conversion {
			webhook.Rules = []string{"convert " + entry.Name}
		}
		if entry.FailurePolicy != nil {
			webhook.FailurePolicy = string(*entry.FailurePolicy)
		}
		for _, trigger := range entry.Triggers() {
			webhook.Rules = append(webhook.Rules, trigger.String())
		}
		slices.Sort(webhook.Rules)
		described = append(described, webhook)
	}
	return described
}

// DescribeChains gives the walk of each backend as a report has it, with each link's first problem.
func DescribeChains(snapshot *Snapshot) (chains []report.Chain) {
	for _, backend := range snapshot.Backends {
		chain := report.Chain{Service: backend.ServerName()}
		for _, link := range Walk(backend, snapshot.At) {
			described := report.Link{Kind: link.Kind, Name: link.Name, Detail: link.Detail}
			if len(link.Problems) > 0 {
				described.Problem = link.Problems[0].Err.Error()
			}
			chain.Links = append(chain.Links, described)
		}
		chains = append(chains, chain)
	}
	return chains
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
