package scenario_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func ExampleNew() {
	s := scenario.New("helm")
	s.Install.Helm = &scenario.Helm{Chart: "../../fixtures/widget-operator/chart"}
	fmt.Println(s.Complete())
	s.Certificates.Owner = "operator"
	fmt.Println(s.Complete(), filepath.IsAbs(s.Install.Helm.Chart), s.Timeouts.Install)
	// Output:
	// the scenario helm: certificates.owner must say who makes the serving certificate
	// <nil> true 3m0s
}

func TestAScenarioInGoMeetsTheSameLimits(t *testing.T) {
	s := scenario.New("helm")
	s.Install.Manifests, s.Certificates.Owner, s.Nodes = []string{"."}, "operator", scenario.MaxNodes+1
	if s.Complete() == nil || new(scenario.Scenario).Complete() == nil {
		t.Error("it was taken")
	}
}
