package checks

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

const errDeniesNothing = check.Skipped("the operator has no validating entry, and no case is for it to deny")

func admissionEntries(snapshot *webhooks.Snapshot) webhooks.Entries {
	return snapshot.Followed().OfType(webhooks.Validating, webhooks.Mutating)
}

// deniers are the entries and the admission policies that can deny an object.
func deniers(snapshot *webhooks.Snapshot) webhooks.Entries {
	return snapshot.WithPolicies().OfType(webhooks.Validating)
}

func countPolicies(entries webhooks.Entries) string {
	return check.Count(len(entries.Policies().Distinct()), "admission policy", "admission policies")
}

func admitOne(ctx context.Context, t *check.T, request cases.Request) (cases.Answer, error) {
	answers, err := t.Admit(ctx, request)
	if err != nil {
		return cases.Answer{}, err
	}
	return answers[0], nil
}

// callsDuring does some work, and returns the calls that the API server counted meanwhile.
func callsDuring(ctx context.Context, t *check.T, work func() error) (webhooks.Coverage, error) {
	before, err := t.Coverage(ctx)
	if err != nil {
		return webhooks.Coverage{}, err
	}
	if err := work(); err != nil {
		return webhooks.Coverage{}, err
	}
	after, err := t.Coverage(ctx)
	return after.Since(before), err
}

// judgeCases sends the cases, lists every one that goes wrong as evidence, and returns the first.
func judgeCases(ctx context.Context, t *check.T, list []*cases.Case, judge func(*cases.Case, cases.Answer) error) ([]cases.Answer, error) {
	if others := t.Facts().OtherVersions; others > 0 {
		t.Notef("%s for other Kubernetes versions", check.Count(others, "case of the scenario is", "cases of the scenario are"))
	}
	answers, err := t.Admit(ctx, cases.DryRuns(list...)...)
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

// deniedCanaries returns invalid objects that the operator is known to deny. With no such case, one is sought among the variations.
// Where there is a webhook, a policy's denial does not count.
func deniedCanaries(ctx context.Context, t *check.T) ([]*cases.Case, error) {
	known := func() []*cases.Case {
		return lists.Where(t.Facts().Canaries, func(c *cases.Case) bool { return c.Expect == cases.Denied })
	}
	validating := t.Start.Entries.OfType(webhooks.Validating)
	if t.Start.HasOnlyPolicies() {
		validating = deniers(t.Start)
	}
	switch {
	case len(known()) > 0:
		return known(), nil
	case len(validating) == 0:
		return nil, errDeniesNothing
	case !listsAny(validating, "CREATE"):
		return nil, check.Skipped("no validating entry is called on CREATE, so there is no invalid object to create")
	}
	found, err := foundDenials(ctx, t)
	if err != nil {
		return nil, err
	}
	if !t.Start.HasOnlyPolicies() && !slices.ContainsFunc(found, func(denial explore.Denial) bool { return !denial.ByPolicy }) {
		return nil, check.Skipped("of the package, only its policies denied an object; if the webhook has a rule, add a case with `hookproof/expect: denied`")
	}
	if len(known()) == 0 {
		return nil, check.Skipped("only an object with generateName was denied, which cannot stand in for an invalid case")
	}
	return known(), nil
}

// foundDenials returns at least one variation that is denied while its parent is accepted.
func foundDenials(ctx context.Context, t *check.T) ([]explore.Denial, error) {
	validates := func(s *explore.Specimen) bool { return len(s.Calls("CREATE", webhooks.Validating)) > 0 }
	specimens, err := explored(ctx, t, validates, "")
	if errors.Is(err, explore.ErrNoVariations) {
		return nil, check.Skipped("no case is for the webhook to deny, and looking for one needs --disrupt")
	}
	if errors.As(err, new(check.Skipped)) || errors.Is(err, errNoSpecimen) {
		return nil, check.NotRun("no case is for the webhook to deny, and no valid object could be made to vary; list a sample under `cases`")
	} else if err != nil {
		return nil, err
	}
	if denials := t.Explorer().Explored().Denials(); len(denials) > 0 {
		return denials, nil
	}
	calls, err := t.Coverage(ctx)
	if err != nil {
		return nil, err
	}
	accepted := 0
	for _, specimen := range specimens {
		// The API server does not count what a policy accepts.
		if asked := specimen.Calls("CREATE", webhooks.Validating); len(calls.Called(asked.Webhooks())) > 0 || len(asked.Webhooks()) == 0 {
			accepted += len(specimen.Valid) + len(lists.Where(specimen.Variations, func(trial *explore.Trial) bool { return trial.Accepted() }))
		}
	}
	if accepted == 0 {
		return nil, check.NotRun("no case is for the webhook to deny, and no validating entry answered for a generated object; see entries-answer")
	}
	who := "the validating webhook answers, and"
	if len(t.Start.Entries.OfType(webhooks.Validating)) == 0 {
		who = "an admission policy is in force, and"
	}
	return nil, check.Skipped(fmt.Sprintf("%s denied none of %s; if it has a rule, add a case with `hookproof/expect: denied`",
		who, check.Count(accepted, "object", "objects")))
}

// listsAny reports whether some entry asks to be called on one of the operations.
func listsAny(entries webhooks.Entries, operations ...string) bool {
	return slices.ContainsFunc(entries, func(entry webhooks.Entry) bool {
		return slices.ContainsFunc(entry.Operations(), func(listed string) bool { return slices.Contains(operations, listed) })
	})
}

// works says what a healthy state has shown, which without a canary is only the handshakes.
func works(t *check.T) string {
	if len(t.Facts().Canaries) == 0 && t.Facts().HasOnlyPolicies() {
		return "the policies are in place (no case reaches them)"
	}
	if len(t.Facts().Canaries) == 0 {
		return "the pods are trusted (no case reaches them)"
	}
	return "admission works"
}

// underTraffic does an action while requests are sent on a clock, and shows their timeline.
func underTraffic(ctx context.Context, t *check.T, action check.Action) (*check.Record, error) {
	if err := prepareTraffic(ctx, t); err != nil {
		return nil, err
	}
	record, err := t.Act(ctx, check.UnderTraffic{Action: action})
	t.ShowTimeline(record)
	return record, err
}

// actAndFeed does an action, and under traffic if a later check wants to judge that.
func actAndFeed(ctx context.Context, t *check.T, action check.Action, later string, judge func(*check.T, *check.Record) (string, error)) (*check.Record, error) {
	// Whatever keeps the traffic from starting is for the later check to report.
	if !t.Wanted(later) || prepareTraffic(ctx, t) != nil {
		return t.Act(ctx, action)
	}
	record, err := t.Act(ctx, check.UnderTraffic{Action: action})
	switch lacksTraffic := errors.As(err, &check.NoTraffic{}); {
	case lacksTraffic && record.Traffic == nil:
		return t.Act(ctx, action)
	case lacksTraffic:
		return record, nil
	case err == nil:
		t.Feed(ctx, later, func(_ context.Context, t *check.T) (string, error) {
			t.ShowTimeline(record)
			return judge(t, record)
		})
	}
	return record, err
}

func prepareTraffic(ctx context.Context, t *check.T) error {
	// Only an invalid object shows that one slips through. There need not be any.
	if _, err := deniedCanaries(ctx, t); err != nil && !errors.As(err, new(check.Skipped)) && !errors.As(err, new(check.NotRun)) {
		return err
	}
	if len(t.Facts().Canaries) == 0 && !listsAny(t.Start.Entries, "CREATE", webhooks.Convert) {
		return check.Skipped("the traffic is made of creations, and no entry is called on CREATE")
	}
	if len(t.Facts().Canaries) == 0 {
		return check.NotRun("no case reaches an entry, so there is nothing to send; add a manifest under `cases`")
	}
	_, err := t.Await(ctx, check.CalmAnd(check.Proven))
	return err
}

// noRequestFailed blames nobody where pods ended without the preStop that the package gives them.
func noRequestFailed(t *check.T, record *check.Record) error {
	err := record.NoRequestFailed()
	if err == nil || webhooks.Undisturbed(record.Start.Pods(), record.End.Pods()) == nil {
		return err
	}
	return unlessPreStopIsMissing(t, err)
}

// unlessPreStopIsMissing does not blame the operator for what the image that hookproof built lacks.
func unlessPreStopIsMissing(t *check.T, failure error) error {
	missing := t.Facts().MissingPreStop
	if missing == "" {
		return failure
	}
	return fmt.Errorf("requests failed as pods ended, but %s; add it under `with`, or use `dockerfile`", missing)
}
