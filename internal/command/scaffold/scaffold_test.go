package scaffold

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// initIn does as a user would, and returns the text and what it loads as.
func initIn(t *testing.T, dir, source string, set ...string) (string, *scenario.Scenario) {
	t.Helper()
	t.Chdir(dir)
	var out strings.Builder
	if err := Write(t.Context(), &out, Request{Paths: strings.Split(source, ","), Set: set}); err != nil {
		t.Fatal(err)
	}
	testfiles.WriteInto(t, dir, map[string]string{"hookproof.yaml": out.String()})
	loaded, err := scenario.Load("hookproof.yaml")
	if err != nil {
		t.Fatalf("%v in\n%s", err, &out)
	}
	return out.String(), loaded
}

func TestOwnersAndImagesOfThePackagesHere(t *testing.T) {
	repository, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ source, set, owner, program string }{
		{"reference-operator/deploy/helm", "", "operator", "reference-operator/cmd/manager"},
		{"reference-operator/deploy/helm/Chart.yaml", "webhook.certificates=cert-manager", "cert-manager", "reference-operator/cmd/manager"},
		{"reference-operator/deploy/helm", "webhook.certificates=secret,webhook.secret.name=my-tls", "user", "reference-operator/cmd/manager"},
		{"reference-operator/deploy/kustomize", "", "cert-manager", "reference-operator/cmd/manager"},
		{"reference-operator/deploy/bundle", "", "olm", "reference-operator/cmd/manager"},
		{"reference-operator/deploy/bundle-service-ca", "", "service-ca", "reference-operator/cmd/manager"},
		{"fixtures/widget-operator/chart", "maker=job,optionalVolume=false", "installer", "fixtures/widget-operator/manager"},
		{"fixtures/widget-operator/chart", "maker=template", "installer", "fixtures/widget-operator/manager"},
	} {
		text, got := initIn(t, t.TempDir(), filepath.Join(repository, test.source), strings.Fields(test.set)...)
		if got.Certificates.Owner != test.owner || len(got.Images) != 1 || got.Images[0].Go != filepath.Join(repository, test.program) ||
			strings.Contains(text, "no webhook") || (len(got.Waivers) > 0) != slices.Contains([]string{"olm", "cert-manager", "service-ca"}, test.owner) {
			t.Errorf("%s with %q:\n%s", test.source, test.set, text)
		}
	}
}

func offByDefault(webhookCondition string) map[string]string {
	return map[string]string{
		"go.mod":                            "module op.test",
		"Dockerfile":                        "FROM golang\nRUN go build -o /manager \\\n  cmd/main.go\nUSER 65532",
		"cmd/main.go":                       "package main",
		"cmd/webhook-tool/main.go":          "package main",
		"config/samples/kustomization.yaml": "resources: [a.yaml]",
		"config/samples/a.yaml":             "{apiVersion: op.test/v1, kind: Thing, metadata: {name: a}}",
		"config/samples/foreign.yaml":       "{apiVersion: other.test/v1, kind: Thing, metadata: {name: a}}",
		"chart/Chart.yaml":                  "{apiVersion: v2, name: op, version: 1.0.0}",
		"chart/values.yaml":                 "{webhook: {enabled: false}, certManager: {enabled: false}, metrics: {enabled: false}}",
		"chart/crds/things.yaml":            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.op.test}, spec: {names: {kind: Thing}, versions: [{name: v1, served: true}]}}",
		"chart/templates/all.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: op-controller-manager}
spec:
  template:
    spec:
      containers:
        - {name: proxy, image: "x.test/kube-rbac-proxy:v1\n# not: yaml"}
        - {name: manager, image: controller, command: [/manager], startupProbe: {failureThreshold: 30}}
      volumes: [{name: cert, secret: {secretName: serving}}]
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a}}
---
{{- if ` + webhookCondition + ` }}
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}, webhooks: [{name: a}]}
{{- end }}
---
{{- if .Values.certManager.enabled }}
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}}
{{- end }}`,
	}
}

func TestAChartWhoseWebhookIsOffByDefault(t *testing.T) {
	dir := testfiles.Write(t, offByDefault(".Values.webhook.enabled"))
	chart, err := loader.Load(dir + "/chart")
	if err == nil {
		_, err = chartutil.Save(chart, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{"chart", "op-1.0.0.tgz"} {
		text, s := initIn(t, dir, source)
		got := fmt.Sprint(s.Name, s.Install.Helm.Set, s.Certificates.Owner, s.Images[0].Name, len(s.Images), s.Images[0].Go, s.Cases, s.Timeouts.Install)
		want := fmt.Sprint("op", []string{"certManager.enabled=true", "webhook.enabled=true"}, "cert-manager", "controller", 1, dir+"/cmd", []string{dir + "/config/samples/a.yaml"}, 6*time.Minute)
		if got != want || !strings.Contains(text, "uses ServiceMonitor.monitoring.coreos.com") {
			t.Errorf("got %s from\n%s", got, text)
		}
	}
}

func TestWithNoWebhookItNamesTheLikelyValues(t *testing.T) {
	text, s := initIn(t, testfiles.Write(t, offByDefault("false")), "chart")
	if len(s.Install.Helm.Set) != 0 || !strings.Contains(text, "look as if they turn one on: certManager.enabled, webhook.enabled\n") {
		t.Errorf("got\n%s", text)
	}
}
