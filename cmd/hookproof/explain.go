package main

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/judge/checks"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [CHECK]",
		Short:     "Say what a check does, why it matters and how to fix a failure",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: checks.IDs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, check := range checks.Explained() {
					cmd.Printf("%-27s%-13s%s\n", check.ID, check.Level, checks.ProfileOf(check))
				}
				return nil
			}
			id, _, _ := strings.Cut(args[0], "/")
			check, err := checks.Find(id)
			if id == checks.PathsAgree.ID {
				check = checks.PathsAgree
			} else if err != nil {
				return err
			}
			cmd.Printf("%s (%s; %s)\n", check.ID, check.Level, checks.ProfileOf(check))
			for _, section := range check.Explain() {
				cmd.Printf("\n%s\n  %s\n", section.Title, strings.ReplaceAll(wordwrap.WrapString(section.Text, 90), "\n", "\n  "))
			}
			if check.Cure != "" {
				cmd.Printf("\nWith controller-runtime, paste this\n\n%s", check.Cure)
			}
			return nil
		},
	}
}
