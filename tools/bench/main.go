// Command bench times each scenario's core run against a plain install, and its full run. It is what `make bench` runs, and with -fuzz `make bench-fuzz`.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
)

// figures are the medians for one scenario. Those of full are from one run.
type figures struct {
	Seconds      float64            `json:"seconds"`
	FloorSeconds float64            `json:"floorSeconds"`
	FullSeconds  float64            `json:"fullSeconds"`
	FullPeakMB   float64            `json:"fullPeakMemoryMB"`
	FullPhases   map[string]float64 `json:"fullPhases"`
	PeakMB       float64            `json:"peakMemoryMB"`
	Phases       map[string]float64 `json:"phases"`
	FloorPhases  map[string]float64 `json:"floorPhases"`
}

// sample is one timed run.
type sample struct {
	seconds, peakMB float64
	phases          map[string]float64
}

func main() {
	binary := flag.String("binary", "bin/hookproof", "the command to time")
	artifacts := flag.String("artifacts", "artifacts", "the folder for bench.json")
	kubernetes := flag.String("k8s", "", "the Kubernetes minor version")
	rounds := flag.Int("rounds", 3, "how often to run each")
	clusters := flag.Int("clusters", suite.HostClusters(), "the most clusters that a run of full has at once")
	search := flag.Duration("fuzz", 0, "instead, measure a search of this length on the reference operator")
	seeded := flag.Bool("diff", false, "instead, count the seeded changes to the reference operator that diff finds")
	flag.Parse()
	ctx, stop := process.Own()
	options := suite.Options{Artifacts: filepath.Join(*artifacts, "bench"), Kubernetes: cmp.Or(*kubernetes, images.DefaultKubernetes()), Repeat: *rounds}
	var err error
	switch {
	case *search > 0:
		err = measureSearch(ctx, *binary, options, *search)
	case *seeded:
		err = measureDiff(ctx, *binary, options)
	default:
		err = run(ctx, *binary, *clusters, options)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, clusters int, options suite.Options) error {
	plans, err := suite.Load(ctx, flag.Args(), options)
	if err != nil {
		return err
	}
	runs, floors, fulls := map[string][]sample{}, map[string][]sample{}, map[string]sample{}
	for _, plan := range plans {
		name := plan.Scenario.Name
		// First, since it also leaves the images cached.
		floor, err := timeFloor(ctx, plan)
		if err != nil {
			return fmt.Errorf("the floor of %s: %w", name, err)
		}
		whole, err := timeRun(ctx, binary, plan, checks.Core, clusters)
		if err != nil {
			return fmt.Errorf("%s: %w; see %s", name, err, plan.Dir())
		}
		runs[name], floors[name] = append(runs[name], whole), append(floors[name], floor)
		fmt.Printf("%-20s%6.1fs, its floor %.1fs, %.0f MB\n", plan.Cell, whole.seconds, floor.seconds, whole.peakMB)
		if len(runs[name]) < options.Repeat {
			continue
		}
		if fulls[name], err = timeRun(ctx, binary, plan, checks.Full, clusters); err != nil {
			return fmt.Errorf("%s with the profile full: %w; see %s", name, err, plan.Dir())
		}
		fmt.Printf("%-20s%6.1fs with the profile full, %.0f MB\n", name, fulls[name].seconds, fulls[name].peakMB)
	}
	all := map[string]figures{}
	for name := range runs {
		whole, floor := medians(runs[name]), medians(floors[name])
		all[name] = figures{
			Seconds: whole.seconds, PeakMB: whole.peakMB, Phases: whole.phases, FloorSeconds: floor.seconds, FloorPhases: floor.phases,
			FullSeconds: fulls[name].seconds, FullPeakMB: fulls[name].peakMB, FullPhases: fulls[name].phases,
		}
	}
	text, err := json.MarshalIndent(all, "", "  ")
	return cmp.Or(err, os.WriteFile(options.Artifacts+".json", append(text, '\n'), 0o644))
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// runMeasured runs a command, and returns its own peak memory.
func runMeasured(cmd *exec.Cmd) (peakMB float64, err error) {
	cmd.Cancel, cmd.Stderr = func() error { return cmd.Process.Signal(os.Interrupt) }, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	// Not from the exit's own figures, which take in the compiler and the engine. Only Linux has this.
	for {
		select {
		case err := <-ended:
			return peakMB, err
		case <-time.After(200 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.Atoi(string(match[1]))
				peakMB = float64(kilobytes * 1024 / 1e6)
			}
		}
	}
}

// timeRun goes from the command's start to its exit. Only a run that passes has a time.
func timeRun(ctx context.Context, binary string, plan *suite.Plan, profile string, clusters int) (timed sample, err error) {
	cmd := exec.CommandContext(ctx, binary, "run", plan.Scenario.File(), "--profile", profile, "--clusters", strconv.Itoa(clusters),
		"--k8s", plan.Kubernetes, "--artifacts", plan.Dir())
	began := time.Now()
	timed.peakMB, err = runMeasured(cmd)
	timed.seconds, timed.phases = stopwatch.Since(began), map[string]float64{}
	var written report.Report
	text, readErr := os.ReadFile(filepath.Join(plan.Dir(), plan.Scenario.Name, "report.json"))
	if err := cmp.Or(err, readErr, json.Unmarshal(text, &written)); err != nil {
		return timed, err
	}
	for _, phase := range written.Phases {
		timed.phases[phase.Name] = phase.Seconds
	}
	for _, check := range written.Checks {
		timed.phases[check.ID] = check.Seconds
	}
	return timed, nil
}

func medians(samples []sample) sample {
	median := func(of func(sample) float64) float64 {
		var values []float64
		for _, one := range samples {
			values = append(values, of(one))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	middle := sample{median(func(s sample) float64 { return s.seconds }), median(func(s sample) float64 { return s.peakMB }), map[string]float64{}}
	for name := range samples[0].phases {
		middle.phases[name] = median(func(s sample) float64 { return s.phases[name] })
	}
	return middle
}
