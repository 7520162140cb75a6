package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func crd(kind string) string {
	return fmt.Sprintf("---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %ss.op.test}\nspec: {names: {kind: %s}, versions: [{name: v1, served: true}]}\n",
		strings.ToLower(kind), kind)
}

func configuration(clientConfig string) string {
	return `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a
    rules: [{apiGroups: [op.test], apiVersions: [v1], resources: [things]}, {apiGroups: [""], resources: [pods]}, {apiGroups: [apps], resources: ["*"]}]
    clientConfig:
      ` + clientConfig + "\n"
}

const (
	needsSecret = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: op}], volumes: [{name: cert, secret: {secretName: serving}}]}}}}\n"
	isAdmin     = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {kind: ClusterRole, name: cluster-admin}}\n"
)

func initChart(t *testing.T, values, templates string, more map[string]string) (string, *scenario.Scenario) {
	t.Helper()
	files := map[string]string{"charts/op/Chart.yaml": "{apiVersion: v2, name: op, version: 1.0.0}", "charts/op/values.yaml": values, "charts/op/templates/all.yaml": templates}
	maps.Copy(files, more)
	return initIn(t, repository(t, files), "charts/op")
}

func TestASeparateCertificateControllerIsTestedAsItShips(t *testing.T) {
	const certificate = "---\n{{ if .Values.certManager.enabled }}{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}}{{ end }}"
	text, s := initChart(t, "certManager: {enabled: false}", configuration("{}")+needsSecret+deployments("image: op")+isAdmin+certificate, nil)
	if s.Certificates.Owner != "operator" || len(s.Install.Helm.Set) > 0 {
		t.Error(text)
	}
}

func TestAnOperatorThatRegistersItsOwnWebhooks(t *testing.T) {
	source := map[string]string{"hooks.go": "package main\nvar _ = []admissionv1.ValidatingWebhook{}"}
	if text, _ := initChart(t, "", deployments("image: op")+isAdmin, source); !strings.Contains(text, "as if it registers its own") || strings.Contains(text, "no webhook was seen") {
		t.Error(text)
	}
	if text, _ := initChart(t, "", deployments("image: op")+isAdmin, nil); !strings.Contains(text, "no webhook was seen") {
		t.Error(text)
	}
}

func TestCertificatesAsValues(t *testing.T) {
	const pair = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: serving}\ndata:\n  tls.crt: {{ required `x` .Values.tls.crt | b64enc | quote }}\n  tls.key: {{ quote .Values.tls.key }}\n"
	for templates, want := range map[string]string{
		configuration(`caBundle: {{ required "give a CA" .Values.tls.caBundle }}`) + needsSecret:                                           "user serving &{tls.caBundle   [ca]} []",
		configuration(`caBundle: {{ b64enc .Values.tls.caBundle | quote }}`) + needsSecret + strings.ReplaceAll(pair, "required `x` ", ""): "user  &{tls.caBundle tls.crt tls.key [key]} []",
		configuration("{}") + needsSecret: "user serving <nil> []",
	} {
		text, s := initChart(t, `{tls: {caBundle: "", crt: "", key: ""}, licenseKey: ""}`, templates, nil)
		if got := fmt.Sprint(s.Certificates.Owner, " ", s.Certificates.Secret, " ", s.Certificates.Values, s.Install.Helm.Set); got != want {
			t.Errorf("got %s from\n%s", got, text)
		}
	}
}

func TestRequiredValuesAreNamed(t *testing.T) {
	templates := deployments(`image: op, name: {{ required "which cluster?" .Values.cluster.name }}, args: [{{ .Values.region | required "where?" }}]`)
	text, s := initChart(t, "cluster: {}", templates, map[string]string{"charts/op/values.schema.json": `{"required": ["tier"]}`})
	if len(s.Install.Helm.Set) != 3 || !strings.Contains(text, `Fill in: the chart requires "tier", cluster.name, region.`) {
		t.Error(text)
	}
}

func TestCRDsFromElsewhere(t *testing.T) {
	folder := map[string]string{"config/crd/bases/a.yaml": crd("Thing"), "config/crd/bases/b.yaml": crd("Other"), "test/crds/a.yaml": crd("Thing")}
	sibling := map[string]string{"charts/op-crds/Chart.yaml": "{apiVersion: v2, name: crds, version: 1.0.0}", "charts/op-crds/templates/a.yaml": "{{/* */}}\n" + crd("Thing")}
	maps.Copy(sibling, folder)
	for want, files := range map[string]map[string]string{"- ./config/crd/bases\n": folder, "- ./charts/op-crds\n": sibling, "set: [installCRDs=true]": nil} {
		text, s := initChart(t, "installCRDs: false", configuration("{}")+"{{ if .Values.installCRDs }}\n"+crd("Thing")+"{{ end }}", files)
		if !strings.Contains(text, want) || len(s.Prerequisites)+len(s.Install.Helm.Set) != 1 {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestSamplesAreChosenByTheKindsThatWebhooksSee(t *testing.T) {
	object := func(kind, rest string) string {
		version := map[string]string{"Pod": "v1", "Deployment": "apps/v1", "Thing": "op.test/v1", "Other": "op.test/v1", "Foreign": "x.test/v1"}[kind]
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {generateName: a-}\n%s", version, kind, rest)
	}
	files := map[string]string{
		"config/samples/stub.yaml": object("Thing", "spec: {foo: bar}"), "config/samples/todo.yaml": object("Thing", "spec:\n  # TODO"),
		"docs/src/samples/z1.yaml": object("Thing", ""), "sub/examples/z2.yml": object("Thing", "spec: {a: 1}"), "sub/examples/z3.yml": object("Thing", "spec: {a: 1, b: 2}"),
		"test/e2e/a.yaml": object("Thing", ""), "examples/invalid-size.yaml": object("Thing", ""), "examples/foreign.yaml": object("Foreign", ""),
		"examples/pod.yaml": object("Pod", ""), "examples/any.yaml": object("Deployment", ""), "config/debug/pod.yaml": object("Pod", ""),
	}
	for i := range 20 {
		files[fmt.Sprintf("docs/examples/a%d.yaml", i)] = object("Other", "")
	}
	text, s := initChart(t, "", configuration("{}")+crd("Thing")+crd("Other"), files)
	var got []string
	for _, file := range s.Cases {
		got = append(got, file[strings.LastIndex(file, "/")+1:])
	}
	if !slices.Equal(got, []string{"z1.yaml", "pod.yaml", "z3.yml"}) || !s.UnverifiedCases {
		t.Errorf("got %q", got)
	}
	for _, count := range []string{"2 files with stubs", "21 files with no kind", "2 files with more", "1 file with kinds or versions", "1 file whose path"} {
		if !strings.Contains(text, "# Left out: "+count) {
			t.Errorf("no %q in\n%s", count, text)
		}
	}
}

func TestAValueThatDoesWithoutAPulledImageIsNamed(t *testing.T) {
	templates := "{{ if .Values.a.enabled }}\n" + deployments("image: x.io/op, name: manager") + "{{ if .Values.proxy.enabled }}\n" + deployments("image: proxy") + "{{ end }}{{ end }}"
	if text, _ := initChart(t, "{a: {enabled: true}, proxy: {enabled: true}}", templates, nil); !strings.Contains(text, "the value proxy.enabled=false does without") {
		t.Error(text)
	}
}

func TestSamplesForTheOperatorsOwnNamespace(t *testing.T) {
	for written, want := range map[string]string{"op-system": "operator-system", "team-a": "", "kube-system": ""} {
		sample := map[string]string{"examples/a.yaml": "{apiVersion: op.test/v1, kind: Thing, metadata: {name: a, namespace: " + written + "}}"}
		if text, s := initChart(t, "", configuration("{}")+crd("Thing"), sample); s.CaseNamespace != want || len(s.Cases) != 1 {
			t.Error(text)
		}
	}
}

func TestARoleCountsOnlyForItsOwnGroups(t *testing.T) {
	const scratch = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: op}], volumes: [{name: certs, emptyDir: {}}]}}}}\n"
	for rule, want := range map[string]string{
		`{apiGroups: [op.test], resources: ["*"], verbs: ["*"]}`:                         scenario.NoSecret,
		`{apiGroups: [""], resources: [secrets], verbs: [get]}`:                          scenario.NoSecret,
		`{apiGroups: [""], resources: [secrets], verbs: [patch], resourceNames: [a, b]}`: "",
		`{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`:                             "",
	} {
		role := "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [" + rule + "]}\n"
		if text, s := initChart(t, "", configuration("{}")+scratch+role, nil); s.Certificates.Secret != want {
			t.Errorf("with %s:\n%s", rule, text)
		}
	}
}

func TestAChartWithOnlyPolicies(t *testing.T) {
	const policy = `{{ if .Values.admissionPolicy }}
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}, spec: {}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: a}, spec: {policyName: a, validationActions: [Deny]}}
{{ end }}`
	for values, set := range map[string]string{"admissionPolicy: true": "[]", "admissionPolicy: false": "[admissionPolicy=true]"} {
		text, s := initChart(t, values, policy, nil)
		if !strings.Contains(text, "admission policies and no webhook") || strings.Contains(text, "Fill in") || fmt.Sprint(s.Install.Helm.Set) != set {
			t.Error(text)
		}
	}
}
