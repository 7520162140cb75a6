package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
)

const testedCommit = "abcdef0123"

// signedOff is a folder with one report, which gate and report have signed off.
func signedOff(t *testing.T) string {
	t.Helper()
	r := testreports.Released(t)
	r.Tested.Commit, r.Tested.Dirty = testedCommit, false
	text, _ := json.Marshal(r)
	dir := testfiles.Write(t, map[string]string{
		"released/report.json": string(text),
		"policy.yaml":          "{apiVersion: hookproof/v1, kind: Policy, scenarios: [absent]}",
		"typo.yaml":            "{apiVersion: hookproof/v1, kind: Policy, scenaros: [absent]}",
	})
	call(t, "gate", dir)
	call(t, "report", dir)
	if got := signatures(dir); len(got) != 4 {
		t.Fatalf("signed off only in %q", got)
	}
	return dir
}

// signatures lists the files that sign a folder off.
func signatures(dir string) (names []string) {
	for name, words := range map[string]string{"gate.json": `"passed": true`, "gate.md": "Signed off", "summary.md": "Signed off", "report.html": "Signed off"} {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); strings.Contains(string(text), words) {
			names = append(names, name)
		}
	}
	return names
}

func TestNoSignOffOutlivesItsGrounds(t *testing.T) {
	t.Chdir("../..")
	for name, calls := range map[string][]string{
		"a refusal":                {"gate DIR --policy DIR/policy.yaml"},
		"a commit after a refusal": {"gate DIR --policy DIR/policy.yaml", "report DIR --commit " + testedCommit},
		"a typo in the policy":     {"gate DIR --policy DIR/typo.yaml", "report DIR"},
		"a commit after that typo": {"gate DIR --policy DIR/typo.yaml", "report DIR --commit " + testedCommit},
		"a typo in a flag":         {"gate DIR --polcy DIR/policy.yaml", "report DIR"},
		"a run further down":       {"run helm --artifacts DIR/1.34"},
		"a new run":                {"run helm --artifacts DIR"},
		"a run after a refusal":    {"gate DIR --commit 0000000", "run helm --artifacts DIR", "REMOVE", "report DIR"},
	} {
		dir := signedOff(t)
		for _, line := range calls {
			if line == "REMOVE" {
				_ = os.RemoveAll(filepath.Join(dir, "helm"))
				continue
			}
			words := strings.Fields(line)
			for i := range words {
				words[i] = strings.Replace(words[i], "DIR", dir, 1)
			}
			call(t, words...)
		}
		if got := signatures(dir); len(got) > 0 {
			t.Errorf("after %s, it is signed off in %q", name, got)
		}
	}
}

func TestAPrintedPolicySignsItsFolderOff(t *testing.T) {
	dir := signedOff(t)
	status, policy, stderr := call(t, "gate", dir, "--print-policy")
	if status != 0 || !strings.Contains(policy, "revision: 1\n") {
		t.Fatalf("got %d, %s and\n%s", status, stderr, policy)
	}
	// Neither a policy nor the lack of one is a decision.
	status, stdout, stderr := call(t, "gate", dir, "--print-policy", "--commit", "0000000")
	if status != 1 || stdout != "" || !strings.Contains(stderr, "wrong-commit") || !strings.Contains(stderr, "no policy can") || len(signatures(dir)) != 4 {
		t.Errorf("for another commit: got %d, %q and %q", status, stdout, stderr)
	}
	testfiles.WriteInto(t, dir, map[string]string{"printed.yaml": policy})
	if status, stdout, _ := call(t, "gate", dir, "--policy", filepath.Join(dir, "printed.yaml")); status != 0 {
		t.Errorf("got %d and %s", status, stdout)
	}
}

func TestEveryFormOfADecisionHasItsCaveats(t *testing.T) {
	r := testreports.Released(t)
	r.Tested.Removed = []string{"the hook Job migrate"}
	text, _ := json.Marshal(r)
	dir := testfiles.Write(t, map[string]string{"released/report.json": string(text)})
	_, refusal, _ := call(t, "gate", dir, "--commit", "abcdef0")
	if reasons, caveats, _ := strings.Cut(refusal, "Caveats"); !strings.Contains(reasons, "wrong-commit") || !strings.Contains(caveats, "patched-out") {
		t.Errorf("the reasons and the caveats are not apart:\n%s", refusal)
	}
	_, terminal, _ := call(t, "gate", dir)
	call(t, "report", dir)
	forms := map[string]string{"the terminal": terminal}
	for _, name := range []string{"gate.json", "gate.md", "summary.md", "report.html"} {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		forms[name] = string(text)
	}
	for name, text := range forms {
		if !strings.Contains(text, "patched-out") || !strings.Contains(text, "the hook Job migrate") {
			t.Errorf("%s lacks the caveat", name)
		}
	}
}

func TestTheUsersFilesAreNeitherReplacedNorDeleted(t *testing.T) {
	t.Chdir("../..")
	for file, test := range map[string]struct {
		call   string
		status int
	}{
		"helm/diagnostics/notes.txt":  {"run helm --artifacts", 2},
		"helm/diagnostics/a/logs/b":   {"run helm --artifacts", 2},
		"helm/report.json":            {"run helm --artifacts", 2},
		"helm/junit.xml":              {"run helm --artifacts", 2},
		"summary.md":                  {"report", 3},
		"gate.md":                     {"gate", 1},
		"report.html":                 {"run helm --artifacts", 3},
		"values.yaml is a kubeconfig": {"up helm --kubeconfig", 2},
	} {
		const mine = "replicas: 2\n"
		dir := testfiles.Write(t, map[string]string{file: mine})
		target := dir
		if strings.HasPrefix(test.call, "up") {
			target = filepath.Join(dir, file)
		}
		// Twice, since the first call must not make the folder look like hookproof's.
		for range 2 {
			status, _, stderr := call(t, append(strings.Fields(test.call), target)...)
			if text, _ := os.ReadFile(filepath.Join(dir, file)); status != test.status || string(text) != mine {
				t.Errorf("%s: got %d and %s, and the file has %q", file, status, stderr, text)
			}
		}
	}
}

func TestAFileAmongTheDiagnosticsStopsARunOnlyWhileItIsThere(t *testing.T) {
	t.Chdir("../..")
	for _, mine := range []string{"installs/notes.md", "must-gather/logs/a.log"} {
		dir := t.TempDir()
		call(t, "run", "helm", "--artifacts", dir)
		diagnostics := filepath.Join(dir, "helm", "diagnostics")
		testfiles.WriteInto(t, diagnostics, map[string]string{mine: "a", "installs/events.txt": "a", "cabundle-drift-heals.a.io/logs/a.b.log": "a"})
		refused, _, stderr := call(t, "run", "helm", "--artifacts", dir)
		err := os.Remove(filepath.Join(diagnostics, mine))
		if next, _, _ := call(t, "run", "helm", "--artifacts", dir); err != nil || refused != 2 || !strings.Contains(stderr, mine) || next != 3 {
			t.Errorf("%s: got %d, %s and then %d, %v", mine, refused, stderr, next, err)
		}
	}
}

func TestAKubeconfigIsPrivateEvenIfItsFileWasNot(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"from": "credentials", "to": ""})
	to := filepath.Join(dir, "to")
	err := errors.Join(mayWriteKubeconfig(to), copyKubeconfig(filepath.Join(dir, "from"), to))
	if info, _ := os.Stat(to); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestInitInAFolderOfManifestsWritesAScenarioThatLoads(t *testing.T) {
	t.Chdir(testfiles.Write(t, map[string]string{"operator.yaml": testcluster.Manifests, "hookproof.yaml": ""}))
	_, scenario, _ := call(t, "init", ".")
	testfiles.WriteInto(t, ".", map[string]string{"hookproof.yaml": scenario})
	// The second run also finds the first one's report among the manifests.
	for range 2 {
		if status, _, stderr := call(t, "run", "hookproof.yaml"); status != 3 || !strings.Contains(stderr, "no container engine") {
			t.Errorf("got %d and %s for\n%s", status, stderr, scenario)
		}
	}
}

func TestAChartsAddressKeepsItsSecrets(t *testing.T) {
	for _, address := range []string{
		"https://me@corp.example:s3cret@127.0.0.1:1/a.tgz", "https://s3cret@127.0.0.1:1/a.tgz", "https://127.0.0.1:1/a.tgz?private_token=s3cret",
		"https://me:s3cret/x@127.0.0.1:1/a.tgz", "oci://me:s3cret@127.0.0.1:1/a",
	} {
		if status, stdout, stderr := call(t, "init", address); status == 0 || strings.Contains(stdout+stderr, "s3cret") {
			t.Errorf("got %d and %s", status, stdout+stderr)
		}
	}
}
