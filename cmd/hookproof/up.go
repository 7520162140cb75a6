package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/target"
	"github.com/hookproof/hookproof/pkg/clusters"
)

func upCommand() *cobra.Command {
	options := suite.Options{Keep: true, Fresh: true}
	var kubeconfig string
	cmd := &cobra.Command{
		Use:   "up SCENARIO --kubeconfig FILE",
		Short: "Make a cluster, install the operator, and leave it running",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := mayWriteKubeconfig(kubeconfig); err != nil {
				return err
			}
			plans, err := load(cmd, args, options)
			if err != nil {
				return err
			} else if len(plans) != 1 {
				return errors.New("up takes one scenario and one version")
			}
			run := plans[0].Start(cmd.Context(), cmd.OutOrStdout())
			run.Check(plans[0].Checks[0])
			run.RemoveCases()
			result := run.Finish()
			if result.Kubeconfig != "" {
				if err := copyKubeconfig(result.Kubeconfig, kubeconfig); err != nil {
					return exit{suite.ExitHost, err}
				}
				cmd.Printf("The cluster is up, and its kubeconfig is %s. No check but the install has run.\n", kubeconfig)
			}
			if result.ExitStatus() == suite.ExitPassed && result.Unsettled != nil {
				return exit{suite.ExitFailed, errors.New("the operator is installed, but its admission does not work; `hookproof run` names the cause")}
			}
			return exit{result.ExitStatus(), result.Err}
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "where to write the cluster's kubeconfig")
	clusterFlags(cmd, &options, oneVersion)
	return cmd
}

// mayWriteKubeconfig lets `up` replace only an empty file, or one that holds nothing but a cluster of its own.
func mayWriteKubeconfig(path string) error {
	if path == "" {
		return errors.New("up needs --kubeconfig FILE")
	}
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return err
	}
	if err != nil || !info.IsDir() && info.Size() == 0 {
		return err
	}
	if existing, err := clientcmd.LoadFromFile(path); err != nil || !isOwnKubeconfig(existing) {
		return fmt.Errorf("%s exists, and hookproof did not write it; name a new file", path)
	}
	return nil
}

// isOwnKubeconfig asks for a cluster, since any YAML file reads as a kubeconfig that has none.
func isOwnKubeconfig(config *clientcmdapi.Config) bool {
	names := slices.Concat(slices.Collect(maps.Keys(config.Clusters)), slices.Collect(maps.Keys(config.AuthInfos)), slices.Collect(maps.Keys(config.Contexts)))
	isForeign := func(name string) bool { return !strings.HasPrefix(name, "kind-hookproof-") }
	return len(config.Clusters) > 0 && !slices.ContainsFunc(names, isForeign)
}

// copyKubeconfig closes a file that is there to others before the credentials go in.
func copyKubeconfig(from, to string) error {
	credentials, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if info, err := os.Stat(to); err == nil && info.Mode().IsRegular() {
		if err := os.Chmod(to, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(to, credentials, 0o600)
}

func downCommand() *cobra.Command {
	var kubeconfig string
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Remove the clusters that hookproof made and no live run is using",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("kubeconfig") {
				return undoRun(cmd, kubeconfig)
			}
			removed, err := clusters.RemoveAbandoned(cmd.Context())
			for _, name := range removed {
				cmd.Println("removed", name)
			}
			if err != nil {
				return exit{suite.ExitHost, err}
			} else if len(removed) == 0 {
				cmd.Println("nothing to remove")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "instead, undo what a killed run left on the cluster of this `file`")
	return cmd
}

func undoRun(cmd *cobra.Command, kubeconfig string) error {
	client, err := kube.Open(kubeconfig)
	if err != nil {
		return err
	}
	made, err := target.Down(cmd.Context(), client)
	switch {
	case err != nil:
		return exit{suite.ExitHost, err}
	case made == 0:
		cmd.Println("nothing to remove")
	default:
		cmd.Println("removed what the run had made, and put back what it had changed")
	}
	return nil
}
