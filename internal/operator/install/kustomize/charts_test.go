package kustomize

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// withChart builds the kustomization at the root of some files, beside which is the chart charts/op.
func withChart(t *testing.T, files map[string]string) (install.Path, error) {
	all := map[string]string{
		"charts/op/Chart.yaml":  "{apiVersion: v2, name: op, version: 1.0.0}",
		"charts/op/values.yaml": "colour: red",
		"charts/op/templates/map.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}"}
data: {says: "{{ .Values.colour }} 1.{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}", new: "{{ randAlpha 9 }}"}`,
		"charts/op/templates/test.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: '{{ .Release.Name }}', annotations: {helm.sh/hook: test}}",
		"charts/op/crds/crd.yaml":       "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.a.io}",
	}
	maps.Copy(all, files)
	spec := scenario.Install{Kustomize: &scenario.Kustomize{Path: testfiles.Write(t, all)}}
	return New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}, Kubernetes: "1.33"})
}

func summary(path install.Path) string {
	shipped, _ := path.Objects()
	lines := lists.Map(shipped, func(object *unstructured.Unstructured) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s/%s %s", object.GetKind(), object.GetNamespace(), object.GetName(), objects.TextAt(object.Object, "data", "says")))
	})
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestHelmCharts(t *testing.T) {
	const plain = "name: op, skipTests: true, releaseName: a, "
	for fields, want := range map[string]string{
		"name: op": "ConfigMap default/release-name red 1.33 false; Pod /release-name",
		"name: op, skipHooks: true, nameTemplate: '{{ lower \"B\" }}', includeCRDs: true":  "ConfigMap default/b red 1.33 false; CustomResourceDefinition /widgets.a.io",
		plain + "namespace: ops, kubeVersion: '1.31', apiVersions: [a.io/v1]":              "ConfigMap ops/a red 1.31 true",
		plain + "valuesFile: blue.yaml":                                                    "ConfigMap default/a blue 1.33 false",
		plain + "valuesFile: blue.yaml, valuesInline: {colour: green}":                     "ConfigMap default/a green 1.33 false",
		plain + "valuesFile: blue.yaml, valuesInline: {colour: green}, valuesMerge: merge": "ConfigMap default/a blue 1.33 false",
		plain + "valuesFile: blue.yaml, valuesInline: {other: a}, valuesMerge: replace":    "ConfigMap default/a red 1.33 false",
		plain + "valuesInline: {colour: green}, additionalValuesFiles: [blue.yaml]":        "ConfigMap default/a blue 1.33 false",
	} {
		path, err := withChart(t, map[string]string{"kustomization.yaml": "helmCharts: [{" + fields + "}]", "blue.yaml": "colour: blue"})
		if err != nil {
			t.Errorf("%s: %v", fields, err)
		} else if got := summary(path); got != want {
			t.Errorf("%s: got %s", fields, got)
		}
	}
}

func TestAChartTakesTheNearestNamespace(t *testing.T) {
	files := map[string]string{
		"kustomization.yaml":       "{namespace: outer, resources: [inner, base], patches: [{target: {kind: ConfigMap}, patch: '[{\"op\": \"replace\", \"path\": \"/data/says\", \"value\": \"patched\"}]'}]}",
		"inner/kustomization.yaml": "{namespace: inner, namePrefix: in-, resources: [../base]}",
		"base/kustomization.yaml":  "{helmGlobals: {chartHome: ../charts}, helmCharts: [{name: op, releaseName: a, skipTests: true}]}",
	}
	path, err := withChart(t, files)
	if err != nil {
		t.Fatal(err)
	}
	if got := summary(path); got != "ConfigMap inner/in-a patched; ConfigMap outer/a patched" {
		t.Error(got)
	}
	if shipped, _ := path.Objects(); len(shipped[0].GetAnnotations()) > 0 {
		t.Error(shipped[0].GetAnnotations())
	}
	// The chart renders otherwise each time, and still is the same package.
	if again, err := withChart(t, files); err != nil || again.Describe().Digest != path.Describe().Digest {
		t.Errorf("the digest changed, or %v", err)
	}
	if moved, err := path.Relocated(); err != nil || strings.Count(summary(moved), install.RelocatedNamespace) != 2 {
		t.Errorf("it was not moved, or %v", err)
	}
	files["charts/op/values.yaml"] = "colour: blue"
	if changed, err := withChart(t, files); err != nil || changed.Describe().Digest == path.Describe().Digest {
		t.Errorf("the digest stayed, or %v", err)
	}
}

func TestNothingIsFetchedForAChart(t *testing.T) {
	const nowhere = "http://127.0.0.1:1"
	const local = "helmCharts: [{name: op}]"
	for want, files := range map[string]map[string]string{
		"charts/op-1.0.0/op, and hookproof does not fetch it": {"kustomization.yaml": "helmCharts: [{name: op, version: 1.0.0, repo: '" + nowhere + "'}]"},
		"there is no chart in":                                {"kustomization.yaml": "helmCharts: [{name: other}]"},
		"no such file":                                        {"kustomization.yaml": "helmCharts: [{name: op, valuesFile: '" + nowhere + "'}]"},
		"helm dependency build": {
			"kustomization.yaml": local, "charts/op/Chart.yaml": "{apiVersion: v2, name: op, version: 1.0.0, dependencies: [{name: b, version: 1.0.0, repository: '" + nowhere + "'}]}",
		},
	} {
		if _, err := withChart(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q; got %v", want, err)
		}
	}
	if _, err := withChart(t, map[string]string{"kustomization.yaml": local, "charts/op/values.schema.json": `{"$ref": "` + nowhere + `/a.json"}`}); err != nil {
		t.Error(err)
	}
}

func TestAChartsValuesStaySecret(t *testing.T) {
	files := map[string]string{"kustomization.yaml": "helmCharts: [{name: op, valuesInline: {password: hunter2-hunter2}}]"}
	path, err := withChart(t, files)
	if err != nil || !strings.Contains(fmt.Sprintf("%s", path.Describe().Secrets), "hunter2-hunter2") {
		t.Errorf("the password is not known as a secret, or %v", err)
	}
	files["charts/op/templates/fail.yaml"] = "{{ fail .Values.password }}"
	if _, err := withChart(t, files); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
