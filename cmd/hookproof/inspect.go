package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/inspect"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/report/render"
)

func inspectCommand() *cobra.Command {
	var kubeconfig, output string
	var options inspect.Options
	cmd := &cobra.Command{
		Use:   "inspect --kubeconfig FILE",
		Short: "Audit every webhook of a live cluster, and change nothing",
		Long: `Audit every webhook of a live cluster, and change nothing.

Exit status: 0 none is broken; 1 one is, or has fewer days left than --min-days; 3 none is known
to be, and something could not be judged; 4 interrupted. Other risks do not change it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := kube.Open(kubeconfig)
			if err := cmp.Or(spelling.Unknown("output", output, []string{"table", "json"}), err); err != nil {
				return err
			}
			if options.MinDays < 0 || options.Interval < 0 {
				return errors.New("--min-days and --interval cannot be negative")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Minute+options.Interval)
			defer cancel()
			result := inspect.Run(ctx, client, options)
			if cmd.Context().Err() != nil {
				return exit{suite.ExitIncomplete, errors.New("interrupted")}
			}
			if output == "json" {
				err = writeJSON(cmd.OutOrStdout(), result)
			} else {
				err = printAudit(cmd.OutOrStdout(), result)
			}
			switch {
			case result.Count(inspect.Broken) > 0 || result.HasDue():
				return exit{suite.ExitFailed, err}
			case err != nil || result.Count(inspect.Unjudged)+len(result.Unread) > 0:
				return exit{suite.ExitHost, err}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "audit the current context of this `file`")
	cmd.Flags().StringVarP(&output, "output", "o", "table", "table or json")
	cmd.Flags().BoolVar(&options.Dial, "dial", false, "connect from this host to the entries that have a URL")
	cmd.Flags().IntVar(&options.MinDays, "min-days", 0, "fail if a certificate has fewer `days` left")
	cmd.Flags().DurationVar(&options.Interval, "interval", 0, "how long to watch for calls that fail (default 5s, and only if some have failed before)")
	complete(cmd, "output", "table", "json")
	return cmd
}

func printAudit(out io.Writer, result inspect.Audit) error {
	table, causes := "STATUS\tTYPE\tENTRY\tTARGET\tPOLICY\tPODS\tDAYS LEFT\n", ""
	for _, finding := range result.Entries {
		days := "-"
		if finding.DaysLeft != nil {
			days = strconv.Itoa(*finding.DaysLeft)
		}
		table += fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%d\t%s\n", finding.Status, finding.Type, render.Plain(finding.Name), render.Plain(finding.Target), cmp.Or(finding.FailurePolicy, "-"), finding.Pods, days)
		if finding.Cause != "" {
			causes += render.Plain(fmt.Sprintf("%s: %s entry %s in %s: %s", finding.Status, finding.Type, finding.Name, finding.Holder, finding.Cause)) + "\n"
		}
	}
	for _, unread := range result.Unread {
		causes += render.Plain(unread) + "\n"
	}
	for _, risk := range result.Risks {
		label := "risk"
		if risk.Due {
			label = "due"
		}
		causes += render.Plain(fmt.Sprintf("%s: %s: %s: %s", label, risk.Check, risk.Object, risk.Message)) + "\n"
	}
	for _, reason := range result.LeftOut {
		causes += render.Plain("left out: "+reason) + "\n"
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(aligned, "%s\n%s%d entries: %d ok, %d broken, %d could not be judged, %d only listed\n", table, causes,
		len(result.Entries), result.Count(inspect.Sound), result.Count(inspect.Broken), result.Count(inspect.Unjudged), result.Count(inspect.Listed))
	return errors.Join(err, aligned.Flush())
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
