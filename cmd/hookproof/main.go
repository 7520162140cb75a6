// Command hookproof proves that an operator's admission webhooks work, and keep working.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookproof/hookproof/internal/command/preflight"
	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/report/render"
)

// exit is an error with its exit status. Every other error is a wrong call.
type exit struct {
	status int
	err    error // nil if the run has said all there is to say
}

func (e exit) Error() string { return fmt.Sprintf("exit status %d", e.status) }

// failing gives an error its exit status. It returns nil for nil.
func failing(status int, err error) error {
	if err == nil {
		return nil
	}
	return exit{status, err}
}

func main() {
	ctx, stop := process.Own()
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "hookproof",
		Short: "Prove that an operator's admission webhooks work, and keep working",
		Long: `hookproof installs a Kubernetes operator on a throwaway kind cluster, and checks its
admission webhooks and their certificates.

Exit status: 0 passed; 1 the operator failed; 2 a wrong call or scenario; 3 the host, the
cluster or an add-on failed; 4 incomplete for another reason.`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(runCommand(), fuzzCommand(), diffCommand(), buildCommand(), upCommand(), downCommand()) // these clean up after an interrupt
	root.AddCommand(endingOnInterrupt(initCommand(), lintCommand(), inspectCommand(), gateCommand(), reportCommand(), doctorCommand())...)
	root.AddCommand(explainCommand(), schemaCommand(), versionCommand())
	for _, command := range root.Commands() {
		command.Args = withUsage(command.Args)
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return suite.ExitPassed
	}
	ended := exit{status: suite.ExitUsage, err: err}
	// Whatever an interrupt made fail is not the host's or the caller's fault.
	errors.As(err, &ended)
	if ctx.Err() != nil && ended.status != suite.ExitFailed {
		ended.status = suite.ExitIncomplete
	}
	printError(root, ended.err)
	return ended.status
}

// withUsage says what a command takes, where cobra only counts its arguments.
func withUsage(validate cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := validate(cmd, args); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		return nil
	}
}

// lastMoment lets an interrupted command finish writing a file, or lets kustomize remove its clone of a remote base.
const lastMoment = time.Second

// endingOnInterrupt is for commands with nothing to clean up. An interrupt ends them even in a read or a render, which heed no context.
func endingOnInterrupt(commands ...*cobra.Command) []*cobra.Command {
	for _, command := range commands {
		run := command.RunE
		command.RunE = func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			lingering, cancel := detach.Linger(ctx, lastMoment)
			defer cancel()
			_, err := detach.Call(lingering, func() (struct{}, error) { return struct{}{}, run(cmd, args) })
			if ctx.Err() != nil {
				return exit{suite.ExitIncomplete, errors.New("interrupted")}
			}
			return err
		}
	}
	return commands
}

func printError(cmd *cobra.Command, err error) {
	if err == nil {
		return
	}
	hasPaste := errors.As(err, &preflight.Lacks{})
	for line := range strings.Lines(redact.Text(err.Error())) {
		text := strings.TrimSpace(render.Plain(line))
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		if hasPaste && indent != "" {
			cmd.PrintErrln(indent + text) // YAML to paste, which a prefix would spoil
		} else {
			cmd.PrintErrln("hookproof:", text)
		}
	}
}
