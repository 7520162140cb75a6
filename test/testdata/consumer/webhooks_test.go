package consumer

import (
	"flag"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/hookproof/hookproof/e2e"
	"github.com/hookproof/hookproof/pkg/assert"
)

var scenarioFile = flag.String("scenario", "hookproof.yaml", "")

func TestWebhooks(t *testing.T) {
	env.New().Test(t, e2e.Features(t.Context(), t, e2e.Options{Scenario: *scenarioFile})...)
}

func TestOwnAssertion(t *testing.T) {
	if assert.KeyFits(nil, nil) == nil {
		t.Error("no certificate passed for one")
	}
}
