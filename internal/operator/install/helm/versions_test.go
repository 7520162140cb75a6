package helm

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func open(t *testing.T, spec scenario.Helm, kubernetes string) install.Path {
	t.Helper()
	release := scenario.Release{Install: scenario.Install{Helm: &spec}}
	path, err := New(t.Context(), &scenario.Scenario{Release: release}, install.Setting{Edits: &install.Edits{}, Kubernetes: kubernetes})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// showing is a chart that renders a text as the name of its one object.
func showing(text, metadata string) map[string]string {
	files := chartFiles("op", "op", metadata)
	files["op/templates/it.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '" + text + "' } }"
	return files
}

func shown(path install.Path) string {
	shipped, err := path.Objects()
	if err != nil {
		return err.Error()
	}
	return shipped[0].GetName()
}

func TestTheChosenHelmReadsTheChart(t *testing.T) {
	files := showing("{{ .Values.own }} {{ .Values.given }}", "")
	files["op/values.yaml"], files["given.yaml"] = "own: first\n---\nown: second\n", "given: first\n---\ngiven: second\n"
	dir := testfiles.Write(t, files)
	for version, want := range map[int]string{0: "second second", 4: "second second", 3: "first first"} {
		path := open(t, scenario.Helm{Chart: dir + "/op", ValuesFiles: []string{dir + "/given.yaml"}, HelmVersion: version}, "")
		if got := shown(path); got != want || !slices.Contains(Values(path), Value{"own", strings.Fields(want)[0]}) {
			t.Errorf("Helm %d: got %q and %v", version, got, Values(path))
		}
	}
	path := open(t, scenario.Helm{Chart: testfiles.Write(t, showing(`{{ mustToYaml "new" }}`, "")) + "/op"}, "")
	if got := shown(path); got != "new" || path.Describe().HelmVersion != 4 {
		t.Errorf("got %q from Helm %d", got, path.Describe().HelmVersion)
	}
}

func TestARenderSeesTheAPIsOfOneVersion(t *testing.T) {
	for api, want := range map[string][2]string{
		"policy/v1/PodDisruptionBudget": {"true", "true"},
		"autoscaling/v2":                {"true", "true"},
		"v1/Secret":                     {"true", "true"},
		"apiextensions.k8s.io/v1":       {"true", "true"},
		"policy/v1beta1":                {"false", "false"},
		"resource.k8s.io/v1":            {"false", "true"},
		"admissionregistration.k8s.io/v1/MutatingAdmissionPolicy": {"false", "true"},
	} {
		dir := testfiles.Write(t, showing(`{{ .Capabilities.APIVersions.Has "`+api+`" }}`, "")) + "/op"
		for _, version := range []int{3, 4} {
			spec := scenario.Helm{Chart: dir, HelmVersion: version}
			if got := [2]string{shown(open(t, spec, "1.33")), shown(open(t, spec, "1.36"))}; got != want {
				t.Errorf("%s, with Helm %d: got %v", api, version, got)
			}
		}
	}
}

func TestAChartThatRulesTheDefaultOutGetsAVersionThatItAllows(t *testing.T) {
	spec := scenario.Helm{Chart: testfiles.Write(t, showing("{{ .Capabilities.KubeVersion.Minor }}", `kubeVersion: "<1.34.0-0"`)) + "/op"}
	for given, want := range map[string]string{"": "33", "1.32": "32", "1.35": "with --k8s"} {
		if got := shown(open(t, spec, given)); !strings.HasSuffix(got, want) {
			t.Errorf("for %q, got %q", given, got)
		}
	}
}

// Helm 4 adds empty lines to such a text when it rewrites the manifests for a post-renderer.
func TestARenderWithNothingToEditIsNotRewritten(t *testing.T) {
	files := chartFiles("op", "op", "")
	files["op/templates/it.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: >-\n    one\n      two\n"
	if got := shown(open(t, scenario.Helm{Chart: testfiles.Write(t, files) + "/op"}, "")); got != "one\n  two" {
		t.Errorf("got %q", got)
	}
}

func TestOriginsSayWhatAnUpgradeMayRenderOtherwise(t *testing.T) {
	object := func(name, more string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n" + more
	}
	files := chartFiles("op", "op", "")
	files["op/templates/_helpers.tpl"] = `{{ define "plain" }}{{ end }}{{ define "outer" }}{{ include "inner" . }}{{ end }}{{ define "inner" }}{{ if lookup "v1" "Secret" "a" "b" }}{{ end }}{{ end }}`
	files["op/templates/crds/a.yaml"] = object("plain", `{{ include "plain" . }}`)
	files["op/templates/b.yaml"] = object("looks", `{{ include "outer" . }}`)
	files["op/charts/sub/Chart.yaml"] = "{apiVersion: v2, name: sub, version: 1.0.0}"
	files["op/charts/sub/crds/c.yaml"] = object("folder", "")
	path := open(t, scenario.Helm{Chart: testfiles.Write(t, files) + "/op"}, "")
	origins, err := path.(install.Traceable).Origins()
	for name, want := range map[string]install.Origin{
		"plain": {File: "templates/crds/a.yaml"}, "looks": {File: "templates/b.yaml", MayChange: true}, "folder": {File: "charts/sub/crds/c.yaml", InCRDFolder: true},
	} {
		if got := origins["ConfigMap/"+name]; err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestWhichCRDsAreAwaited(t *testing.T) {
	for fields, want := range map[string]bool{
		"metadata: {name: a}": true,
		"metadata: {name: a, annotations: {" + releaseAnnotation + ": op}}":                                       false,
		"metadata: {name: a}, spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {caBundle: Cg==}}}}": false,
	} {
		crds, err := objects.Parse([]byte("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " + fields + "}"))
		if err != nil || isAwaited(crds[0]) != want {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}
