package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/command/lint"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func lintCommand() *cobra.Command {
	var options lint.Options
	var output string
	var varies bool
	formats := []string{"text", "json", "sarif"}
	cmd := &cobra.Command{
		Use:   "lint SCENARIO|PATH...",
		Short: "Find the faults that show in a package's objects, with no cluster",
		Long: `Find the faults that show in a package's objects, with no cluster.

A path is a chart, a kustomization, a bundle, a file or folder of manifests, or - for standard input.
Several are taken for packages of one operator, and their rules are compared.

Exit status: 0 nothing fails, which is no pass; 1 something fails; 2 a wrong call; 3 a chart cannot be fetched;
4 interrupted.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := spelling.Unknown("output", output, formats); err != nil {
				return err
			}
			if options.Namespace != "" && len(validation.IsDNS1123Label(options.Namespace)) > 0 {
				return fmt.Errorf("--namespace is %q; it must be 1 to 63 lower-case letters, digits and hyphens", options.Namespace)
			}
			var subjects []*lint.Subject
			for _, argument := range splitAtCommas(args) {
				read, err := readSubjects(cmd, argument, options)
				if err != nil {
					return exit{suite.StatusOf(cmd.Context(), err), err}
				}
				subjects = append(subjects, read...)
			}
			for _, flag := range []string{"set", "values", "vary"} {
				if cmd.Flags().Changed(flag) && !slices.ContainsFunc(subjects, (*lint.Subject).IsChart) {
					return fmt.Errorf("--%s is for a chart", flag)
				}
			}
			if varies {
				for _, subject := range subjects {
					if err := subject.Vary(cmd.Context()); err != nil {
						return err
					}
				}
			}
			result, err := lint.Run(subjects, time.Now())
			// Ctrl-C also ends whatever writes to standard input, and half a package must not be judged.
			if err := cmp.Or(cmd.Context().Err(), err); err != nil {
				return err
			}
			switch output {
			case "json":
				err = writeJSON(cmd.OutOrStdout(), result)
			case "sarif":
				err = writeJSON(cmd.OutOrStdout(), result.SARIF(suite.Version()))
			default:
				_, err = fmt.Fprint(cmd.OutOrStdout(), result.Text())
			}
			if result.Count(report.Fail) > 0 {
				return exit{suite.ExitFailed, err}
			}
			return failing(suite.ExitHost, err)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Set, "set", nil, "a value for the chart, as for Helm")
	flags.StringArrayVarP(&options.ValuesFiles, "values", "f", nil, "a file of values for the chart, as for Helm")
	flags.BoolVar(&varies, "vary", false, "also lint the chart with each value changed that bears on webhooks")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the namespace that the package is installed into")
	flags.BoolVar(&options.Strict, "strict", false, "fail on what would only warn, as strict does in a scenario")
	flags.StringVarP(&output, "output", "o", "text", "text, json or sarif")
	addRenderVersion(cmd, &options.Kubernetes)
	complete(cmd, "output", formats...)
	return cmd
}

// splitAtCommas lists each package or scenario once. A path or an address that has a comma stays whole.
func splitAtCommas(args []string) (parts []string) {
	for _, argument := range args {
		if _, err := os.Stat(argument); err == nil || strings.Contains(argument, "://") || !strings.Contains(argument, ",") {
			parts = lists.With(parts, argument)
		} else {
			parts = lists.With(parts, lists.Map(strings.Split(argument, ","), strings.TrimSpace)...)
		}
	}
	return parts
}

func readSubjects(cmd *cobra.Command, argument string, options lint.Options) (subjects []*lint.Subject, err error) {
	if argument == "-" {
		subject, err := lint.OfStream(cmd.InOrStdin(), options)
		return []*lint.Subject{subject}, err
	}
	if lint.IsPackage(argument) {
		subject, err := lint.OfPath(cmd.Context(), argument, options)
		return []*lint.Subject{subject}, err
	}
	if _, err := os.Stat(argument); err != nil && strings.Contains(argument, "/") {
		return nil, err
	}
	files, err := suite.FindScenarios([]string{argument})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		loaded, err := scenario.Load(file)
		if err != nil {
			return nil, err
		}
		subject, err := lint.OfScenario(cmd.Context(), loaded, options)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject)
	}
	return subjects, nil
}
