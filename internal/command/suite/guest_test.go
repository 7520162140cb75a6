package suite

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/faults"
	"github.com/hookproof/hookproof/internal/platform/target"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestAMisspeltServiceIsRefused(t *testing.T) {
	t.Parallel()
	f := setUp{install: "{existing: {services: [webhook, webhok]}, namespace: widgets}"}.runOn(t, withOperator(t))
	f.exits(ExitUsage)
	if !strings.Contains(f.Err.Error(), `"webhok"; did you mean "webhook"`) {
		t.Error(f.Err)
	}
}

func TestAnUpdatesBaseMayBeOnTheClusterAlready(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]report.Status{"{size: 1, more: a}": report.Pass, "{size: 2}": report.NotRun} {
		cluster := withOperator(t)
		cluster.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: small}, spec: " + spec + "}")
		setUp{install: existing, more: "caseNamespace: default"}.runOn(t, cluster).says("rejects-invalid", want, "")
	}
}

func TestASecretThatAWaivedCheckQuotesReachesNoOutput(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.Replace(testcluster.Manifests, "mountPath: /pair", "mountPath: /second-line, subPath: second-line", 1))
	cluster.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: widgets}, data: {a: %s}}",
		base64.StdEncoding.EncodeToString([]byte("first-line\nsecond-line\n"))))
	f := setUp{install: existing, more: "waivers: [{check: secret-mounted, reason: known}]"}.runOn(t, cluster)
	f.says("secret-mounted", report.Waived, "[redacted]")
	all := f.output
	err := fs.WalkDir(os.DirFS(f.plan.Dir()), ".", func(name string, _ fs.DirEntry, err error) error {
		text, _ := fs.ReadFile(os.DirFS(f.plan.Dir()), name)
		all += string(text)
		return err
	})
	if err != nil || strings.Contains(all, "second-line") {
		t.Errorf("%v\n%s", err, all)
	}
}

// Not in parallel, since the other host is another cache.
func TestAKilledRunIsUndoneFromAnotherHost(t *testing.T) {
	cluster := withOperator(t)
	holder := objects.Ref{Resource: objects.Validating, Name: "widgets"}
	before, entries := cluster.Inventory(), fmt.Sprint(cluster.Get(holder).Object["webhooks"])
	disrupt := setUp{install: existing, options: Options{Disrupt: true, Only: []string{"outage-fails-closed"}}}
	plan := disrupt.plan(t, cluster)
	killed := plan.Start(t.Context(), &bytes.Buffer{})
	for _, c := range plan.InOrder() {
		killed.Check(c)
	}
	fault := check.WrongBundle{Entries: killed.Operator().Facts().First.Entries, Frozen: true}
	if _, err := killed.Operator().Plant(t.Context(), fault); err != nil {
		t.Fatal(err)
	}

	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	next := disrupt.runOn(t, cluster)
	next.exits(ExitUsage)
	if !strings.Contains(next.Err.Error(), "hookproof down --kubeconfig") {
		t.Error(next.Err)
	}
	if found, err := target.Down(t.Context(), cluster.Client); err != nil || found == 0 {
		t.Fatalf("got %d, %v", found, err)
	}
	if !slices.Equal(before, cluster.Inventory()) || fmt.Sprint(cluster.Get(holder).Object["webhooks"]) != entries {
		t.Errorf("got %q", cluster.Inventory())
	}
	setUp{install: existing}.runOn(t, cluster).exits(ExitPassed)
}

const onConfigMaps = `webhooks:
  - name: maps.example.com
    clientConfig: {service: {namespace: widgets, name: webhook, path: /admit}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]`

func TestAnInstallThatSeesOtherPeoplesRequestsIsNotDisturbedUnasked(t *testing.T) {
	t.Parallel()
	f := setUp{edits: []string{"webhooks:", onConfigMaps}}.run(t)
	f.exits(ExitPassed)
	for _, id := range []string{"rotation-converges", "unready-without-trust"} {
		f.says(id, report.NotRun, "--disrupt")
	}
	f.says("survives-variations", report.Skip, "--disrupt")
	f.says("ready-implies-serving", report.Pass, "1 pod")
	f.prints("called for other people's configmaps")
	if f.Report.Verdict != report.Incomplete || f.Report.Generated != nil {
		t.Errorf("got %s, with the variations %v", f.Report.Verdict, f.Report.Generated)
	}

	setUp{edits: []string{"webhooks:", onConfigMaps}, options: only("rotation-converges")}.run(t).exits(ExitIncomplete)
	disrupt := Options{Disrupt: true, Only: []string{"rotation-converges"}}
	setUp{edits: []string{"webhooks:", onConfigMaps}, options: disrupt}.run(t).says("rotation-converges", report.Pass, "")
}

func TestAnExistingOperatorGetsNoVariationsUnasked(t *testing.T) {
	t.Parallel()
	f := setUp{install: existing, noCases: true}.runOn(t, withOperator(t))
	f.exits(ExitPassed)
	f.says("accepts-valid", report.Pass, "1 generated object")
	f.says("rejects-invalid", report.Skip, "--disrupt")
	if f.Report.Generated != nil {
		t.Errorf("got %+v", f.Report.Generated)
	}
}

// Not in parallel, since the other host is another cache.
func TestDownSaysThatThingsStayOnlyIfTheyDo(t *testing.T) {
	kill := func(run setUp, cluster *testcluster.Cluster) {
		plan := run.plan(t, cluster)
		killed := plan.Start(t.Context(), &bytes.Buffer{})
		killed.Check(plan.Checks[0])
		if _, _, err := faults.CastShadow(t.Context(), cluster.Client, killed.Operator().Facts().First.Entries[0]); err != nil {
			t.Fatal(err)
		}
		t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	}
	cluster := withOperator(t)
	before := cluster.Inventory()
	kill(setUp{install: existing, more: "caseNamespace: default"}, cluster)
	if _, err := target.Down(t.Context(), cluster.Client); err != nil || !slices.Equal(before, cluster.Inventory()) {
		t.Errorf("beside an existing operator: got %v, and %q", err, cluster.Inventory())
	}

	cluster = testcluster.New(t, testcluster.Operator{})
	kill(setUp{}, cluster)
	if _, err := target.Down(t.Context(), cluster.Client); !strings.Contains(fmt.Sprint(err), "in the namespace widgets stays") {
		t.Errorf("after an install: got %v", err)
	}
}

func TestUpLeavesNoNamespaceOfTheCases(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	plan := setUp{more: "casePrerequisites: [needed.yaml]"}.plan(t, cluster)
	run := plan.Start(t.Context(), &bytes.Buffer{})
	defer run.Finish()
	run.Check(plan.Checks[0])
	run.RemoveCases()
	if left := fmt.Sprint(cluster.Inventory()); strings.Contains(left, "hookproof-cases") || !strings.Contains(left, "deployments/manager") {
		t.Errorf("got %s", left)
	}
}

func TestAnOperatorInKubeSystemHasDiagnosticsOfItsOwnObjectsAlone(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.NewReplacer("namespace: widgets", "namespace: kube-system", "mountPath: /pair", "mountPath: /pair, subPath: a").Replace(testcluster.Manifests))
	cluster.Apply("{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: kube-system}}")
	f := setUp{install: "{existing: {}, namespace: kube-system}", options: only("secret-mounted")}.runOn(t, cluster)
	f.says("secret-mounted", report.Fail, "subPath")
	folder := filepath.Join(f.plan.Dir(), "diagnostics", "secret-mounted")
	logs, _ := filepath.Glob(filepath.Join(folder, "logs", "kube-system.manager-*"))
	secrets, _ := os.ReadFile(filepath.Join(folder, "secrets.yaml"))
	if len(logs) != 1 || !strings.Contains(string(secrets), "name: webhook") || strings.Contains(string(secrets), "theirs") {
		t.Errorf("got the logs %q, and the Secrets\n%s", logs, secrets)
	}
}
