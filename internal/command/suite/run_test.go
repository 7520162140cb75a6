package suite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestMain(m *testing.M) {
	// The ledgers go into the cache.
	cache, err := os.MkdirTemp("", "hookproof-test")
	// These tests mostly wait, so more can run at once than there are cores.
	if err := errors.Join(err, os.Setenv("HOOKPROOF_CACHE", cache), flag.Set("test.parallel", "6")); err != nil {
		panic(err)
	}
	klog.SetLogger(logr.Discard())
	defer func() { _ = os.RemoveAll(cache) }()
	m.Run()
}

// setUp is a run on a cluster in memory.
type setUp struct {
	operator testcluster.Operator
	// edits are pairs of old and new text for the manifests.
	edits []string
	// install and owner replace the scenario's, and more is added to it.
	install, owner, more string
	moreCases            string
	noCases              bool
	options              Options
}

type finished struct {
	Result
	*testing.T
	cluster *testcluster.Cluster
	plan    *Plan
	output  string
}

func (s setUp) plan(t *testing.T, cluster *testcluster.Cluster) *Plan {
	t.Helper()
	manifests := strings.NewReplacer(s.edits...).Replace(testcluster.Manifests)
	cases := "[cases.yaml]"
	if s.noCases {
		cases = "[]"
	}
	dir := testfiles.Write(t, map[string]string{
		"operator.yaml": manifests,
		"earlier.yaml":  strings.ReplaceAll(manifests, "widgets:v2", "widgets:v1"),
		"cases.yaml":    testcluster.Cases + s.moreCases,
		"needed.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: needed}}",
		"s.yaml": fmt.Sprintf("apiVersion: hookproof/v1\nkind: Scenario\nname: s\nstrict: true\nrevision: 2\ncases: %s\ninstall: %s\ncertificates: %s\n%s",
			cases, cmp.Or(s.install, "{manifests: [operator.yaml]}"), cmp.Or(s.owner, "{owner: operator}"), cmp.Or(s.more, "timeouts: {idle: 1s}")),
	})
	s.options.Kubeconfig, s.options.Artifacts = cluster.Kubeconfig, t.TempDir()
	plans, err := Load(t.Context(), []string{filepath.Join(dir, "s.yaml")}, s.options)
	if err != nil {
		t.Fatal(err)
	}
	return plans[0]
}

func (s setUp) run(t *testing.T) finished { return s.runOn(t, testcluster.New(t, s.operator)) }

// runOn also sees that the run leaves no object behind, and takes none away.
func (s setUp) runOn(t *testing.T, cluster *testcluster.Cluster) finished {
	t.Helper()
	f := finished{T: t, cluster: cluster, plan: s.plan(t, cluster)}
	before := cluster.Inventory()
	var output bytes.Buffer
	ExecuteAll(t.Context(), []*Plan{f.plan}, 1, 1, &output, func(_ *Plan, result Result) { f.Result = result })
	f.output = output.String()
	if after := cluster.Inventory(); !slices.Equal(before, after) {
		t.Errorf("the cluster had %q, and now has %q", before, after)
	}
	return f
}

func (f finished) exits(status int) {
	f.Helper()
	if got := f.ExitStatus(); got != status {
		f.Fatalf("exit status %d, want %d: %v\n%s", got, status, f.Err, f.output)
	}
}

func (f finished) says(id string, status report.Status, words string) report.Check {
	f.Helper()
	got := f.Report.Checks[slices.IndexFunc(f.Report.Checks, func(result report.Check) bool { return result.ID == id })]
	if got.Status != status || !strings.Contains(got.Message+" "+got.Remedy, words) {
		f.Errorf("%s: want %s with %q\n%s", id, status, words, f.output)
	}
	return got
}

func (f finished) prints(words string) {
	f.Helper()
	if !strings.Contains(f.output, words) {
		f.Errorf("no %q in\n%s", words, f.output)
	}
}

// quick is for a run whose waits are meant to run out.
const quick = "timeouts: {converge: 8s, repair: 1s, idle: 1s}"

func only(ids ...string) Options { return Options{Only: ids} }

func TestAHealthyOperatorPassesFull(t *testing.T) {
	t.Parallel()
	f := setUp{
		operator: testcluster.Operator{Drains: true},
		edits:    testcluster.WithAllHandlers,
		options:  Options{Profile: checks.Full, Disrupt: true},
		more:     "timeouts: {idle: 1s}\ngenerate: {requests: 300}\nupgradeFrom: {install: {manifests: [earlier.yaml]}}\nprerequisites: [needed.yaml]\ncasePrerequisites: [needed.yaml]",
	}.run(t)
	f.exits(ExitPassed)
	var skipped []string
	for _, result := range f.Report.Checks {
		if result.Status != report.Pass {
			skipped = append(skipped, result.ID)
		}
	}
	if !slices.Equal(skipped, []string{"registration-heals", "user-secret-untouched", "renders-stably", "relocatable", "installs-with-wait"}) {
		t.Errorf("not passed: %q\n%s", skipped, f.output)
	}
	f.says("rotation-converges", report.Pass, "with a new CA")
	f.prints("coverage: 3 of 3 entries were called")
	if answered := f.Report.Coverage[0].Answered; answered["CREATE"] == 0 || answered["UPDATE"] == 0 || len(answered) != 2 {
		t.Errorf("coverage: %v", answered)
	}
	if r := f.Report; r.Revision != 2 || len(r.Cases) != 3 || len(r.Chains[0].Links) != 7 || len(r.Webhooks[0].Rules) != 2 || r.Tested.PulledImages["widgets:v2"] == "" {
		t.Errorf("the report: %+v", r)
	}
}

func TestAnEntryThatNoCaseReachesIsNamed(t *testing.T) {
	t.Parallel()
	const second = `webhooks:
  - name: gadgets.other.io
    clientConfig: {service: {namespace: widgets, name: webhook, path: /admit}}
    rules: [{operations: [CREATE], apiGroups: [other.io], apiVersions: [v1], resources: [gadgets]}]`
	f := setUp{edits: []string{"webhooks:", second}, options: only("webhooks-registered", "served-chain-trusted")}.run(t)
	f.exits(ExitPassed)
	f.says("served-chain-trusted", report.Pass, "through 1 of 2 entries")
	f.prints("1 of 2 entries were called; not gadgets.other.io")
}

func TestASampleOfAKindThatNeverComesBlocksNothing(t *testing.T) {
	t.Parallel()
	sample := "\n---\n{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}"
	f := setUp{moreCases: sample, more: quick, options: only("accepts-valid", "rotation-converges")}.run(t)
	f.says("accepts-valid", report.Fail, "Gadget/a")
	f.says("rotation-converges", report.Pass, "")
}

func TestWithWebhooksOffTheCasesHaveTheirPrerequisites(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	off := setUp{
		edits: []string{"kind: ValidatingWebhookConfiguration", "kind: ValidatingAdmissionPolicy", "secret: {secretName: webhook}", "emptyDir: {}"},
		more:  "webhooks: false\ncasePrerequisites: [needed.yaml]\ntimeouts: {idle: 1s}",
	}
	plan := off.plan(t, cluster)
	run := plan.Start(t.Context(), &bytes.Buffer{})
	defer run.Finish()
	if got := run.Check(plan.Checks[0]); got.Status != report.Pass || !slices.Contains(cluster.Inventory(), "hookproof-cases configmaps/needed") {
		t.Errorf("got %s: %s, with %q", got.Status, got.Message, cluster.Inventory())
	}
}

func TestCasesGoWhereTheSelectorsMatch(t *testing.T) {
	t.Parallel()
	selects := func(labels string) []string {
		return []string{"failurePolicy: Fail", "namespaceSelector: {matchLabels: " + labels + "}"}
	}
	for name, test := range map[string]struct {
		setUp
		status report.Status
		words  string
	}{
		"by a label":          {setUp{edits: selects("{checked: always}")}, report.Pass, "1 of 1 entry"},
		"by a name":           {setUp{edits: selects("{kubernetes.io/metadata.name: jobs}")}, report.Pass, "1 of 1 entry"},
		"not somebody else's": {setUp{edits: selects("{kubernetes.io/metadata.name: default}"), more: quick}, report.NotRun, "leaves out the namespace"},
		"the scenario's own":  {setUp{edits: selects("{checked: always}"), more: quick + "\ncaseNamespace: mine"}, report.NotRun, "leaves out the namespace mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.options = only("accepts-valid")
			test.run(t).says("accepts-valid", test.status, test.words)
		})
	}
}

func TestFaultsAreFoundForTheirCause(t *testing.T) {
	t.Parallel()
	const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one, namespace: widgets}}\n---\n"
	const onLeases = `webhooks:
  - name: leases.example.com
    clientConfig: {service: {namespace: widgets, name: webhook, path: /admit}}
    rules: [{operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases]}]`
	for name, test := range map[string]struct {
		setUp
		id     string
		status report.Status
		words  string
	}{
		"no reload":      {setUp{operator: testcluster.Operator{NeverReloads: true}, more: quick}, "rotation-converges", report.Fail, "Reload the pair"},
		"no overlap":     {setUp{operator: testcluster.Operator{SwapsCA: true}}, "rotation-no-gap", report.Fail, "dropped the old leaf before"},
		"a wrong port":   {setUp{edits: []string{"9443", "9444"}, more: quick}, "served-chain-trusted", report.Fail, "nothing listening on port 9444"},
		"fails open":     {setUp{edits: []string{"Policy: Fail", "Policy: Ignore"}}, "outage-fails-closed", report.Fail, "fails open"},
		"a tight budget": {setUp{edits: []string{"apiVersion: apps/v1", budget + "apiVersion: apps/v1"}, more: quick}, "drain-completes", report.Fail, "disruption budget"},
		"guards leases":  {setUp{edits: []string{"webhooks:", onLeases}}, "spares-control-plane", report.Fail, "the election of the controller manager"},
		"a wrong owner":  {setUp{owner: "{owner: installer}"}, "secret-valid", report.Fail, "certificates.owner: operator"},
		"no such image":  {setUp{edits: []string{"widgets:v2", "missing"}}, "installs", report.Error, "cannot get the image"},
		"no such node":   {setUp{edits: []string{"      volumes:", "      nodeSelector: {a: b}\n      volumes:"}}, "installs", report.Error, "does not fit this cluster"},
		"a wrong path":   {setUp{edits: []string{"/admit", "/other"}}, "served-chain-trusted", report.Fail, "no handler at the entry's path"},
		"a hidden wrong": {setUp{edits: []string{"/admit", "/other", "Policy: Fail", "Policy: Ignore"}}, "served-chain-trusted", report.Fail, "no handler at the entry's path"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.options = Options{Only: []string{test.id}, Disrupt: true}
			f := test.run(t)
			f.says(test.id, test.status, test.words)
			// Those with the usual timeouts have a definite answer, or none to wait for.
			if test.more == "" && strings.Contains(f.output+strings.Join(f.Report.Checks[0].Evidence, ""), "waited") {
				t.Errorf("a timeout was waited out:\n%s", f.output)
			}
			events := filepath.Join(f.plan.Dir(), "diagnostics", test.id, "events.txt")
			if _, err := os.Stat(events); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnInstallWhoseAdmissionNeverWorkedSaysSo(t *testing.T) {
	t.Parallel()
	f := setUp{edits: []string{"9443", "9444"}, more: quick, options: only("installs")}.run(t)
	if f.Unsettled == nil {
		t.Error("the result does not say so")
	}
	f.prints("note: admission never worked")
}

func TestEveryFailureHasDiagnosticsWithNoKeyInThem(t *testing.T) {
	t.Parallel()
	f := setUp{
		operator: testcluster.Operator{SwapsCA: true},
		edits:    []string{"Policy: Fail", "Policy: Ignore", "app: widgets", "app: webhook", "mountPath: /pair", "mountPath: /pair, subPath: a"},
		owner:    "{owner: operator}\nwaivers: [{check: secret-mounted, reason: known}]",
		options:  only("secret-mounted", "rotation-no-gap", "outage-fails-closed", "service-selects-own-pods"),
	}.run(t)
	f.says("secret-mounted", report.Waived, "subPath")
	secrets, _ := filepath.Glob(filepath.Join(f.plan.Dir(), "diagnostics", "*", "secrets.yaml"))
	if len(secrets) != 3 {
		t.Fatalf("got %q\n%s", secrets, f.output)
	}
	text, _ := os.ReadFile(secrets[0])
	if !strings.Contains(string(text), "tls.key: 'left out") {
		t.Errorf("got %s", text)
	}
}

func TestTheUsersSecret(t *testing.T) {
	t.Parallel()
	for keepsNone, want := range map[bool]report.Status{true: report.Pass, false: report.Fail} {
		setUp{
			operator: testcluster.Operator{KeepsNoSecret: keepsNone},
			owner:    "{owner: user, secret: webhook}",
			options:  only("rotation-converges", "user-secret-untouched"),
		}.run(t).says("user-secret-untouched", want, "Secret")
	}
}

func TestACertificateControllerStopsWithTheOperator(t *testing.T) {
	t.Parallel()
	beside := func(name string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, namespace: widgets}, spec: {replicas: 1, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {serviceAccountName: %[1]s, containers: [{name: a, image: a}]}}}}`+"\n---\n", name)
	}
	cluster := testcluster.New(t, testcluster.Operator{})
	edits := []string{"apiVersion: apps/v1", beside(testcluster.CertificateKeeper) + beside("other") + "apiVersion: apps/v1"}
	plan := setUp{edits: edits, options: only("outage-fails-closed")}.plan(t, cluster)
	run := plan.Start(t.Context(), &bytes.Buffer{})
	defer run.Finish()
	for _, c := range plan.InOrder() {
		run.Check(c)
	}
	for name, want := range map[string]int64{"manager": 0, testcluster.CertificateKeeper: 0, "other": 1} {
		deployment := cluster.Get(objects.Ref{Resource: objects.Deployments, Namespace: "widgets", Name: name})
		if got := deployment.Object["spec"].(map[string]any)["replicas"]; got != want {
			t.Errorf("%s has %v replicas", name, got)
		}
	}
}

func withOperator(t *testing.T) *testcluster.Cluster {
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(testcluster.Manifests)
	return cluster
}

const existing = "{existing: {}, namespace: widgets}"

func TestNothingIsInstalledOverAnotherInstall(t *testing.T) {
	t.Parallel()
	cluster := withOperator(t)
	writes := cluster.Writes()
	f := setUp{}.runOn(t, cluster)
	f.exits(ExitUsage)
	if cluster.Writes() != writes || !strings.Contains(f.Err.Error(), "installs over nothing") {
		t.Errorf("%d writes, and %v", cluster.Writes()-writes, f.Err)
	}
}

func TestAnExistingOperatorIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	for disrupt, rotation := range map[bool]report.Status{false: report.NotRun, true: report.Pass} {
		cluster := withOperator(t)
		state := func() (fields []any) {
			for field, ref := range map[string]objects.Ref{
				"data":     objects.SecretRef("widgets", "webhook"),
				"webhooks": {Resource: objects.Validating, Name: "widgets"},
				"spec":     {Resource: objects.Deployments, Namespace: "widgets", Name: "manager"},
			} {
				fields = append(fields, fmt.Sprint(cluster.Get(ref).Object[field]))
			}
			slices.SortFunc(fields, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
			return fields
		}
		before := state()
		f := setUp{install: existing, options: Options{Disrupt: disrupt}}.runOn(t, cluster)
		f.exits(ExitPassed)
		f.says("rejects-invalid", report.Pass, "2 denied")
		f.says("rotation-converges", rotation, "")
		if after := state(); !reflect.DeepEqual(before, after) {
			t.Errorf("with disrupt %t, it was\n%v\nand is\n%v", disrupt, before, after)
		}
	}
}

func TestAnInterruptedRunCleansUpAndIsNoPass(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	before := cluster.Inventory()
	ctx, interrupt := context.WithCancel(t.Context())
	plan := setUp{}.plan(t, cluster)
	run := plan.Start(ctx, &bytes.Buffer{})
	run.Check(plan.Checks[0])
	interrupt()
	last := run.Check(plan.Checks[1])
	result := run.Finish()
	if result.ExitStatus() != ExitIncomplete || result.Report.Verdict != report.Incomplete || last.Status != report.NotRun || !slices.Equal(before, cluster.Inventory()) {
		t.Errorf("got %+v, and %q", result, cluster.Inventory())
	}
}
