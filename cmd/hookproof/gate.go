package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/internal/report/signoff"
)

// termFlags are those of both gate and report.
type termFlags struct{ policy, commit string }

func (f *termFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.policy, "policy", "", "the `file` that says which runs are needed, and which skips and waivers are allowed")
	cmd.Flags().StringVar(&f.commit, "commit", "", "the commit that every run must have tested, in a clean tree")
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// terms refuses an empty flag, as from a variable that is not set: it must not switch a condition off.
func (f *termFlags) terms(cmd *cobra.Command) (terms gate.Terms, err error) {
	terms.Commit = strings.ToLower(f.commit)
	if cmd.Flags().Changed("commit") && !commitHash.MatchString(terms.Commit) {
		return terms, fmt.Errorf("--commit is %q; it must be a commit's hash, or at least 7 digits of it", f.commit)
	}
	if cmd.Flags().Changed("policy") {
		terms.Policy, err = gate.LoadPolicy(f.policy)
	}
	return terms, err
}

func gateCommand() *cobra.Command {
	var flags termFlags
	var printsPolicy bool
	cmd := &cobra.Command{
		Use:   "gate DIR",
		Short: "Sign a release off, if the reports in a folder are complete evidence",
		Long: `Sign a release off, if the reports in a folder are complete evidence. The decision is written there, as gate.json and gate.md.

Exit status: 0 signed off; 1 refused; 2 a wrong call or policy; 3 the decision could not be written.`,
		Args: func(cmd *cobra.Command, args []string) error { return refuseCall(args, cobra.ExactArgs(1)(cmd, args)) },
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			if printsPolicy {
				return printPolicy(cmd, dir, flags)
			}
			terms, err := flags.terms(cmd)
			if err != nil {
				return refuseCall(args, err)
			}
			decision, err := gate.Decide(dir, terms, time.Now())
			if err != nil {
				return err
			}
			for i, reason := range slices.Concat(decision.Reasons, decision.Caveats) {
				if i > 0 && i == len(decision.Reasons) {
					cmd.Println("Caveats, which alone would not refuse it:")
				}
				cmd.Println(reasonLine(reason, dir))
			}
			err = signoff.Record(dir, decision)
			switch {
			case !decision.Passed:
				cmd.Printf("REFUSED (reasons: %d, reports: %d)\n", len(decision.Reasons), len(decision.Cells))
				return exit{suite.ExitFailed, err}
			case err != nil:
				return exit{suite.ExitHost, err}
			}
			cmd.Printf("SIGNED OFF (reports: %d); the digests are in %s\n", len(decision.Cells), render.Plain(filepath.Join(dir, artifact.DecisionText)))
			return nil
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&printsPolicy, "print-policy", false, "print the policy under which these reports would pass, and record no decision")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return refuseCall(cmd.Flags().Args(), err) })
	return cmd
}

func reasonLine(reason gate.Reason, dir string) string {
	return render.Plain(fmt.Sprintf("%-20s%s: %s", reason.Code, cmp.Or(reason.Where, dir), reason.Message))
}

// printPolicy writes nothing into the folder, and nothing but a policy to standard output.
func printPolicy(cmd *cobra.Command, dir string, flags termFlags) error {
	if cmd.Flags().Changed("policy") {
		return errors.New("--print-policy goes by the reports alone, so it cannot be used with --policy")
	}
	terms, err := flags.terms(cmd)
	if err != nil {
		return err
	}
	decision, err := gate.Propose(dir, terms.Commit, time.Now())
	if err != nil {
		return err
	}
	if !decision.Passed {
		for _, reason := range decision.Reasons {
			cmd.PrintErrln(reasonLine(reason, dir))
		}
		return exit{suite.ExitFailed, errors.New("no policy can make these reports pass, for the reasons above")}
	}
	return failing(suite.ExitHost, decision.Policy.Write(cmd.OutOrStdout()))
}

// refuseCall records a wrong call in its folder, so that neither an earlier sign-off stays nor a later
// `report` goes without the terms. It returns the same error.
func refuseCall(args []string, err error) error {
	if err == nil || len(args) == 0 {
		return err
	}
	if info, statErr := os.Stat(args[0]); statErr == nil && info.IsDir() {
		refusal := gate.Refusal(gate.Terms{}, gate.WrongCall, "the gate could not read its terms: "+err.Error(), time.Now())
		return errors.Join(err, signoff.Record(args[0], refusal))
	}
	return err
}

func reportCommand() *cobra.Command {
	var flags termFlags
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Write report.html and summary.md for the reports in a folder",
		Long: `Write report.html and summary.md for the reports in a folder. Their verdict is the gate's: on the terms given,
and for one that is not, on that of the folder's gate.json. The exit status is 0 whatever that verdict.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			signoff.RemovePages(dir) // first, so that a wrong call leaves no earlier verdict
			terms, err := flags.terms(cmd)
			if err != nil {
				return err
			}
			decision, err := signoff.Decide(dir, terms, time.Now())
			if err != nil {
				return err
			}
			if err := signoff.WritePages(dir, decision); err != nil {
				return exit{suite.ExitHost, err}
			}
			cmd.Println(render.Plain("wrote " + filepath.Join(dir, artifact.Page) + " and " + filepath.Join(dir, artifact.Summary)))
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}
