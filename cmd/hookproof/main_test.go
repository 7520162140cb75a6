package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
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
	dir := testfiles.Write(t, map[string]string{
		"theirs":        "clusters: [{name: production, cluster: {}}]",
		"existing.yaml": "{apiVersion: hookproof/v1, kind: Scenario, name: a, install: {existing: {}, namespace: a}, certificates: {owner: operator}}",
	})
	theirs, reachable, existing := filepath.Join(dir, "theirs"), testfiles.Kubeconfig(t, "https://127.0.0.1:1"), filepath.Join(dir, "existing.yaml")
	t.Setenv("KUBECONFIG", reachable)
	for args, want := range map[string]string{
		"run oml":                                            `did you mean "olm"?`,
		"run helm,kustomise":                                 `did you mean "kustomize"?`,
		"run scenarios/hlem.yaml":                            `did you mean "scenarios/helm.yaml"?`,
		"run helm helm":                                      "a second scenario named helm",
		"run helm --only secret-vaild":                       `did you mean "secret-valid"?`,
		"run helm --only disabled-cleanly":                   "does not have the check",
		"run helm --skip installs":                           "cannot be skipped",
		"run helm --profile fulll":                           `did you mean "full"?`,
		"run helm --k8s 1.3":                                 "the versions are 1.32,",
		"run helm --no-such-flag":                            "unknown flag",
		"run helm --k8s 1.34,1.3":                            "the versions are 1.32,",
		"run helm --parallel 0":                              "at least 1",
		"run helm --registry localhost:5000":                 "need --kubeconfig",
		"run helm --kubeconfig=":                             "--kubeconfig is empty",
		"run helm --kubeconfig " + theirs:                    "names no current context",
		"run helm --kubeconfig " + reachable:                 "give --registry REF",
		"run helm --registry mine --kubeconfig " + reachable: "must be a host",
		"run " + existing:                                    "never takes the current context",
		"run " + existing + " --only restart-keeps-trust --kubeconfig " + reachable: "needs --disrupt",
		"inspect":                   "never takes the current context",
		"lint helm --output xml":    "unknown output",
		"init":                      "usage: hookproof init ",
		"lint helm,./no-such-chart": "no such file",
		"lint oml":                  `did you mean "olm"?`,
		"lint ,":                    "unknown scenario",
		"lint ./no-such-chart":      "no such file",
		"lint kustomize --set a=b":  "--set is for a chart",
		"lint " + existing:          "has no package",
		"inspect --min-days -1 --kubeconfig " + reachable:       "cannot be negative",
		"down --kubeconfig=":                                    "never takes the current context",
		"init .":                                                "name one of fixtures/widget-operator/chart",
		"gate no-such-folder":                                   "no such file",
		"gate " + t.TempDir() + " --commit=":                    "must be a commit's hash",
		"gate " + t.TempDir() + " --policy scenarios/helm.yaml": "kind Policy",
		"explain rotation":                                      "unknown check",
		"up helm":                                               "needs --kubeconfig",
		"up helm --kubeconfig " + theirs:                        "hookproof did not write it",
	} {
		// The folders' names have a space, and no other word begins with a capital.
		words := regexp.MustCompile(`\S+( \p{Lu}\S+)?`).FindAllString(args, -1)
		if status, stdout, stderr := call(t, words...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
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
	if written.Verdict != report.Incomplete || len(written.Checks) != 20 || ran {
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

func TestEachCellOfAMatrixHasItsReportWhateverTheOthersDo(t *testing.T) {
	t.Chdir("../..")
	artifacts := t.TempDir()
	if status, stdout, _ := call(t, "run", "helm,olm", "--k8s", "1.33,1.34", "--parallel", "2", "--artifacts", artifacts); status != 3 || !strings.Contains(stdout, "INCOMPLETE  olm-1.33") {
		t.Errorf("got %d and %q", status, stdout)
	}
	status, stdout, _ := call(t, "gate", artifacts)
	for _, cell := range []string{"helm-1.33", "helm-1.34", "olm-1.33", "olm-1.34"} {
		if status != 1 || !strings.Contains(stdout, "unfinished          "+cell) {
			t.Errorf("the gate on %s: got %d and %q", cell, status, stdout)
		}
	}
}

func TestTheReportGoesByTheGatesTerms(t *testing.T) {
	released, err := json.Marshal(testreports.Released(t))
	if err != nil {
		t.Fatal(err)
	}
	dir := testfiles.Write(t, map[string]string{"olm/report.json": string(released)})
	for _, test := range []struct {
		flags    []string
		status   int
		headline string
	}{{nil, 0, "# Signed off"}, {[]string{"--commit", "0000000"}, 1, "# Refused"}} {
		gateStatus, _, _ := call(t, append([]string{"gate", dir}, test.flags...)...)
		reportStatus, _, _ := call(t, "report", dir)
		for _, name := range []string{"gate.md", "summary.md"} {
			if text, _ := os.ReadFile(filepath.Join(dir, name)); gateStatus != test.status || reportStatus != 0 || !strings.HasPrefix(string(text), test.headline) {
				t.Errorf("with %q: got %d, %d and in %s %.40q", test.flags, gateStatus, reportStatus, name, text)
			}
		}
	}
}

func TestTheSchemaDescribesEveryField(t *testing.T) {
	type object struct {
		Properties map[string]struct{ Description string }
	}
	var schema struct {
		object
		Types map[string]object `json:"$defs"`
	}
	_, printed, _ := call(t, "schema")
	if err := json.Unmarshal([]byte(printed), &schema); err != nil || len(schema.Properties) == 0 {
		t.Fatal(err, printed)
	}
	schema.Types["Scenario"] = schema.object
	for name, part := range schema.Types {
		for field, property := range part.Properties {
			if property.Description == "" {
				t.Errorf("%s.%s has no description", name, field)
			}
		}
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	_, printed, _ := call(t, "schema")
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(printed))
	if err := cmp.Or(err, compiler.AddResource("scenario.json", document)); err != nil {
		t.Fatal(err)
	}
	validate := func(text []byte) error {
		var value any
		err := yaml.Unmarshal(text, &value)
		return cmp.Or(err, compiler.MustCompile("scenario.json").Validate(value))
	}
	files, _ := filepath.Glob("../../scenarios/*.yaml")
	others, _ := filepath.Glob("../../fixtures/*s/*-*.yaml")
	if len(files) == 0 || len(others) == 0 {
		t.Fatal("found no scenarios")
	}
	for _, file := range append(files, others...) {
		text, err := os.ReadFile(file)
		if err := cmp.Or(err, validate(text)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
		if validate(append(text, "stritc: true\n"...)) == nil {
			t.Errorf("%s passes with a misspelt field", file)
		}
	}
}

func TestCompletion(t *testing.T) {
	t.Chdir("../..")
	for words, want := range map[string]string{"run o": "olm-service-ca", "run helm --only s": "secret-valid", "run helm --k8s 1": "1.33"} {
		if _, stdout, _ := call(t, append([]string{"__complete"}, strings.Fields(words)...)...); !strings.Contains(stdout, want+"\n") {
			t.Errorf("%s: got %q", words, stdout)
		}
	}
}
