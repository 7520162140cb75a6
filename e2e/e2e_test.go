//go:build e2e

package e2e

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

	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/command/suite"
)

var (
	plans       []*suite.Plan
	environment env.Environment
	// interrupted ends at Ctrl-C, for which e2e-framework has no handling.
	interrupted context.Context
)

// TestMain expects to run in the repository's root, as `make e2e` has it.
func TestMain(m *testing.M) {
	var options suite.Options
	scenarios := flag.String("scenarios", "all", "names or files, separated by commas")
	flag.StringVar(&options.Profile, "profile", "", "core or full")
	flag.StringVar(&options.Kubernetes, "k8s", "", "Kubernetes minor versions, separated by commas")
	flag.StringVar(&options.Built, "built", "", "a folder that `hookproof build` filled")
	flag.StringVar(&options.Artifacts, "artifacts", "artifacts", "the folder for reports")
	flag.StringVar(&options.Shard, "shard", "", "K/N, for one part of the profile")
	flag.BoolVar(&options.Keep, "keep", false, "leave the clusters running")
	config, err := envconf.NewFromFlags()
	var stop context.CancelFunc
	interrupted, stop = process.Own()
	if err == nil {
		plans, err = suite.Load(interrupted, []string{*scenarios}, options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(suite.ExitUsage)
	}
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
	info, err := os.Stat(filepath.Join(plan.Dir(), "report.json"))
	return err == nil && info.ModTime().After(began)
}

func TestScenarios(t *testing.T) {
	for _, plan := range plans {
		t.Run(plan.Cell, func(t *testing.T) { environment.Test(t, newLazyRun(interrupted, t, plan, os.Stdout).features()...) })
	}
}
