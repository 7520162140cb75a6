// Package command runs other programs.
package command

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/vladimirvivien/gexe/exec"
)

// Command is one call of a program. Its arguments reach the program as they are.
type Command struct {
	Program string
	Args    []string
	Dir     string
	Env     []string // added to this process's environment
	Stdin   io.Reader
	// Stdout, if set, takes the output in place of Run.
	Stdout io.Writer
	// OwnGroup puts it and its children out of reach of Ctrl-C, and has the context stop them all.
	OwnGroup bool
}

// Run calls a program and returns its trimmed standard output.
func Run(ctx context.Context, program string, args ...string) (string, error) {
	return Command{Program: program, Args: args}.Run(ctx)
}

// Run returns the trimmed standard output. An error carries the command and the end of its output.
func (c Command) Run(ctx context.Context) (string, error) {
	// gexe splits its string on spaces, so it gets only the program, in quotes.
	proc := exec.NewProcWithContext(ctx, `"`+c.Program+`"`)
	if err := proc.Err(); err != nil {
		return "", fmt.Errorf("%s: %w", c, err)
	}
	var stdout, stderr bytes.Buffer
	cmd := proc.Command()
	cmd.Args = append(cmd.Args, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, &stdout, &stderr
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: c.OwnGroup}
	// An interrupt lets the program remove its temporary files and mounts.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	if c.OwnGroup {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	cmd.WaitDelay = 5 * time.Second
	if err := proc.Run().Err(); err != nil {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		return "", fmt.Errorf("%s: %w%s", c, err, lastLines(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (c Command) String() string {
	words := []string{c.Program}
	for _, arg := range c.Args {
		if arg == "" || strings.ContainsAny(arg, " \n\"'$") {
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func lastLines(output string) string {
	if output = strings.TrimSpace(output); output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	return "\n" + strings.Join(lines[max(0, len(lines)-20):], "\n")
}
