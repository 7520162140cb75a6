package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/cases"
)

var acceptsValid = &Check{
	ID: "accepts-valid", Level: Required, Needs: working,
	Holds:      "Every valid case is accepted, with the warnings and defaults that it expects.",
	How:        "Sends each as a server-side dry run with strict field validation. For an update it stores the base first, and removes it afterwards.",
	Why:        "A webhook that refuses good objects is an outage, and looks just like one that works to a test that sends only bad ones.",
	InTheField: "The handler panics on an object with an optional part left out. An entry sends it another kind than it decodes.",
	Remedy:     "Send the case with `kubectl create --dry-run=server`, and read the operator's log in the diagnostics.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		valid := casesWhere(t, func(c *cases.Case) bool { return c.Expect == cases.Accepted })
		if len(valid) == 0 {
			return "", notRun("the scenario has no valid case; list a manifest, such as one of your samples, under `cases`")
		}
		_, err := judgeCases(ctx, t, valid, (*cases.Case).Judge)
		return count(len(valid), "valid case", "valid cases") + " accepted", err
	},
}
