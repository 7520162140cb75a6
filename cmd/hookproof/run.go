package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/checks"
	"github.com/hookproof/hookproof/internal/images"
	"github.com/hookproof/hookproof/internal/suite"
)

func runCommand() *cobra.Command {
	var options suite.Options
	cmd := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Run scenarios, each on a cluster of its own",
		Long:  "Run scenarios, each on a cluster of its own. A scenario is a file, a name in ./scenarios, or all.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plans, err := suite.Load(args, options)
			if err != nil {
				return err
			}
			// The lowest status that is not 0 says most: a failure stands whatever else went wrong.
			status := suite.ExitPassed
			for _, plan := range plans {
				result := plan.Execute(cmd.Context(), cmd.OutOrStdout())
				printError(cmd, result.Err)
				if this := result.ExitStatus(); this != suite.ExitPassed {
					status = min(cmp.Or(status, this), this)
				}
			}
			return exit{status: status}
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Profile, "profile", checks.Core, "core or full")
	flags.StringSliceVar(&options.Only, "only", nil, "run only these checks, after the install")
	flags.StringSliceVar(&options.Skip, "skip", nil, "leave these checks out")
	flags.BoolVar(&options.Keep, "keep", false, "leave the cluster running")
	clusterFlags(cmd, &options)
	return cmd
}

func clusterFlags(cmd *cobra.Command, options *suite.Options) {
	cmd.Flags().StringVar(&options.Kubernetes, "k8s", images.DefaultKubernetes, "the Kubernetes minor version")
	cmd.Flags().StringVar(&options.Artifacts, "artifacts", "artifacts", "the folder for reports and diagnostics")
}
