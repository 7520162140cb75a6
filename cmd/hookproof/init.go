package main

import (
	_ "embed"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/scaffold"
	"github.com/hookproof/hookproof/internal/command/suite"
)

func initCommand() *cobra.Command {
	var set []string
	cmd := &cobra.Command{
		Use:   "init PATH",
		Short: "Print a scenario for a chart, a kustomization, a bundle or plain manifests",
		Long:  "Print a scenario for a chart, a kustomization, a bundle or plain manifests. Save it in the folder that you run this in.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := scaffold.Write(cmd.Context(), cmd.OutOrStdout(), args[0], set); err != nil {
				return exit{suite.StatusOf(cmd.Context(), err), err}
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&set, "set", nil, "a value that the chart needs, as for Helm")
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
