package checks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/webhooks"
)

const errDeniesNothing = check.Skipped("the operator has no validating entry, and no case is for it to deny")

func casesWhere(all []*cases.Case, wanted func(*cases.Case) bool) []*cases.Case {
	return slices.DeleteFunc(slices.Clone(all), func(c *cases.Case) bool { return !wanted(c) })
}

func admissionEntries(snapshot *webhooks.Snapshot) webhooks.Entries {
	return snapshot.Followed().OfType(webhooks.Validating, webhooks.Mutating)
}

func admitOne(ctx context.Context, t *check.T, request check.Request) (check.Answer, error) {
	answers, err := t.Admit(ctx, request)
	if err != nil {
		return check.Answer{}, err
	}
	return answers[0], nil
}

// judgeCases sends the cases, lists every one that goes wrong as evidence, and returns the first.
func judgeCases(ctx context.Context, t *check.T, list []*cases.Case, judge func(*cases.Case, check.Answer) error) ([]check.Answer, error) {
	if others := t.Facts().OtherVersions; others > 0 {
		t.Notef("%s for other Kubernetes versions", check.Count(others, "case of the scenario is", "cases of the scenario are"))
	}
	answers, err := t.Admit(ctx, check.DryRuns(list...)...)
	if err != nil {
		return nil, err
	}
	var wrong []error
	for i, c := range list {
		if err := judge(c, answers[i]); err != nil {
			wrong = append(wrong, fmt.Errorf("%s: %w", filepath.Base(c.Position), err))
			t.Notef("%v", wrong[len(wrong)-1])
		}
	}
	if len(wrong) > 0 {
		return nil, fmt.Errorf("%d of %s went wrong, first %w", len(wrong), check.Count(len(list), "case", "cases"), wrong[0])
	}
	return answers, nil
}

// deniedCanaries returns invalid objects that the operator is known to deny.
func deniedCanaries(t *check.T) ([]*cases.Case, error) {
	denied := casesWhere(t.Facts().Canaries, func(c *cases.Case) bool { return c.Expect == cases.Denied })
	switch {
	case len(denied) > 0:
		return denied, nil
	case len(t.Start.Entries.OfType(webhooks.Validating)) == 0:
		return nil, errDeniesNothing
	case !listsAny(t.Start.Entries.OfType(webhooks.Validating), "CREATE"):
		return nil, check.Skipped("no validating entry is called on CREATE, so there is no invalid object to create")
	}
	return nil, check.NotRun("it needs a case that the webhook denies on create; see rejects-invalid")
}

// listsAny reports whether some entry asks to be called on one of the operations.
func listsAny(entries webhooks.Entries, operations ...string) bool {
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(entry.Operations(), func(listed string) bool { return slices.Contains(operations, listed) })
	})
}

// works says what a healthy state has shown, which without a canary is only the handshakes.
func works(t *check.T) string {
	if len(t.Facts().Canaries) == 0 {
		return "the pods are trusted (no case reaches them)"
	}
	return "admission works"
}

// underTraffic does an action while requests are sent on a clock, and shows their timeline.
func underTraffic(ctx context.Context, t *check.T, action check.Action) (*check.Record, error) {
	if len(t.Facts().Canaries) == 0 && !listsAny(t.Start.Entries, "CREATE", webhooks.Convert) {
		return nil, check.Skipped("the traffic is made of creations, and no entry is called on CREATE")
	}
	if len(t.Facts().Canaries) == 0 {
		return nil, check.NotRun("no case reaches an entry, so there is nothing to send; add a manifest under `cases`")
	}
	// A pod that is on its way out from an earlier check must not be counted against this one.
	calm := check.Wait{For: "a calm install to start from", Until: []webhooks.Rule{webhooks.Calm}, State: check.Proven}
	if _, err := t.Await(ctx, calm); err != nil {
		return nil, err
	}
	record, err := t.Act(ctx, check.UnderTraffic{Action: action})
	t.ShowTimeline(record)
	return record, err
}
