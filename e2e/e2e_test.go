//go:build e2e

package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/hookproof/hookproof/e2e"
	"github.com/hookproof/hookproof/internal/suite"
)

var (
	options     e2e.Options
	plans       []*suite.Plan
	environment env.Environment
	// interrupted ends at Ctrl-C, for which e2e-framework has no handling.
	interrupted context.Context
)

// TestMain expects to run in the repository's root, as `make e2e` has it.
func TestMain(m *testing.M) {
	scenarios := flag.String("scenarios", "all", "names or files, separated by commas")
	flag.StringVar(&options.Profile, "profile", "", "core or full")
	flag.StringVar(&options.Kubernetes, "k8s", "", "the Kubernetes minor version")
	flag.StringVar(&options.Artifacts, "artifacts", "artifacts", "the folder for reports")
	flag.BoolVar(&options.Keep, "keep", false, "leave the clusters running")
	config, err := envconf.NewFromFlags()
	if err == nil {
		plans, err = suite.Load([]string{*scenarios}, suite.Options{Profile: options.Profile, Kubernetes: options.Kubernetes})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(suite.ExitUsage)
	}
	var stop context.CancelFunc
	interrupted, stop = suite.OwnProcess()
	environment = env.NewWithConfig(config)
	began := time.Now()
	status := environment.Run(m)
	stop()
	if status == 0 && !slices.ContainsFunc(plans, func(plan *suite.Plan) bool { return reportedSince(plan, began) }) {
		fmt.Fprintln(os.Stderr, "the filter matches no check, so nothing ran")
		status = suite.ExitUsage
	}
	os.Exit(status)
}

func reportedSince(plan *suite.Plan, began time.Time) bool {
	info, err := os.Stat(filepath.Join(options.Artifacts, plan.Scenario.Name, "report.json"))
	return err == nil && info.ModTime().After(began)
}

func TestScenarios(t *testing.T) {
	for _, plan := range plans {
		t.Run(plan.Scenario.Name, func(t *testing.T) {
			options := options
			options.Scenario = plan.Scenario.File()
			environment.Test(t, e2e.Features(interrupted, t, options)...)
		})
	}
}
