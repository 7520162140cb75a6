package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestLintExitsByItsFindings(t *testing.T) {
	t.Chdir("../..")
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"all":                    {0, "may register some themselves"},
		"kustomize olm --strict": {0, "0 fail, 0 warn, 0 waived, 0 unseen"},
		"kustomize,reference-operator/deploy/bundle":                 {0, "package reference-operator/deploy/bundle"},
		"fixtures/variants/fails-open.yaml":                          {0, "0 fail, 1 warn"},
		"fixtures/defects/subpath-mount.yaml":                        {1, "fail    secret-mounted            reference-operator/deploy/kustomize/"},
		"olm fixtures/defects/create-only.yaml -o json":              {1, `"check": "paths-agree"`},
		"fixtures/widget-operator/chart --set targetPort=1 -o sarif": {1, `"ruleId": "served-chain-trusted"`},
	} {
		status, stdout, stderr := call(t, append([]string{"lint"}, strings.Fields(args)...)...)
		if status != want.status || !strings.Contains(stdout, want.says) || strings.Contains(args, "-o ") && !json.Valid([]byte(stdout)) {
			t.Errorf("%s: got %d and\n%s%s", args, status, stdout, stderr)
		}
	}
}

func TestLintTakesFilesOfValuesAndVariesThem(t *testing.T) {
	t.Chdir("../..")
	values := filepath.Join(testfiles.Write(t, map[string]string{"v.yaml": "targetPort: 1"}), "v.yaml")
	for _, test := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"fixtures/widget-operator/chart", "-f", values}, 1, "served-chain-trusted"},
		{[]string{"fixtures/widget-operator/chart", "-f", values, "--set", "targetPort=9443"}, 0, "0 fail"},
		{[]string{"helm", "-f", "missing.yaml"}, 2, "missing.yaml"},
		{[]string{"kustomize", "-f", values}, 2, "--values is for a chart"},
		{[]string{"kustomize", "--vary"}, 2, "--vary is for a chart"},
		{[]string{"helm", "--vary", "--strict"}, 0, "  varied "},
	} {
		if status, stdout, stderr := call(t, append([]string{"lint"}, test.args...)...); status != test.status || !strings.Contains(stdout+stderr, test.says) {
			t.Errorf("%s: got %d and\n%s%s", test.args, status, stdout, stderr)
		}
	}
}

func TestRunShowsLintBeforeItNeedsAnEngine(t *testing.T) {
	t.Chdir("../..")
	status, stdout, _ := call(t, "run", "fixtures/defects/budget-blocks-drain.yaml", "--artifacts", t.TempDir())
	if status != 3 || !strings.Contains(stdout, "lint    drain-completes") || !strings.Contains(stdout, "--profile full has that check") {
		t.Errorf("got %d and\n%s", status, stdout)
	}
}

func TestALackIsAWrongCallWithLinesToPaste(t *testing.T) {
	t.Chdir(testfiles.Write(t, map[string]string{
		"chart/Chart.yaml":       "{apiVersion: v2, name: widgets, version: 1.0.0}",
		"chart/templates/a.yaml": `# {{ required "name it" .Values.cluster }}`,
		"s.yaml":                 "{apiVersion: hookproof/v1, kind: Scenario, name: s, install: {helm: {chart: chart}}, certificates: {owner: operator}}",
	}))
	for _, command := range []string{"lint", "run"} {
		status, _, stderr := call(t, command, "s.yaml")
		if status != 2 || !strings.HasSuffix(stderr, ":\n    install:\n      helm:\n        set:\n          - \"cluster=VALUE\"\n") {
			t.Errorf("%s: got %d and\n%s", command, status, stderr)
		}
	}
}
