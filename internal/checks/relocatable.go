package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/detach"
	"github.com/hookproof/hookproof/internal/install"
)

var relocatable = &Check{
	ID: "relocatable", Level: Recommended, Effect: Replaces, Needs: working,
	Holds:      "It works under another namespace and release name.",
	How:        "Clears the cluster and installs elsewhere. For a kustomization it changes `namespace` in the root file, as `kustomize edit set namespace` does.",
	Why:        "Users choose their own names, and the certificate has to follow.",
	InTheField: "The SAN, the Service reference or the injection annotation spells out the default namespace.",
	Remedy:     "Derive every such name from the release and its namespace; in kustomize, with replacements.",
	Skip:       unlessPath(install.Relocates),
	Run: func(ctx context.Context, t *Trial) (string, error) {
		moved, err := detach.Call(ctx, t.Path.Relocated) // which may fetch a remote base again
		if err != nil {
			return "", notRun(err.Error())
		}
		t.Path = moved
		// A failure here is this check's, and not ready-implies-serving's as well.
		t.Readiness.Pause(true)
		if err := t.InstallHealthy(ctx); err != nil {
			return "", fmt.Errorf("in the namespace %s: %w", install.RelocatedNamespace, err)
		}
		_, err = t.AwaitProven(ctx, "admission to work in the other namespace")
		return "it works in the namespace " + install.RelocatedNamespace, err
	},
}
