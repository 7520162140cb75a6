package e2e_test

import (
	"context"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/hookproof/hookproof/e2e"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The body of a test in an operator's own suite. It needs Docker or podman, so it is compiled here and run by test/.
func ExampleFeatures() {
	_ = func(t *testing.T) {
		env.New().Test(t, e2e.Features(t.Context(), t, e2e.Options{Scenario: "hookproof.yaml"})...)
	}
}

// A suite that builds its scenario in Go, prepares the cluster, and adds a check and a feature of its own.
func ExampleSuite() {
	_ = func(t *testing.T, ownCheck check.Check, prepare func(context.Context, *rest.Config) error) {
		definition := scenario.New("helm")
		definition.Revision = scenario.NewestRevision
		definition.Install.Helm = &scenario.Helm{Chart: "../chart"}
		definition.Images = []scenario.Image{{Name: "example.com/operator:dev", Go: "../cmd"}}
		definition.Certificates.Owner = "operator"
		suite := &e2e.Suite{Definition: definition, Checks: []check.Check{ownCheck}, BeforeInstall: prepare, Output: t.Output()}

		ownFeature := features.New("reconciles").Assess("on the same cluster", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			t.Log("the API server is at", suite.Cluster(t).Host)
			return ctx
		}).Feature()
		env.New().Test(t, append(suite.Features(t.Context(), t), ownFeature)...)
		t.Log(suite.Finish().Verdict)
	}
}
