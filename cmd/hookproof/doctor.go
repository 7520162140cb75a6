package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
)

func doctorCommand() *cobra.Command {
	var kubernetes string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether this host can run scenarios, and what it lacks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			node, nodeErr := images.Node(kubernetes)
			provider, providerErr := images.ProviderFromEnvironment()
			if err := errors.Join(nodeErr, providerErr); err != nil {
				return err
			}
			var lacks []error
			say := func(what, state string, err error) {
				if err != nil {
					state, lacks = "missing", append(lacks, fmt.Errorf("%s: %w", what, err))
				}
				cmd.Printf("%-14s%s\n", what, state)
			}
			ctx := cmd.Context()
			found, err := engine.Find(ctx)
			say("engine", found.Name+" "+found.Version, err)
			goVersion, err := command.Run(ctx, "go", "env", "GOVERSION")
			say("go", goVersion, err)
			dir, err := cache.Dir()
			say("cache", dir, err)
			provider.Arch = cmp.Or(found.Arch, runtime.GOARCH)
			for _, component := range images.Platform(node) {
				state, err := provider.Resolve(node).Availability(ctx, component)
				say(component.Name, component.Version+", "+state, err)
			}
			return failing(suite.ExitHost, errors.Join(lacks...))
		},
	}
	cmd.Flags().StringVar(&kubernetes, "k8s", images.DefaultKubernetes(), oneVersion)
	return cmd
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of hookproof and of what it installs",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Printf("hookproof %s\nKubernetes %s by default, OLM %s, cert-manager %s\n",
				suite.Version(), images.DefaultKubernetes(), images.OLM.Version, images.CertManager.Version)
		},
	}
}
