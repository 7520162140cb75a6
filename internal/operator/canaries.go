package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/webhooks"
)

const (
	// canaryTries bounds the cost of each look at an operator that gets every case wrong.
	canaryTries = 10
	// The API server takes a moment to learn of a new entry. After that, a wrong answer may be a hidden failure.
	suspectHiddenFailure = 2 * time.Second
)

func (s *caseSet) canariesThat(verdict cases.Verdict) []*cases.Case {
	return slices.DeleteFunc(slices.Clone(s.canaries), func(c *cases.Case) bool { return c.Expect != verdict })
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

func (o *Operator) admissionWorks(ctx context.Context, snapshot *webhooks.Snapshot) error {
	if !o.cases.chosen {
		return o.chooseCanaries(ctx, snapshot)
	}
	for _, canary := range o.canaries() {
		outcome, err := o.cases.admitter.Try(ctx, canary)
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
	// failure is the first wrong answer, and outcome that answer.
	failure error
	outcome cases.Outcome
}

// chooseCanaries takes cases that the operator gets right, so that one wrong rule does not fail every
// check that needs a probe. Each kind that an entry selects must have a valid one, and some kind an invalid one.
func (o *Operator) chooseCanaries(ctx context.Context, snapshot *webhooks.Snapshot) error {
	groups, err := o.tryCandidates(ctx)
	if err != nil {
		return err
	}
	o.cases.canaries = nil
	for _, group := range groups {
		if group.canary != nil {
			o.cases.canaries = append(o.cases.canaries, group.canary)
		}
	}
	denies := len(o.cases.canariesThat(cases.Denied)) > 0
	for _, group := range groups {
		isNeeded := group.verdict == cases.Accepted || !denies
		if group.canary != nil || group.failure == nil || !isNeeded {
			continue
		}
		err := o.howLasting(ctx, group, snapshot)
		// A kind that never came is a bad sample, which accepts-valid reports, and which blocks nothing.
		if !group.unserved || !errors.As(err, &await.Final{}) {
			return err
		}
	}
	return nil
}

func (o *Operator) tryCandidates(ctx context.Context) (groups []*candidates, err error) {
	selector, err := o.newSelector(ctx)
	if err != nil {
		return nil, err
	}
	// Those with defaults come first, since they show more.
	ordered := slices.Clone(o.cases.all)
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
	case judgeCanary(c, outcome) != nil:
		// Wrong defaults are for accepts-valid to report, and for no other check.
		plain := *c
		plain.Defaults = nil
		g.canary = &plain
	default:
		g.canary = c
	}
	return nil
}

func namesGroup(entries webhooks.Entries, group string) bool {
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(entry.Rules, func(rule admissionv1.RuleWithOperations) bool { return slices.Contains(rule.APIGroups, group) })
	})
}

// howLasting returns a group's failure, marked as final or definite where waiting is of no use.
func (o *Operator) howLasting(ctx context.Context, group *candidates, snapshot *webhooks.Snapshot) error {
	if group.outcome.Verdict == cases.CallFailed || group.outcome.Verdict == cases.Panicked {
		o.cases.wrongSince = time.Time{}
		return definiteIf(group.outcome, snapshot, group.failure)
	}
	o.cases.wrongSince = cmp.Or(o.cases.wrongSince, time.Now())
	wrongFor := time.Since(o.cases.wrongSince)
	// Clear answers that stay wrong are not a slow start.
	if timeouts := o.timeouts(); wrongFor > max(timeouts.Repair, timeouts.Converge/4) {
		return await.Final{Err: group.failure}
	}
	failOpen := snapshot.Followed().Where(webhooks.Entry.FailsOpen)
	if len(failOpen) > 0 && wrongFor > suspectHiddenFailure && wrongFor < 2*suspectHiddenFailure {
		if _, err := o.reconnect(ctx, snapshot, failOpen); errors.As(err, &await.Final{}) {
			return err
		}
	}
	return group.failure
}
