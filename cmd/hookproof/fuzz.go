package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/fuzz"
	"github.com/hookproof/hookproof/internal/command/suite"
)

func fuzzCommand() *cobra.Command {
	options := suite.Options{Errand: suite.Fuzz}
	var settings fuzz.Settings
	cmd := &cobra.Command{
		Use:   "fuzz SCENARIO",
		Short: "Search for objects that break a handler, steered by the code that they reach",
		Long: `Search for objects that break a handler, steered by the code that they reach.

Each finding is confirmed through the API server, and written as a case. It writes no report, and so signs nothing off.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case settings.Time < time.Second:
				return errors.New("--time must be at least 1s")
			case cmd.Flags().Changed("kubeconfig") && options.Kubeconfig == "":
				return errors.New("--kubeconfig is empty")
			case options.Kubeconfig != "" && !options.Disrupt:
				return errors.New("a search can crash a handler that other people depend on, so --kubeconfig needs --disrupt")
			}
			plans, err := load(cmd, args, options)
			if err != nil {
				return err
			} else if len(plans) != 1 {
				return errors.New("fuzz takes one scenario and one version")
			}
			status, err := fuzz.Run(cmd.Context(), plans[0], settings, cmd.OutOrStdout())
			return exit{status, err}
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&settings.Time, "time", 2*time.Minute, "how long to search, after the install and the variations of run")
	flags.StringVar(&settings.Corpus, "corpus", "", "the `folder` to go on from and add to; by default the scenario's generate.corpus, or else one among the artifacts")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "search on the current context of this `file`")
	flags.StringVar(&options.Registry, "registry", "", "with --kubeconfig, push the images that are built to this host and path")
	flags.BoolVar(&options.Disrupt, "disrupt", false, "allow the search with --kubeconfig, where it can fail other people's requests")
	clusterFlags(cmd, &options, oneVersion)
	return cmd
}
