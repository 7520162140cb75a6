package checks

import (
	"context"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rejectsInvalid = &Check{
	ID: "rejects-invalid", Level: Required, Needs: working,
	Holds:      "Every invalid case, create and update, is refused at the layer and field that it expects, and at least one by the operator's webhook.",
	How:        "Sends each as a dry run, and tells a denial from a failed call, a panic and a schema refusal by the start of the message.",
	Why:        "With TLS in order, a webhook can still never be asked, and nothing reports that.",
	InTheField: "The rule lists CREATE alone. A selector leaves out ordinary namespaces. The validation has unit tests, and is not connected to the handler.",
	Remedy:     "Make the entry's rules and selectors cover the operation and the namespace, and have the denial name the field.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		invalid := casesWhere(t, func(c *cases.Case) bool { return c.Expect != cases.Accepted })
		if err := acceptsAnything(ctx, t); err != nil {
			return "", err
		}
		outcomes, err := judgeCases(ctx, t, invalid, func(c *cases.Case, outcome cases.Outcome) error {
			isOperators := func(entry probe.Entry) bool { return entry.Name == outcome.Webhook }
			if outcome.Verdict == cases.Denied && !slices.ContainsFunc(t.Start.Entries, isOperators) {
				return assert.Wanted(c.String()+" to be "+string(c.Expect)+" by the operator", "%s", outcome)
			}
			return c.Judge(outcome)
		})
		if err != nil {
			return "", err
		}
		denied := len(slices.DeleteFunc(outcomes, func(outcome cases.Outcome) bool { return outcome.Verdict != cases.Denied }))
		if denied == 0 {
			return "", notRun("no case is for the webhook to deny; copy a sample, break a field that the webhook checks, list it under `cases`, and give it " +
				"`metadata: {annotations: {hookproof/expect: denied, hookproof/fields: spec.theField}}`")
		}
		return fmt.Sprintf("%d denied by the webhook, %d refused by the schema", denied, len(invalid)-denied), nil
	},
}

// acceptsAnything guards against a webhook so broken that it denies everything.
func acceptsAnything(ctx context.Context, t *Trial) error {
	valid := casesWhere(t, func(c *cases.Case) bool { return c.Expect == cases.Accepted && c.Base == nil })
	for _, c := range valid {
		if outcome, err := t.Admitter.Try(ctx, c.Object); err != nil || outcome.Verdict == cases.Accepted {
			return err
		}
	}
	if len(valid) > 0 {
		return notRun("a denial proves nothing while no valid case is accepted; see accepts-valid")
	}
	return nil
}
