package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
)

var relocatable = &check.Check{
	ID: "relocatable", Level: check.Recommended, Effect: check.Replaces, GuardsEntries: true, Needs: working,
	Holds:      "It works under another namespace and release name, with the same entries and rules.",
	How:        "Clears the cluster and installs elsewhere. For a kustomization it changes `namespace` in the root file, as `kustomize edit set namespace` does. It skips if the webhooks work but have stayed in their old namespace.",
	Why:        "Users choose their own names, and the certificate has to follow.",
	InTheField: "The SAN, the Service reference or the injection annotation spells out the default namespace.",
	Remedy:     "Derive every such name from the release and its namespace; in kustomize, with replacements.",
	Skip:       func(facts check.Facts) string { return facts.CannotRelocate },
	Run: func(ctx context.Context, t *check.T) (string, error) {
		moved, err := installAndSettle(ctx, t, check.Install{Elsewhere: true, Again: true}, check.Settle{Proven: true})
		facts := t.Facts()
		if err != nil {
			return "", fmt.Errorf("in the namespace %s: %w", facts.Namespace, err)
		}
		for _, backend := range moved.Backends {
			if backend.Namespace != facts.Namespace {
				return "", check.Skipped(fmt.Sprintf("the package pins its namespace: installed into %s, %s stayed where it was", facts.Namespace, backend))
			}
		}
		return "it works in the namespace " + facts.Namespace + ", with the same entries and rules", nil
	},
}
