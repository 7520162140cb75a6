package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

// call runs the command in the repository's root, on a host with no container engine.
func call(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	t.Setenv("HOOKPROOF_IMAGES", "source")
	var out, errOut strings.Builder
	return execute(t.Context(), args, &out, &errOut), out.String(), errOut.String()
}

func TestWrongCallsExit2(t *testing.T) {
	t.Chdir("../..")
	theirs := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(theirs, []byte("clusters: [{name: production, cluster: {}}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"run oml":                          `did you mean "olm"?`,
		"run helm,kustomise":               `did you mean "kustomize"?`,
		"run scenarios/hlem.yaml":          `did you mean "scenarios/helm.yaml"?`,
		"run helm helm":                    "a second scenario named helm",
		"run helm --only secret-vaild":     `did you mean "secret-valid"?`,
		"run helm --only disabled-cleanly": "does not have the check",
		"run helm --skip installs":         "cannot be skipped",
		"run helm --profile fulll":         `did you mean "full"?`,
		"run helm --k8s 1.3":               "the versions are 1.32,",
		"run helm --no-such-flag":          "unknown flag",
		"explain rotation":                 "unknown check",
		"up helm":                          "needs --kubeconfig",
		"up helm --kubeconfig " + theirs:   "hookproof did not write it",
	} {
		if status, stdout, stderr := call(t, strings.Fields(args)...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: got %d, %q and %q", args, status, stdout, stderr)
		}
	}
}

func TestNoEngineExits3WithAnIncompleteReport(t *testing.T) {
	t.Chdir("../..")
	artifacts := t.TempDir()
	if status, _, stderr := call(t, "run", "helm", "--artifacts", artifacts); status != 3 || !strings.Contains(stderr, "make setup") {
		t.Errorf("got %d and %q", status, stderr)
	}
	var written report.Report
	text, err := os.ReadFile(filepath.Join(artifacts, "helm", "report.json"))
	if err := errors.Join(err, json.Unmarshal(text, &written)); err != nil {
		t.Fatal(err)
	}
	ran := slices.ContainsFunc(written.Checks, func(check report.Check) bool { return check.Status != report.NotRun || check.Filtered })
	if written.Verdict != report.Incomplete || len(written.Checks) != 11 || ran {
		t.Errorf("got %s", text)
	}
	if status, stdout, _ := call(t, "doctor"); status != 3 || !strings.Contains(stdout, "engine        missing") {
		t.Errorf("doctor: got %d and %q", status, stdout)
	}
}

func TestExplain(t *testing.T) {
	if status, stdout, _ := call(t, "explain", "secret-damage-heals/key"); status != 0 || !strings.Contains(stdout, "empty, garbage, key, ca") {
		t.Errorf("got %d and %q", status, stdout)
	}
}
