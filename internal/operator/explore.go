package operator

import (
	"context"
	"slices"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/remedy"
	"github.com/hookproof/hookproof/internal/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Explorer is the run's one, so that all checks share what it has found.
func (o *Operator) Explorer() *explore.Explorer { return o.explorer }

// exploredCluster implements explore.Cluster.
type exploredCluster struct{ *Operator }

func (c exploredCluster) Send(ctx context.Context, list ...*cases.Case) ([]cases.Outcome, error) {
	requests := check.DryRuns(list...)
	for i := range requests {
		requests[i].Unmask = true
	}
	return c.sendUnmasked(ctx, requests)
}

func (c exploredCluster) SendPatiently(ctx context.Context, sent *cases.Case) (cases.Outcome, error) {
	return c.sendPatiently(ctx, sent)
}

// targets leaves out the entries that have a URL: a generated object is sent to nothing but the operator's pods.
func (o *Operator) targets(ctx context.Context) ([]explore.Target, error) {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	served, err := observe.Kinds(ctx, o.client)
	if err != nil {
		return nil, err
	}
	for _, kind := range served {
		kind.Sampled = slices.ContainsFunc(o.explorer.Cases, func(c *cases.Case) bool { return c.Object.GroupVersionKind() == kind.GroupVersionKind })
	}
	namespaces, err := o.namespaceLabels(ctx)
	if err != nil {
		return nil, err
	}
	usual := webhooks.Namespace{Name: o.CaseNamespace(), Labels: namespaces[o.CaseNamespace()]}
	targets := explore.Targets(snapshot.Followed(), served, usual, func(entry webhooks.Entry) (webhooks.Namespace, bool) {
		return entry.NamespaceFor(admit.DefaultNamespace, o.lookUpIn(namespaces))
	})
	return targets, observe.ReadSchemas(ctx, o.client, targets)
}

// maxGeneratedCanaries bounds the cost of each look, unless it takes more to have one for each Service.
const maxGeneratedCanaries = 3

// generateCanaries takes generated objects for the valid canaries, where the scenario has no valid case.
// It fails if no call gets through at all.
func (o *Operator) generateCanaries(ctx context.Context) error {
	specimens, err := o.explorer.Specimens(ctx)
	if err != nil {
		return err
	}
	var canaries []*cases.Case
	var reached []webhooks.Endpoint
	var failed *explore.Trial
	for _, specimen := range specimens {
		if best := specimen.Best(); best.Verdict == cases.CallFailed {
			failed = best
		}
		// An own namespace might not suit a later install, which is elsewhere.
		if len(specimen.Valid) == 0 || !specimen.Usual {
			continue
		}
		for _, entry := range specimen.Calls("CREATE", webhooks.Validating, webhooks.Mutating, webhooks.Conversion) {
			endpoint, _ := entry.Endpoint()
			isWanted := len(canaries) < maxGeneratedCanaries || !slices.Contains(reached, endpoint)
			if isWanted && !slices.Contains(canaries, specimen.Best().Case) {
				canaries = append(canaries, specimen.Best().Case)
			}
			reached = append(reached, endpoint)
		}
	}
	o.cases.canaries = append(canaries, o.cases.canaries...)
	if len(canaries) == 0 && failed != nil {
		return remedy.With(assert.Wanted("an answer for a generated "+failed.Case.Object.GetKind(), "%s", failed.Outcome), failed.Advice())
	}
	return nil
}

// canaries are those that were chosen and, where none of them is invalid, a variation that the operator denies.
func (o *Operator) canaries() []*cases.Case { return o.explorer.WithStandIn(o.cases.canaries) }
