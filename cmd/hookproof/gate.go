package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/gate"
	"github.com/hookproof/hookproof/internal/page"
	"github.com/hookproof/hookproof/internal/render"
	"github.com/hookproof/hookproof/internal/suite"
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
	if terms.Commit = strings.ToLower(f.commit); cmd.Flags().Changed("commit") && !commitHash.MatchString(terms.Commit) {
		return terms, fmt.Errorf("--commit is %q; it must be a commit's hash, or at least 7 digits of it", f.commit)
	}
	if cmd.Flags().Changed("policy") {
		terms.Policy, err = gate.LoadPolicy(f.policy)
	}
	return terms, err
}

func gateCommand() *cobra.Command {
	var flags termFlags
	cmd := &cobra.Command{
		Use:   "gate DIR",
		Short: "Sign a release off, if the reports in a folder are complete evidence",
		Long: `Sign a release off, if the reports in a folder are complete evidence. The decision is written there, as gate.json and gate.md.

Exit status: 0 signed off; 1 refused; 2 a wrong call or policy; 3 the decision could not be written.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			jsonFile, markdownFile := filepath.Join(args[0], "gate.json"), filepath.Join(args[0], "gate.md")
			// First, so that a wrong call cannot leave an earlier sign-off in place.
			removeErr := errors.Join(os.RemoveAll(jsonFile), os.RemoveAll(markdownFile))
			terms, err := flags.terms(cmd)
			if err != nil {
				return err
			}
			decision, err := gate.Decide(args[0], terms, time.Now())
			if err != nil {
				return err
			}
			for _, reason := range decision.Reasons {
				cmd.Println(render.Plain(fmt.Sprintf("%-20s%s: %s", reason.Code, cmp.Or(reason.Where, args[0]), reason.Message)))
			}
			var text bytes.Buffer
			err = cmp.Or(removeErr, writeJSON(&text, decision), os.WriteFile(jsonFile, text.Bytes(), 0o644), os.WriteFile(markdownFile, page.Decision(decision), 0o644))
			switch {
			case !decision.Passed:
				cmd.Printf("REFUSED (reasons: %d, reports: %d)\n", len(decision.Reasons), len(decision.Cells))
				return exit{suite.ExitFailed, err}
			case err != nil:
				return exit{suite.ExitHost, err}
			}
			cmd.Printf("SIGNED OFF (reports: %d); the digests are in %s\n", len(decision.Cells), render.Plain(markdownFile))
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}

func reportCommand() *cobra.Command {
	var flags termFlags
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Write report.html and summary.md for the reports in a folder",
		Long: `Write report.html and summary.md for the reports in a folder. Their verdict is the gate's: on the terms given,
or else on those of the folder's gate.json. The exit status is 0 whatever that verdict.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			terms, err := flags.terms(cmd)
			if err == nil && terms == (gate.Terms{}) {
				terms, err = recordedTerms(filepath.Join(args[0], "gate.json"))
			}
			if err != nil {
				return err
			}
			decision, err := gate.Decide(args[0], terms, time.Now())
			if err != nil {
				return err
			}
			var html bytes.Buffer
			htmlFile, summaryFile := filepath.Join(args[0], "report.html"), filepath.Join(args[0], "summary.md")
			err = cmp.Or(page.HTML(&html, decision, args[0]), os.WriteFile(htmlFile, html.Bytes(), 0o644), os.WriteFile(summaryFile, page.Summary(decision), 0o644))
			if err != nil {
				return exit{suite.ExitHost, err}
			}
			cmd.Println(render.Plain("wrote " + htmlFile + " and " + summaryFile))
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}

func recordedTerms(file string) (terms gate.Terms, err error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return terms, nil
	} else if err := cmp.Or(err, json.Unmarshal(text, &terms)); err != nil {
		return terms, fmt.Errorf("%s: %w", file, err)
	}
	return terms, nil
}
