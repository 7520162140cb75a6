package main

import (
	"errors"
	"maps"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/judge/checks"
)

func buildCommand() *cobra.Command {
	var dir, arch string
	cmd := &cobra.Command{
		Use:   "build SCENARIO... --built DIR",
		Short: "Build the scenarios' images once, for runs on other machines to share",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dir == "" {
				return errors.New("build needs --built DIR")
			}
			plans, err := load(cmd, args, suite.Options{Profile: checks.Full, Built: dir})
			if err != nil {
				return err
			}
			ids, err := suite.Build(cmd.Context(), plans, arch, dir)
			if err != nil {
				return exit{suite.ExitHost, err}
			}
			for _, name := range slices.Sorted(maps.Keys(ids)) {
				cmd.Println(ids[name], name)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "built", "", "the `folder` to write them to")
	cmd.Flags().StringVar(&arch, "arch", runtime.GOARCH, "the architecture of the clusters")
	return cmd
}
