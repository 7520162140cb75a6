package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/diff"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/pkg/report"
)

func diffCommand() *cobra.Command {
	var options suite.Options
	var against, output string
	formats := []string{"text", "json", "markdown"}
	cmd := &cobra.Command{
		Use:   "diff SCENARIO",
		Short: "Tell which objects this release treats otherwise than an earlier one",
		Long: `Tell which objects this release denies, accepts or mutates otherwise than an earlier one, and which stored ones are stuck.

Each release gets a cluster of its own. The exit status is 1 for a difference that no case of the scenario expects.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := spelling.Unknown("output", output, formats); err != nil {
				return err
			}
			pair, err := suite.LoadPair(cmd.Context(), args[0], against, options)
			if err != nil {
				return failing(suite.StatusOf(cmd.Context(), err), err)
			}
			result, status, err := diff.Run(cmd.Context(), pair, cmd.ErrOrStderr())
			if result == nil {
				return exit{status, err}
			}
			if writeErr := writeDiff(cmd.OutOrStdout(), result, output); writeErr != nil {
				return exit{cmp.Or(status, suite.ExitHost), writeErr}
			}
			return exit{status, err}
		},
	}
	cmd.Flags().StringVar(&against, "against", "", "the earlier release, as a git tag or another scenario (default: the scenario's upgradeFrom)")
	cmd.Flags().StringVarP(&output, "output", "o", "text", "text, json or markdown")
	complete(cmd, "output", formats...)
	clusterFlags(cmd, &options, oneVersion)
	return cmd
}

func writeDiff(out io.Writer, result *report.Diff, format string) (err error) {
	switch format {
	case "json":
		return writeJSON(out, result)
	case "markdown":
		_, err = io.WriteString(out, render.DiffMarkdown(result))
	default:
		_, err = io.WriteString(out, render.DiffText(result))
	}
	return err
}
