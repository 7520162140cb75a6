package checks

import (
	"context"

	"github.com/hookproof/hookproof/internal/judge/check"
)

var rulesAsShipped = &check.Check{
	ID: "rules-as-shipped", Level: check.Recommended, Revision: 2, GuardsEntries: true, Needs: []string{"installs", "webhooks-registered"},
	Holds:      "The running operator has not removed an entry, a resource or an operation that the package ships. Adding is fine.",
	How:        "Compares the entries on the cluster with those of the rendered manifests, or of the bundle's webhookdefinitions.",
	Why:        "Users read the package to learn what is checked. What the operator takes out at run time is not, and every sync puts it back for a moment.",
	InTheField: "The chart lists CREATE, UPDATE and DELETE, and the operator rewrites that to DELETE alone.",
	Remedy:     "Generate the shipped rules and the operator's own from one source, or leave the configuration to the operator alone.",
	Skip:       unlessInstalls,
	Run: func(_ context.Context, t *check.T) (string, error) {
		baseline := t.Facts().Baseline
		shipped := baseline.Shipped.InUse()
		if len(shipped) == 0 {
			return "", check.Skipped("the package ships no entry")
		}
		return "nothing is missing from the " + check.Count(len(shipped), "entry", "entries") + " that the package ships", baseline.KeepsShipped(t.Start)
	},
}
