package e2e

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/hookproof/hookproof/internal/command/own"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/pkg/check"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Suite is Features for a test that adds to the run, or looks into it. Call its Features first, and once.
type Suite struct {
	Options
	// Definition takes the place of Options.Scenario. It comes from scenario.New or scenario.Load.
	Definition *scenario.Scenario
	// Checks are the operator's own.
	Checks []check.Check
	// BeforeInstall runs once the cluster and its add-ons are ready. What it makes does not count as the
	// operator's, and its error is the cluster's fault.
	BeforeInstall func(context.Context, *rest.Config) error
	// Output takes what a run prints; by default, standard output.
	Output io.Writer

	run *lazyRun
}

// Features is as the function of that name, with a feature for each of the suite's own checks too.
func (s *Suite) Features(ctx context.Context, t *testing.T) []features.Feature {
	t.Helper()
	plan, err := s.plan(ctx)
	if err != nil {
		t.Fatal(err)
	}
	s.run = newLazyRun(ctx, t, plan, cmp.Or[io.Writer](s.Output, os.Stdout))
	return s.run.features()
}

func (s *Suite) plan(ctx context.Context) (*suite.Plan, error) {
	definition := s.Definition
	var err error
	switch {
	case definition == nil:
		definition, err = scenario.Load(s.Scenario)
	case s.Scenario != "":
		err = errors.New("a suite takes Scenario or Definition, and not both")
	default:
		err = definition.Complete()
	}
	checks, checksErr := own.Adapt(s.Checks...)
	if err := errors.Join(err, checksErr); err != nil {
		return nil, err
	}
	return suite.NewPlan(ctx, definition, suite.Options{
		Profile: s.Profile, Kubernetes: s.Kubernetes, Artifacts: s.Artifacts, Keep: s.Keep, Shard: s.Shard,
		Kubeconfig: s.Kubeconfig, Registry: s.Registry, Disrupt: s.Disrupt, Own: checks, BeforeInstall: s.BeforeInstall,
	})
}

// Cluster is for a feature of your own. It returns the administrator's credentials, once the operator is
// installed and its admission works. If that cannot be had, it fails t.
func (s *Suite) Cluster(t *testing.T) *rest.Config {
	t.Helper()
	defer s.run.begin()()
	config, err := s.run.Healthy()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// Finish removes the cluster, writes the reports, and returns the result, which is nil if nothing ran.
// Unless it is called, the end of the test does the same. Only the end of the test fails it for the verdict.
func (s *Suite) Finish() *report.Report { return s.run.finish().Report }
