package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	// canaryTries bounds the cost of each look at an operator that gets every case wrong.
	canaryTries = 10
	// The API server takes a moment to learn of a new entry. After that, a wrong answer may be a hidden failure.
	suspectHiddenFailure = 2 * time.Second
)

// Canaries are cases that reach an entry and that the operator gets right: at most one for each kind and verdict.
// They show that admission works.
type Canaries struct {
	*Sender
	// IsFinal is set once the first install has settled. Until then each look chooses anew.
	IsFinal bool
	// HasHadItsTime is set if the first install's wait ended on an answer that does not change.
	HasHadItsTime bool

	cases    []*cases.Case
	explorer *explore.Explorer
	chosen   []*cases.Case
	// ofPolicies show only that the policies beside a webhook work. They are not listed, since they hold while the webhook is down.
	ofPolicies []*cases.Case
	// wrongSince is when the answers began to be clear and wrong.
	wrongSince time.Time
}

// List has those that were chosen and, where none of them is invalid, a variation that the operator denies.
func (k *Canaries) List() []*cases.Case { return k.explorer.WithStandIn(k.chosen) }

// Restart forgets how long the answers have been wrong, for a new install.
func (k *Canaries) Restart() { k.wrongSince = time.Time{} }

func (k *Canaries) expecting(verdict cases.Verdict) []*cases.Case {
	return slices.DeleteFunc(slices.Clone(k.chosen), func(c *cases.Case) bool { return c.Expect != verdict })
}

// judgeCanary also asks for the defaults, which are all that shows a mutating entry at work.
func judgeCanary(c *cases.Case, outcome cases.Outcome) error {
	if err := c.JudgeVerdict(outcome); err != nil || outcome.Object == nil {
		return err
	}
	return c.JudgeDefaults(outcome)
}

// definiteIf marks an answer that waiting does not change. A pod on its way out may give any.
func definiteIf(outcome cases.Outcome, snapshot *webhooks.Snapshot, err error) error {
	if err != nil && outcome.Definite() && webhooks.Calm(snapshot) == nil {
		return await.Definite{Err: err}
	}
	return err
}

// Judge returns nil if each canary gets its verdict.
func (k *Canaries) Judge(ctx context.Context, snapshot *webhooks.Snapshot) error {
	if !k.IsFinal {
		return k.choose(ctx, snapshot)
	}
	for _, canary := range slices.Concat(k.List(), k.ofPolicies) {
		outcome, err := k.Namespaces.admitter().Try(ctx, canary)
		if err != nil {
			return err
		}
		if err := judgeCanary(canary, outcome); err != nil {
			return definiteIf(outcome, snapshot, err)
		}
	}
	return nil
}

// candidates are the cases of one kind and verdict.
type candidates struct {
	kind     string
	verdict  cases.Verdict
	tries    int
	unserved bool
	canary   *cases.Case
	// ofPolicy is one that a policy beside a webhook gets right.
	ofPolicy *cases.Case
	// failure is the first wrong answer, and outcome that answer.
	failure error
	outcome cases.Outcome
}

// choose takes cases that the operator gets right, so that one wrong rule does not fail every
// check that needs a probe. Each kind that an entry selects must have a valid one, and some kind an invalid one.
func (k *Canaries) choose(ctx context.Context, snapshot *webhooks.Snapshot) error {
	groups, err := k.tryCandidates(ctx)
	if err != nil {
		return err
	}
	k.chosen, k.ofPolicies = nil, nil
	for _, group := range groups {
		if group.canary != nil {
			k.chosen = append(k.chosen, group.canary)
		}
		if group.ofPolicy != nil {
			k.ofPolicies = append(k.ofPolicies, group.ofPolicy)
		}
	}
	denies := slices.ContainsFunc(slices.Concat(k.chosen, k.ofPolicies), func(c *cases.Case) bool { return c.Expect == cases.Denied })
	for _, group := range groups {
		isNeeded := group.verdict == cases.Accepted || !denies
		if cmp.Or(group.canary, group.ofPolicy) != nil || group.failure == nil || !isNeeded {
			continue
		}
		err := k.howLasting(ctx, group, snapshot)
		// A kind that never came is a bad sample, which accepts-valid reports, and which blocks nothing.
		if !group.unserved || !errors.As(err, &await.Final{}) {
			return err
		}
	}
	return nil
}

func (k *Canaries) tryCandidates(ctx context.Context) (groups []*candidates, err error) {
	selector, err := k.Namespaces.newSelector(ctx)
	if err != nil {
		return nil, err
	}
	// Those with defaults come first, since they show more.
	ordered := slices.Clone(k.cases)
	slices.SortStableFunc(ordered, func(a, b *cases.Case) int { return min(len(b.Defaults), 1) - min(len(a.Defaults), 1) })
	for _, c := range ordered {
		if c.Base != nil || c.Expect == cases.Refused {
			continue
		}
		kind := c.Object.GroupVersionKind().String()
		index := slices.IndexFunc(groups, func(group *candidates) bool { return group.kind == kind && group.verdict == c.Expect })
		if index < 0 {
			index = len(groups)
			groups = append(groups, &candidates{kind: kind, verdict: c.Expect})
		}
		if err := groups[index].try(ctx, selector, c); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

func (g *candidates) try(ctx context.Context, selector *selector, c *cases.Case) error {
	if g.canary != nil || g.tries == canaryTries {
		return nil
	}
	selection, err := selector.selectionOf(ctx, c)
	if err != nil {
		return err
	}
	// An operator may install its own CRDs, so a kind that is not served yet is waited for.
	g.unserved = selection.Request.Resource.Empty()
	isToCome := g.unserved && namesGroup(selector.entries, c.Object.GroupVersionKind().Group)
	if c.Expect == cases.Accepted && !selection.Reaches() && !isToCome {
		return nil
	}
	g.tries++
	outcome, err := selector.admitter.Try(ctx, c)
	if err != nil {
		return err
	}
	wrong := c.JudgeVerdict(outcome)
	switch {
	case wrong != nil && g.failure == nil:
		g.failure, g.outcome = wrong, outcome
	case wrong != nil, !selection.Reaches():
	case outcome.ByPolicy && !outcome.IsFrom(selector.entries):
		// Somebody else's denial is for rejects-invalid to report.
	case len(selector.entries.InUse().Webhooks()) > 0 && (outcome.ByPolicy || len(selection.Entries.Webhooks()) == 0):
		g.ofPolicy = cmp.Or(g.ofPolicy, asCanary(c, outcome))
	default:
		g.canary = asCanary(c, outcome)
	}
	return nil
}

// asCanary leaves out wrong defaults, which are for accepts-valid to report, and for no other check.
func asCanary(c *cases.Case, outcome cases.Outcome) *cases.Case {
	if judgeCanary(c, outcome) == nil {
		return c
	}
	plain := *c
	plain.Defaults = nil
	return &plain
}

func namesGroup(entries webhooks.Entries, group string) bool {
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(entry.Rules, func(rule admissionv1.RuleWithOperations) bool { return slices.Contains(rule.APIGroups, group) })
	})
}

// howLasting returns a group's failure, marked as final or definite where waiting is of no use.
func (k *Canaries) howLasting(ctx context.Context, group *candidates, snapshot *webhooks.Snapshot) error {
	if group.outcome.Verdict == cases.CallFailed || group.outcome.Verdict == cases.Panicked {
		k.wrongSince = time.Time{}
		return definiteIf(group.outcome, snapshot, group.failure)
	}
	k.wrongSince = cmp.Or(k.wrongSince, time.Now())
	wrongFor := time.Since(k.wrongSince)
	// Clear answers that stay wrong are not a slow start.
	if timeouts := k.Timeouts; wrongFor > max(timeouts.Repair, timeouts.Converge/4) {
		return await.Final{Err: group.failure}
	}
	failOpen := snapshot.Followed().Where(webhooks.Entry.FailsOpen)
	if len(failOpen) > 0 && wrongFor > suspectHiddenFailure && wrongFor < 2*suspectHiddenFailure {
		if _, err := k.Reconnect(ctx, snapshot, failOpen); errors.As(err, &await.Final{}) {
			return err
		}
	}
	return group.failure
}

// maxGeneratedCanaries bounds the cost of each look, unless it takes more to have one for each Service.
const maxGeneratedCanaries = 3

// Generate takes generated objects for the valid canaries, where the scenario has no valid case.
// It fails if no call gets through at all.
func (k *Canaries) Generate(ctx context.Context) error {
	if slices.ContainsFunc(k.cases, func(c *cases.Case) bool { return c.Expect == cases.Accepted && c.Base == nil }) {
		return nil
	}
	specimens, err := k.explorer.Specimens(ctx)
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
		for _, entry := range specimen.CreationCalls().Webhooks() {
			endpoint, _ := entry.Endpoint()
			isWanted := len(canaries) < maxGeneratedCanaries || !slices.Contains(reached, endpoint)
			if isWanted && !slices.Contains(canaries, specimen.Best().Case) {
				canaries = append(canaries, specimen.Best().Case)
			}
			reached = append(reached, endpoint)
		}
	}
	k.chosen = append(canaries, k.chosen...)
	if len(canaries) == 0 && failed != nil {
		return remedy.With(assert.Wanted("an answer for a generated "+failed.Case.Object.GetKind(), "%s", failed.Outcome), failed.Advice())
	}
	return nil
}
