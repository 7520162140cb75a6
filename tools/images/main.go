// Command images builds the source-built image archives. It is what `make images` runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/images/source"
	"github.com/hookproof/hookproof/internal/suite"
)

func main() {
	kubernetes := flag.String("k8s", images.DefaultKubernetes, "Kubernetes minor version")
	ifNeeded := flag.Bool("if-needed", false, "build nothing if a run would use upstream images")
	scenarios := flag.String("scenarios", "", "build only what these scenarios need")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := build(ctx, *kubernetes, *scenarios, *ifNeeded)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "images:", err)
		os.Exit(1)
	}
}

func build(ctx context.Context, kubernetes, scenarios string, ifNeeded bool) error {
	node, err := images.Node(kubernetes)
	if err != nil {
		return err
	}
	components := []images.Component{node, images.OLM, images.CertManager}
	if scenarios != "" {
		plans, err := suite.Load([]string{scenarios}, suite.Options{Profile: checks.Full, Kubernetes: kubernetes})
		if err != nil {
			return err
		}
		components = nil
		for _, plan := range plans {
			components = append(components, plan.Components()...)
		}
	}
	provider, err := images.ProviderFromEnvironment()
	if err != nil {
		return err
	}
	provider.Arch = runtime.GOARCH
	if ifNeeded && !provider.NeedsSourceBuild(ctx, node) {
		return nil
	}
	start := time.Now()
	builder := source.Builder{Offline: "offline", Progress: func(step string) {
		fmt.Printf("%4.0fs  %s\n", time.Since(start).Seconds(), step)
	}}
	return builder.Build(ctx, components...)
}
