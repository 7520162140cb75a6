package lint

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sound is the package that the rules' own tests start from.
var sound = string(must(os.ReadFile("../../judge/static/testdata/sound.yaml")))

func edited(edits ...string) string { return strings.NewReplacer(edits...).Replace(sound) }

var (
	withSubPath = edited("mountPath: /pair", "mountPath: /pair, subPath: tls.crt")
	withNoProbe = edited("readinessProbe: {}", "")
)

func run(subjects ...*Subject) Result { return must(Run(subjects, time.Now())) }

func stream(text string, options Options) *Subject {
	return must(OfStream(strings.NewReader(text), options))
}

func only(t *testing.T, result Result) Finding {
	t.Helper()
	if len(result.Findings) != 1 {
		t.Fatalf("got\n%s", result.Text())
	}
	return result.Findings[0]
}

func chartOf(template string) map[string]string {
	namespaced := strings.NewReplacer("ops/", "{{ .Release.Namespace }}/", ".ops.", ".{{ .Release.Namespace }}.", "namespace: ops", "namespace: {{ .Release.Namespace }}")
	return map[string]string{"a b/Chart.yaml": "{apiVersion: v2, name: widgets, version: 1.0.0}", "a b/templates/all.yaml": namespaced.Replace(template)}
}

func TestEachKindOfPackageNamesTheFile(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a b/templates/all.yaml": chartOf(withSubPath),
		"base/all.yaml":          {"a b/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [all.yaml]", "base/all.yaml": withSubPath},
		"a b/all.yaml:17":        {"a b/all.yaml": "\uFEFF" + strings.ReplaceAll(withSubPath, "\n", "\r\n")},
	} {
		t.Run(want, func(t *testing.T) {
			t.Chdir(testfiles.Write(t, files))
			if got := only(t, run(must(OfPath(t.Context(), "a b", Options{})))); got.Place() != want+", Deployment manager" || got.Check != "secret-mounted" || got.Status != report.Fail {
				t.Errorf("got %+v", got)
			}
		})
	}
	rendered := strings.ReplaceAll(withSubPath, "---\n", "---\n# Source: widgets/templates/all.yaml\n")
	if got := only(t, run(stream(rendered, Options{}))); got.File != "widgets/templates/all.yaml" {
		t.Errorf("got %+v", got)
	}
}

func TestAChartIsMovedAndGivenValues(t *testing.T) {
	files := chartOf(sound)
	files["a b/templates/all.yaml"] = strings.Replace(files["a b/templates/all.yaml"], ".{{ .Release.Namespace }}.", `.{{ required "a home" .Values.home }}.`, 1)
	t.Chdir(testfiles.Write(t, files))
	lint := func(options Options) (Result, error) {
		return Run([]*Subject{must(OfPath(t.Context(), "a b", options))}, time.Now())
	}
	if _, err := lint(Options{}); err == nil || !strings.Contains(err.Error(), "--set home=") {
		t.Errorf("got %v", err)
	}
	if got := only(t, must(lint(Options{Set: []string{"home=ops"}}))); got.Check != "secret-valid" {
		t.Errorf("got %+v", got)
	}
	if got := only(t, must(lint(Options{Set: []string{"home=ops"}, Namespace: "ops"}))); got.Check != "relocatable" || got.Status != report.Warn {
		t.Errorf("got %+v", got)
	}
}

func TestAChartThatSparesItsUsualNamespaceOnlyWarns(t *testing.T) {
	t.Chdir(testfiles.Write(t, chartOf(edited(
		"apiGroups: [example.com], apiVersions: [v1], resources: [widgets]", `apiGroups: [""], apiVersions: [v1], resources: [pods]`,
		"sideEffects: None", "sideEffects: None\n    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, usual]}]}"))))
	for namespace, want := range map[string][2]int{"": {0, 1}, "usual": {0, 0}, "other": {1, 0}} {
		result := run(must(OfPath(t.Context(), "a b", Options{Namespace: namespace})))
		if got := [2]int{result.Count(report.Fail), result.Count(report.Warn)}; got != want {
			t.Errorf("in %q, got\n%s", namespace, result.Text())
		}
	}
}

func TestAChartSeesTheKindsOfKubernetes(t *testing.T) {
	const choice = `admissionregistration.k8s.io/{{ ternary "v1" "v1beta1" (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration") }}`
	t.Chdir(testfiles.Write(t, chartOf(edited("admissionregistration.k8s.io/v1", choice))))
	if result := run(must(OfPath(t.Context(), "a b", Options{}))); len(result.Findings) > 0 {
		t.Error(result.Text())
	}
}

func TestWaiversStrictnessAndRevisions(t *testing.T) {
	const budget = "\n---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {}, minAvailable: 1}}"
	for _, test := range []struct {
		manifests, lines string
		want             report.Status
	}{
		{withSubPath, "", report.Fail},
		{withSubPath, "waivers: [{check: secret-mounted, reason: known}]", report.Waived},
		{withSubPath, "waivers: [{check: secret-mounted, reason: known, until: 2020-01-01}]", report.Fail},
		{withNoProbe, "", report.Warn},
		{withNoProbe, "strict: true", report.Fail},
		{sound + budget, "strict: true", report.Warn},
		{sound + budget, "strict: true\nrevision: 2", report.Fail},
	} {
		dir := testfiles.Write(t, map[string]string{
			"all.yaml": test.manifests,
			"it.yaml":  "apiVersion: hookproof/v1\nkind: Scenario\nname: it\ninstall: {manifests: [all.yaml], namespace: ops}\ncertificates: {owner: cert-manager}\n" + test.lines,
		})
		file := filepath.Join(dir, "it.yaml")
		if IsPackage(file) || !IsPackage(filepath.Join(dir, "all.yaml")) {
			t.Error("the scenario and the manifests were not told apart")
		}
		if got := only(t, run(must(OfScenario(t.Context(), must(scenario.Load(file)), Options{})))); got.Status != test.want || got.Line == 0 && got.Object == "Deployment manager" {
			t.Errorf("with %q, got %+v", test.lines, got)
		}
	}
	if got := only(t, run(stream(withNoProbe, Options{Strict: true}))); got.Status != report.Fail || !got.Risk {
		t.Errorf("got %+v", got)
	}
}

func TestPackagesMustAgree(t *testing.T) {
	spelledOut := edited("sideEffects: None", "sideEffects: None\n    failurePolicy: Fail", "v.example.com", "other.example.com")
	if result := run(stream(sound, Options{}), stream(spelledOut, Options{})); len(result.Findings)+len(result.Unseen) > 0 {
		t.Error(result.Text())
	}
	got := only(t, run(stream(sound, Options{}), stream(edited("UPDATE]", "UPDATE, DELETE]"), Options{})))
	if got.Check != "paths-agree" || got.Status != report.Fail || !strings.Contains(got.Message, "DELETE example.com/v1 widgets") {
		t.Errorf("got %+v", got)
	}
	result := run(stream(sound, Options{}), stream("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", Options{}))
	if len(result.Findings) > 0 || !strings.Contains(result.Text(), "were not compared") {
		t.Error(result.Text())
	}
}

func TestARepeatedKeyDoesNotHideWhatAFileIs(t *testing.T) {
	t.Chdir(testfiles.Write(t, map[string]string{
		"all.yaml": edited("tier: hooks", "app: widgets"),
		"it.yaml":  "apiVersion: hookproof/v1\nkind: Scenario\nname: a\nname: b\n",
	}))
	if IsPackage("it.yaml") || !IsPackage("all.yaml") {
		t.Error("the scenario and the manifests were not told apart")
	}
}

func TestAnObjectInTwoFiles(t *testing.T) {
	for _, test := range []struct {
		first    string
		findings []string
	}{
		{sound, nil},
		{withSubPath, []string{"warn installs b.yaml:17, Deployment manager", "warn secret-mounted a.yaml:17, Deployment manager"}},
		{edited("port: 443", "port: https"), []string{"warn installs b.yaml:12, Service hooks-webhook", "fail installs a.yaml:12, Service hooks-webhook"}},
	} {
		t.Chdir(testfiles.Write(t, map[string]string{"a.yaml": test.first, "b.yaml": sound}))
		result := run(must(OfPath(t.Context(), ".", Options{})))
		var got []string
		for _, finding := range result.Findings {
			got = append(got, fmt.Sprint(finding.Status, " ", finding.Check, " ", finding.Place()))
		}
		if text := result.Text(); !slices.Equal(got, test.findings) || !strings.Contains(text, "at a.yaml:17") {
			t.Errorf("got %q in\n%s", got, text)
		}
	}
}

func TestAFieldOfTheWrongTypeFailsTheInstall(t *testing.T) {
	if got := only(t, run(stream(edited("port: 443", "port: https"), Options{}))); got.Check != "installs" || got.Object != "Service hooks-webhook" {
		t.Errorf("got %+v", got)
	}
}

func TestTextStaysTextAndSecretsStayOut(t *testing.T) {
	const secret = "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {token: hunter2hunter2}}"
	result := run(stream(edited("mountPath: /pair", `mountPath: "/\e[2J\n::error::[a](b)", subPath: hunter2hunter2`)+secret, Options{}))
	sarif := string(must(json.Marshal(result.SARIF("dev"))))
	if text := result.Text(); strings.Contains(text+sarif, "hunter2") || strings.Contains(text, "\x1b") || strings.Contains(text, "\n::") || !strings.Contains(sarif, `\\[a\\](b)`) {
		t.Errorf("got\n%s\n%s", text, sarif)
	}
}

func TestSARIF(t *testing.T) {
	result := Result{
		Findings: []Finding{
			{Check: "secret-mounted", Status: report.Fail, File: "a b/c.yaml", Line: 7},
			{Check: "no-bypass", Status: report.Warn, File: "/d.yaml"},
			{Check: "secret-mounted", Status: report.Waived, Waiver: &report.Waiver{Reason: "known"}},
		},
		Unseen: []Finding{{Check: "secret-valid", Message: "not judged"}},
	}
	text := string(must(json.Marshal(result.SARIF("dev"))))
	if results := strings.Count(text, `"ruleId"`); results != 2 {
		t.Errorf("%d results would become alerts", results)
	}
	for _, want := range []string{
		`"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%20b/c.yaml"},"region":{"startLine":7}}}]`,
		`"level":"warning","locations":[{"physicalLocation":{"artifactLocation":{"uri":"file:///d.yaml"},"region":{"startLine":1}}}]`,
		`"toolExecutionNotifications":[{"descriptor":{"id":"secret-mounted"}`, "Waived: known",
		`{"descriptor":{"id":"secret-valid"}`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}

// Each copy is a whole operator, with a finding.
func BenchmarkLint(b *testing.B) {
	for _, copies := range []int{50, 500} {
		var text strings.Builder
		for i := range copies {
			own := func(name string) string { return fmt.Sprint(name, i) }
			text.WriteString(strings.NewReplacer("widgets", own("widgets"), "hooks-", own("hooks")+"-", "serving", own("serving"), "name: manager}", "name: "+own("manager")+"}").Replace(withNoProbe) + "---\n")
		}
		b.Run(fmt.Sprint(copies), func(b *testing.B) {
			for b.Loop() {
				if result := run(stream(text.String(), Options{})); len(result.Findings) != copies {
					b.Fatal(result.Text())
				}
			}
		})
	}
}
