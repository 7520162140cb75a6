// Command images builds the source-built image archives. It is what `make images` runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/images/source"
)

func main() {
	kubernetes := flag.String("k8s", "", "Kubernetes minor versions, separated by commas (default "+images.NewestFromSource+")")
	ifNeeded := flag.Bool("if-needed", false, "build nothing if a run would use upstream images")
	scenarios := flag.String("scenarios", "", "build only what these scenarios need")
	flag.Parse()
	ctx, stop := process.Own()
	err := build(ctx, *kubernetes, *scenarios, *ifNeeded)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "images:", err)
		os.Exit(1)
	}
}

func build(ctx context.Context, versions, scenarios string, ifNeeded bool) error {
	provider, err := images.ProviderFromEnvironment()
	if err != nil {
		return err
	}
	provider.Arch = runtime.GOARCH
	start := time.Now()
	builder := source.Builder{Offline: "offline", Progress: func(step string) {
		fmt.Printf("%4.0fs  %s\n", time.Since(start).Seconds(), step)
	}}
	for _, kubernetes := range suite.Versions(versions) {
		node, err := images.Node(kubernetes)
		if err != nil {
			return err
		}
		if ifNeeded && !provider.NeedsSourceBuild(ctx, node) {
			continue
		}
		// Once this one is built, it is a run's default too.
		if versions == "" {
			node, _ = images.Node(images.NewestFromSource) // it has a tag
		}
		components, err := needed(ctx, node, scenarios)
		if err != nil {
			return err
		}
		if err := builder.Build(ctx, components...); err != nil {
			return err
		}
	}
	return nil
}

func needed(ctx context.Context, node images.Component, scenarios string) (components []images.Component, err error) {
	if scenarios == "" {
		return images.Platform(node), nil
	}
	plans, err := suite.Load(ctx, []string{scenarios}, suite.Options{Profile: checks.Full, Kubernetes: node.Version})
	for _, plan := range plans {
		components = append(components, plan.Components()...)
	}
	return components, err
}
