package main

import (
	_ "embed"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/scaffold"
	"github.com/hookproof/hookproof/internal/command/suite"
)

func initCommand() *cobra.Command {
	var request scaffold.Request
	cmd := &cobra.Command{
		Use:   "init PATH...",
		Short: "Print a scenario for a chart, a kustomization, a bundle or plain manifests",
		Long:  "Print a scenario for a chart, a kustomization, a bundle or plain manifests. Save it in the folder that you run this in.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Paths = args
			err := scaffold.Write(cmd.Context(), cmd.OutOrStdout(), request)
			return failing(suite.StatusOf(cmd.Context(), err), err)
		},
	}
	cmd.Flags().StringArrayVar(&request.Set, "set", nil, "a value that the chart needs, as for Helm")
	cmd.Flags().StringArrayVarP(&request.ValuesFiles, "values", "f", nil, "a file of values for the chart, as for Helm")
	addRenderVersion(cmd, &request.Kubernetes)
	return cmd
}

//go:embed scenario.schema.json
var scenarioSchema string

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenarios, for an editor",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Print(scenarioSchema) },
	}
}
