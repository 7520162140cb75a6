package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

var rejectsInvalid = &check.Check{
	ID: "rejects-invalid", Level: check.Required, Needs: working,
	Holds:      "Every invalid case is refused at the layer and field that it expects, and at least one by the operator's webhook or admission policy.",
	How:        "Sends each as a dry run, and tells a denial from a failed call, a panic, a policy's error and a schema refusal by the start of the message. With no case for the webhook to deny, it looks for a denied variation of a valid object. It skips if the webhook denies none, or there is no validating entry.",
	Why:        "With TLS in order, a webhook can still never be asked, and nothing reports that.",
	InTheField: "The rule lists CREATE alone. A selector leaves out ordinary namespaces. The validation has unit tests, and is not connected to the handler.",
	Remedy:     "Make the entry's rules and selectors cover the operation and the namespace, and have the denial name the field.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if err := acceptsAnything(ctx, t); err != nil {
			return "", err
		}
		invalid := lists.Where(t.Facts().Cases, func(c *cases.Case) bool { return c.Expect != cases.Accepted })
		answers, err := judgeCases(ctx, t, invalid, func(c *cases.Case, answer cases.Answer) error { return judgeInvalid(t, c, answer) })
		if err != nil {
			return "", err
		}
		denied := lists.Count(answers, func(answer cases.Answer) bool { return answer.Verdict == cases.Denied })
		byPolicy := lists.Count(answers, func(answer cases.Answer) bool { return answer.ByPolicy })
		switch {
		case byPolicy > 0:
			return fmt.Sprintf("%d denied by a policy, %d by a webhook, %d refused by the schema", byPolicy, denied-byPolicy, len(invalid)-denied), nil
		case denied > 0:
			return fmt.Sprintf("%d denied by the webhook, %d refused by the schema", denied, len(invalid)-denied), nil
		case len(deniers(t.Start)) == 0:
			return "", errDeniesNothing
		case !listsAny(deniers(t.Start), "CREATE"):
			return "", check.Skipped("no validating entry is called on CREATE, and no case is an update or a deletion for one to deny")
		}
		found, err := foundDenials(ctx, t)
		if err != nil {
			return "", err
		}
		t.Notef("%s is denied: %s", found[0].Trial, found[0].Message)
		return check.Count(len(found), "denial was", "denials were") + " found by varying valid objects, and not asked for by a case", nil
	},
}

func judgeInvalid(t *check.T, c *cases.Case, answer cases.Answer) error {
	if answer.Verdict == cases.Denied && !answer.IsFrom(t.Start.WithPolicies()) {
		err := assert.Wanted(c.String()+" to be "+string(c.Expect)+" by the operator", "%s", answer.Outcome)
		return remedy.With(err, "Change the case so that only the operator denies it, since another webhook or policy on this cluster does so first.")
	}
	err := c.Judge(answer.Outcome)
	if err == nil || answer.Verdict != cases.Accepted {
		return err
	}
	if c.Expect == cases.Refused {
		return remedy.With(err, "Add the rule to the CRD's schema, or correct the case.")
	}
	// A mutating entry that does select it says nothing of the validating one that was meant to deny it.
	selection := answer.Selection
	if validating := deniers(t.Start); len(validating) > 0 {
		selection = validating.Select(selection.Request)
	}
	if selection.Reaches() {
		return err
	}
	return remedy.With(fmt.Errorf("%s: %w", selection.WhyNot(), err), selection.Advice())
}

// acceptsAnything guards against a webhook so broken that it denies everything.
func acceptsAnything(ctx context.Context, t *check.T) error {
	reached := false
	for _, c := range lists.Where(t.Facts().Cases, func(c *cases.Case) bool { return c.Expect == cases.Accepted && c.Base == nil }) {
		answer, err := admitOne(ctx, t, cases.Request{Case: c})
		if err != nil {
			return err
		}
		if answer.Selection.Reaches() && answer.Verdict == cases.Accepted {
			return nil
		}
		reached = reached || answer.Selection.Reaches()
	}
	if reached {
		return check.NotRun("a denial proves nothing while no valid case is accepted; see accepts-valid")
	}
	return nil
}
