package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

func runCommand() *cobra.Command {
	var options suite.Options
	var parallel, clusters int
	cmd := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Run scenarios, each on a cluster of its own",
		Long: `Run scenarios, each on a cluster of its own. A scenario is a file, a name in ./scenarios, or all.

With --kubeconfig they run on that cluster instead, one after another, and all that they made is removed.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch flags := cmd.Flags(); {
			case parallel < 1 || options.Repeat < 1 || options.Repeat > maxRepeat:
				return fmt.Errorf("--parallel must be at least 1, and --repeat from 1 to %d", maxRepeat)
			case flags.Changed("clusters") && clusters < 1:
				return errors.New("--clusters must be at least 1")
			case flags.Changed("kubeconfig") && options.Kubeconfig == "":
				return errors.New("--kubeconfig is empty")
			case options.Kubeconfig != "" && parallel > 1:
				return errors.New("--parallel needs a cluster for each run, so it cannot be used with --kubeconfig")
			}
			plans, err := load(cmd, args, options)
			if err != nil {
				return err
			}
			// The lowest status that is not 0 says most: a failure stands whatever else went wrong.
			status := suite.ExitPassed
			reports := map[string]*report.Report{}
			suite.ExecuteAll(cmd.Context(), plans, parallel, cmp.Or(clusters, suite.HostClusters()), cmd.OutOrStdout(), func(plan *suite.Plan, result suite.Result) {
				printError(cmd, result.Err)
				if this := result.ExitStatus(); this != suite.ExitPassed {
					status = min(cmp.Or(status, this), this)
				}
				reports[plan.Cell] = result.Report
			})
			if len(plans) > 1 {
				render.NewTerminal(cmd.OutOrStdout()).Matrix(reports)
			}
			return exit{status: status}
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Profile, "profile", checks.Core, "core or full")
	flags.StringSliceVar(&options.Only, "only", nil, "run only these checks, after the install; a check of full selects that profile")
	flags.StringSliceVar(&options.Skip, "skip", nil, "leave these checks out")
	flags.StringVar(&options.Shard, "shard", "", "run one part of the profile, written `K/N`; the gate takes all N as one run")
	flags.BoolVar(&options.Keep, "keep", false, "leave the cluster running, and take up the one that was kept last time")
	flags.IntVar(&parallel, "parallel", 1, "how many scenarios to run at once, within --clusters")
	flags.IntVar(&clusters, "clusters", 0, "the most clusters at once; with 1, full does not run its shards side by side (default: by the host's cores and memory)")
	flags.IntVar(&options.Repeat, "repeat", 1, "run each so many times, to find flakes")
	flags.StringVar(&options.Built, "built", "", "take the operator's images from this `folder`, which hookproof build filled")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "run on the current context of this `file`")
	flags.StringVar(&options.Registry, "registry", "", "with --kubeconfig, push the images that are built to this host and path")
	flags.BoolVar(&options.Disrupt, "disrupt", false, "with --kubeconfig, allow the checks that can fail other people's requests or store generated objects")
	clusterFlags(cmd, &options, severalVersions)
	complete(cmd, "profile", checks.Core, checks.Full)
	complete(cmd, "only", checks.IDs()...)
	complete(cmd, "skip", checks.IDs()...)
	return cmd
}

// All plans are made first, and held in memory.
const maxRepeat = 100

func load(cmd *cobra.Command, args []string, options suite.Options) ([]*suite.Plan, error) {
	plans, err := suite.Load(cmd.Context(), args, options)
	return plans, failing(suite.StatusOf(cmd.Context(), err), err)
}

// These say what --k8s takes.
const (
	oneVersion      = "the Kubernetes minor version"
	severalVersions = "Kubernetes minor versions, separated by commas"
)

func clusterFlags(cmd *cobra.Command, options *suite.Options, versions string) {
	cmd.Flags().StringVar(&options.Kubernetes, "k8s", "", versions+" (default "+images.DefaultKubernetes()+")")
	cmd.Flags().StringVar(&options.Artifacts, "artifacts", "artifacts", "the folder for reports and diagnostics")
	complete(cmd, "k8s", images.KubernetesVersions()...)
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return suite.KnownScenarios(), cobra.ShellCompDirectiveDefault
	}
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
