package e2e_test

import (
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/hookproof/hookproof/e2e"
)

// The body of a test in an operator's own suite. It needs Docker or podman, so it is compiled here and run by test/.
func ExampleFeatures() {
	_ = func(t *testing.T) {
		env.New().Test(t, e2e.Features(t.Context(), t, e2e.Options{Scenario: "hookproof.yaml"})...)
	}
}
