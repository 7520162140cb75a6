package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestASignalEndsACommandThatWaitsForInput(t *testing.T) {
	const argsVariable = "HOOKPROOF_TEST_ARGS"
	if args := os.Getenv(argsVariable); args != "" {
		os.Args = strings.Fields("hookproof " + args)
		main()
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "-test.run=^" + t.Name() + "$"
	for args, signal := range map[string]os.Signal{
		"lint -":                     os.Interrupt,
		"lint /dev/stdin":            syscall.SIGTERM,
		"init /dev/stdin":            os.Interrupt,
		"gate . --policy /dev/stdin": syscall.SIGTERM,
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var output strings.Builder
			child := exec.CommandContext(ctx, self, pattern)
			child.Env = append(os.Environ(), argsVariable+"="+args)
			child.Dir, child.Stdout, child.Stderr = t.TempDir(), &output, &output
			input, err := child.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := child.Start(); err != nil {
				t.Fatal(err)
			}
			// This is more than a pipe holds, so the write ends only once the command is reading.
			if _, err := input.Write([]byte(strings.Repeat("#\n", 1<<20))); err != nil {
				t.Error(err)
			}
			if err := child.Process.Signal(signal); err != nil {
				t.Error(err)
			}
			if err := child.Wait(); child.ProcessState.ExitCode() != 4 || output.String() != "hookproof: interrupted\n" {
				t.Errorf("got %v and %q", err, output.String())
			}
		})
	}
}
