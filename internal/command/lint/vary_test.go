package lint

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const settings = `
serviceName: hooks-webhook
webhook: {enabled: true, port: 9443}
certManager: {enabled: true}
extraVolumes: {webhook: [], controller: []}
`

// settable is a sound chart whose templates follow all its values. The edits are made to its template.
func settable(values string, edits ...string) map[string]string {
	files := chartOf(edited(
		"{name: hooks-webhook}", "{name: {{ .Values.serviceName }} }",
		"[hooks-webhook.ops", "[{{ .Values.serviceName }}.ops",
		"name: hooks-webhook, path", "name: {{ $.Values.serviceName }}, path",
		"targetPort: 9443", "targetPort: {{ .Values.webhook.port }} ",
		"containerPort: 9443", "containerPort: {{ .Values.webhook.port }} ",
		"serving-cert}}]", "serving-cert} }{{ range .Values.extraVolumes.webhook }}, {{ toJson . }}{{ end }}]",
		"{apiVersion: cert-manager.io/v1, kind: Issuer", "{{ if .Values.certManager.enabled }}\n{apiVersion: cert-manager.io/v1, kind: Issuer",
		"---\napiVersion: admissionregistration", "{{ end }}\n---\n{{ if .Values.webhook.enabled }}\napiVersion: admissionregistration",
	) + "{{ end }}\n")
	files["a b/templates/all.yaml"] = strings.NewReplacer(edits...).Replace(files["a b/templates/all.yaml"])
	files["a b/values.yaml"] = values
	return files
}

func varied(t testing.TB, files map[string]string, options Options) Result {
	subject := must(OfPath(t.Context(), filepath.Join(testfiles.Write(t, files), "a b"), options))
	if err := subject.Vary(t.Context()); err != nil {
		t.Fatal(err)
	}
	return run(subject)
}

// outline has each finding's check with its values, and then the idle values.
func outline(result Result) string {
	lines := lists.Map(result.Findings, func(f Finding) string { return strings.TrimSpace(f.Check + " " + strings.Join(f.Set, ",")) })
	for _, idle := range result.Packages[0].Varied.Idle {
		lines = append(lines, "idle "+idle.Value)
	}
	return strings.Join(lines, "; ")
}

func TestVaryFindsWhatOnlyOtherValuesShow(t *testing.T) {
	const certManagerOff = "certManager: {enabled: false}"
	fixedName := []string{"[{{ .Values.serviceName }}.", "[hooks-webhook."}
	for name, test := range map[string]struct {
		values, edits []string
		want          string
	}{
		"a sound chart":                {},
		"a name that is not followed":  {edits: fixedName, want: "secret-valid serviceName=my-servicename"},
		"the same, in another mode":    {values: []string{"certManager: {enabled: true}", certManagerOff}, edits: fixedName, want: "secret-valid certManager.enabled=true,serviceName=my-servicename"},
		"the same, with webhooks off":  {values: []string{"enabled: true, port", "enabled: false, port"}, edits: fixedName, want: "webhooks-registered; secret-valid webhook.enabled=true,serviceName=my-servicename"},
		"a port that is not followed":  {edits: []string{"targetPort: {{ .Values.webhook.port }}", "targetPort: 9443"}, want: "served-chain-trusted webhook.port=29443"},
		"the volumes of another part":  {edits: []string{"extraVolumes.webhook", "extraVolumes.controller"}, want: "idle extraVolumes.webhook"},
		"volumes in one mode alone":    {edits: []string{"range .Values.extraVolumes.webhook", "range ternary list .Values.extraVolumes.webhook .Values.certManager.enabled"}},
		"a random annotation":          {edits: []string{"extraVolumes.webhook", "extraVolumes.controller", "{name: manager}", "{name: manager, annotations: {roll: x{{ randAlpha 20 }} } }"}, want: "idle extraVolumes.webhook"},
		"a switch that asks a cluster": {values: []string{"port: 9443", "port: 9443, keeps: false"}, edits: []string{"replicas: 1", `replicas: 1{{ if and .Values.webhook.keeps (lookup "v1" "Secret" "a" "b") }}0{{ end }}`}},
		"a fault of the defaults":      {edits: []string{"targetPort: {{ .Values.webhook.port }}", "targetPort: 1"}, want: "served-chain-trusted"},
		"a value that is refused":      {edits: []string{"replicas: 1", `replicas: 1{{ if ne .Values.serviceName "hooks-webhook" }}{{ fail "no" }}{{ end }}`}},
		"a mode that prints no YAML":   {edits: []string{"replicas: 1", "replicas: 1{{ if not .Values.certManager.enabled }}: [{{ end }}"}, want: "installs certManager.enabled=false"},
		"items of the chart's own":     {edits: []string{"{{ toJson . }}", "{{ .kind }}: {{ .kind }}: { "}},
		"a Secret that stays needed": {
			edits: []string{"if .Values.certManager.enabled", "if and .Values.webhook.enabled .Values.certManager.enabled"}, want: "disabled-cleanly webhook.enabled=false",
		},
		"the same, with two switches": {
			values: []string{"port: 9443", "port: 9443, second: true"},
			edits: []string{
				"if .Values.certManager.enabled", "if and (or .Values.webhook.enabled .Values.webhook.second) .Values.certManager.enabled",
				"if .Values.webhook.enabled", "range $i, $on := list .Values.webhook.enabled .Values.webhook.second }}{{ if $on }}\n---\n{{ with $",
				"{name: widgets, annot", "{name: widgets{{ $i }}, annot", "resources: [widgets]}]", "resources: [widgets]}]\n{{ end }}{{ end }}",
			},
			want: "disabled-cleanly webhook.enabled=false,webhook.second=false",
		},
		"an Issuer that stays behind": {
			values: []string{"serviceName:", "nameOverride: self\nserviceName:"},
			edits:  []string{`issuerRef: {name: "self"}`, "issuerRef: {name: {{ .Values.nameOverride }} }"}, want: "secret-valid nameOverride=my-name",
		},
	} {
		if result := varied(t, settable(strings.NewReplacer(test.values...).Replace(settings), test.edits...), Options{}); outline(result) != test.want {
			t.Errorf("%s: got %q from\n%s", name, outline(result), result.Text())
		}
	}
}

func TestVaryTellsAFindingOnceInEachFormat(t *testing.T) {
	files := settable(settings+"nameOverride: ''\n", "[{{ .Values.serviceName }}.", "[hooks-webhook{{ .Values.nameOverride }}.", "extraVolumes.webhook", "extraVolumes.controller")
	result := varied(t, files, Options{})
	const ways = "with --set nameOverride=my-name, or --set serviceName=my-servicename"
	if finding := only(t, result); !strings.HasSuffix(finding.File, "all.yaml") {
		t.Errorf("got %+v", finding)
	}
	for format, test := range map[string]struct{ text, finding, idle string }{
		"text":  {result.Text(), ways, "the value extraVolumes.webhook changes nothing"},
		"SARIF": {string(must(json.Marshal(result.SARIF("")))), ways, "the value extraVolumes.webhook changes nothing"},
		"JSON":  {string(must(json.Marshal(result))), `"set":["nameOverride=my-name"],"alsoWith":[["serviceName=my-servicename"]]`, `"idle":[{"value":"extraVolumes.webhook"`},
	} {
		if strings.Count(test.text, test.finding) != 1 || !strings.Contains(test.text, test.idle) {
			t.Errorf("%s: got %s", format, test.text)
		}
	}
}

func TestVaryPrintsNoSecret(t *testing.T) {
	const password = "hunter2-of-ours"
	files := settable(settings, "{name: {{ .Values.serviceName }} }", "{name: hooks-webhook}",
		"name: {{ $.Values.serviceName }}, path", `name: {{ ternary "hooks-webhook" $.Values.password $.Values.certManager.enabled }}, path`)
	given := filepath.Join(testfiles.Write(t, map[string]string{"mine.yaml": "password: " + password}), "mine.yaml")
	result := varied(t, files, Options{ValuesFiles: []string{given}})
	all := result.Text() + string(must(json.Marshal(result))) + string(must(json.Marshal(result.SARIF(""))))
	if strings.Contains(all, password) || !strings.Contains(all, "Service operator-system/[redacted]") {
		t.Errorf("got %s", result.Text())
	}
}

func TestVaryLeavesTheScenariosOwnerBehindAndKeepsItsWaivers(t *testing.T) {
	files := settable(settings, "[{{ .Values.serviceName }}.", "[hooks-webhook.")
	files["s.yaml"] = `{apiVersion: hookproof/v1, kind: Scenario, name: s, install: {helm: {chart: a b}}, certificates: {owner: cert-manager},
  waivers: [{check: secret-valid, reason: known}]}`
	subject := must(OfScenario(t.Context(), must(scenario.Load(filepath.Join(testfiles.Write(t, files), "s.yaml"))), Options{}))
	if err := subject.Vary(t.Context()); err != nil {
		t.Fatal(err)
	}
	if finding := only(t, run(subject)); finding.Waiver == nil || finding.Set == nil {
		t.Errorf("got %+v", finding)
	}
}

// The chart is as large as the large public ones: 2 MB of CRDs in its templates, and fifty entries. It must take at most 10 s.
func BenchmarkVary(b *testing.B) {
	_, entry, _ := strings.Cut(settable("")["a b/templates/all.yaml"], "webhooks:\n")
	many := "{{ range $i := until 50 }}\n" + strings.NewReplacer("v.example", "v{{ $i }}.example", ".Release", "$.Release").Replace(entry) + "{{ end }}\n"
	files := settable(settings+"fullnameOverride: ''\nreplicas: 1\n", entry, many)
	for i := range 10 {
		var crd strings.Builder
		fmt.Fprintf(&crd, "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: k%ds.example.com, labels: {of: x{{ .Values.fullnameOverride }} } }\n", i)
		crd.WriteString("spec:\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n        properties:\n")
		for field := range 1500 {
			fmt.Fprintf(&crd, "          field%d:\n            type: string\n            description: %s\n", field, strings.Repeat("Some words. ", 5))
		}
		files[fmt.Sprintf("a b/templates/crd%d.yaml", i)] = crd.String()
	}
	for b.Loop() {
		if result := varied(b, files, Options{}); outline(result) != "" || result.Packages[0].Entries != 50 {
			b.Fatal(result.Text())
		}
	}
}
