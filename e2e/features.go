// Package e2e presents hookproof's checks as e2e-framework features, so that they can stand in a
// `go test` suite and be chosen by its filters.
package e2e

import (
	"context"
	"os"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/suite"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Options says what to run. Only Scenario is needed.
type Options struct {
	// Scenario is the path of a scenario file.
	Scenario string
	// Profile is core, the default, or full.
	Profile string
	// Kubernetes is a minor version, such as 1.34.
	Kubernetes string
	// Artifacts is the folder for reports and diagnostics; by default, artifacts.
	Artifacts string
	// Keep leaves the cluster running, for the next such run to take up.
	Keep bool

	// Kubeconfig names a cluster to use in place of a new one, such as your own suite's.
	Kubeconfig string
	// Registry takes the images that are built for that cluster.
	Registry string
	// Disrupt allows the checks that disturb an operator which is there already, and generated objects to be stored on that cluster.
	Disrupt bool
}

// Features returns one feature for each check, named by its id and labelled with its level and
// profile. Run them in order, under t.
//
// The first one that runs makes a cluster and installs the operator. When t ends, the cluster is
// removed and the reports are written. Cancelling ctx ends the run early, and fails t.
func Features(ctx context.Context, t *testing.T, options Options) []features.Feature {
	t.Helper()
	loaded, err := scenario.Load(options.Scenario)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := suite.NewPlan(ctx, loaded, suite.Options{
		Profile: options.Profile, Kubernetes: options.Kubernetes, Artifacts: options.Artifacts, Keep: options.Keep,
		Kubeconfig: options.Kubeconfig, Registry: options.Registry, Disrupt: options.Disrupt,
	})
	if err != nil {
		t.Fatal(err)
	}
	return featuresOf(ctx, t, plan)
}

func featuresOf(ctx context.Context, t *testing.T, plan *suite.Plan) []features.Feature {
	var run *suite.Run
	// t.Context ends just before the clean-up, which is no interruption. So ctx counts only during a feature.
	running, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	// Not the framework's teardown, which a fatal error skips.
	t.Cleanup(func() {
		defer interrupt(nil)
		if run == nil {
			return
		}
		if result := run.Finish(); result.Err != nil {
			t.Error(result.Err)
		} else if result.ExitStatus() != suite.ExitPassed {
			t.Errorf("the verdict is %s", result.Report.Verdict)
		}
	})
	var all []features.Feature
	for _, check := range plan.InOrder() {
		assess := func(assessment context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if ctx.Err() != nil {
				interrupt(context.Cause(ctx))
			}
			defer context.AfterFunc(ctx, func() { interrupt(context.Cause(ctx)) })()
			if run == nil {
				run = plan.Start(running, os.Stdout)
				run.Check(plan.Checks[0]) // the install, whatever the filter
			}
			switch result := run.Check(check); result.Status {
			case report.Fail, report.Error:
				t.Error(render.Plain(result.Message))
			case report.Pass:
			default:
				// Not a pass. If it leaves the run incomplete, the clean-up fails the test.
				t.Skipf("%s: %s", result.Status, render.Plain(result.Message))
			}
			return assessment
		}
		all = append(all, features.New(check.ID).WithLabel("level", string(check.Level)).WithLabel("profile", checks.ProfileOf(check)).Assess("holds", assess).Feature())
	}
	return all
}
