package command

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArgumentsStayAsTheyAre(t *testing.T) {
	program := filepath.Join(t.TempDir(), "my program")
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s|' \"$@\"\necho trouble >&2\nexit ${STATUS:-0}\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if out, err := Run(t.Context(), program, "a b", "$HOME", `"`); err != nil || out != `a b|$HOME|"|` {
		t.Errorf("got %q and %v", out, err)
	}
	if _, err := (Command{Program: program, Env: []string{"STATUS=3"}}).Run(t.Context()); err == nil || !strings.HasSuffix(err.Error(), "exit status 3\ntrouble") {
		t.Errorf("got %v", err)
	}
}
