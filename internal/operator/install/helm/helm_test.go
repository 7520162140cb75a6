package helm

import (
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func chartFiles(dir, name, more string) map[string]string {
	return map[string]string{
		dir + "/Chart.yaml":        "{apiVersion: v2, name: " + name + ", version: 1.2.3, " + more + "}",
		dir + "/templates/it.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {values: {{ toJson .Values | quote }} } }",
	}
}

// renderAll renders under both versions of Helm, which must agree.
func renderAll(t *testing.T, spec scenario.Install, edits *install.Edits) (byName map[string]*unstructured.Unstructured, err error) {
	t.Helper()
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	for _, variable := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, spec.Helm.HelmVersion = range []int{3, 4} {
		path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: edits})
		if err != nil {
			return nil, err
		}
		shipped, err := path.Objects()
		if err != nil {
			return nil, err
		}
		these := map[string]*unstructured.Unstructured{}
		for _, object := range shipped {
			these[object.GetName()] = object
		}
		if byName != nil && !reflect.DeepEqual(these, byName) {
			t.Errorf("Helm 3 gives %v and Helm 4 %v", byName, these)
		}
		byName = these
	}
	return byName, nil
}

func TestTheLaterValueWins(t *testing.T) {
	files := chartFiles("op", "op", "")
	files["op/values.yaml"], files["one.yaml"], files["two.yaml"] = "{a: 0, b: 0, c: 0, d: 0, e: {f: 0, g: 0}, gone: 0}", "{b: 1, c: 1, d: 1, gone: null}", "c: 2\r\nd: 2\r\n"
	dir := testfiles.Write(t, files)
	got, err := renderAll(t, scenario.Install{Helm: &scenario.Helm{
		Chart: dir + "/op", ValuesFiles: []string{dir + "/one.yaml", dir + "/two.yaml"},
		Values: map[string]any{"d": 3, "e": map[string]any{"f": 3, "g": 3}}, Set: []string{"e.g=4"},
	}}, &install.Edits{})
	if err != nil {
		t.Fatal(err)
	}
	if values, _, _ := unstructured.NestedString(got["op"].Object, "data", "values"); values != `{"a":0,"b":1,"c":2,"d":3,"e":{"f":3,"g":4}}` {
		t.Errorf("got %s", values)
	}
}

// serve offers a chart from a repository and from an OCI registry, on loopback.
func serve(t *testing.T, name string) (repository, oci string) {
	t.Helper()
	dir := testfiles.Write(t, chartFiles(name, name, ""))
	testfiles.WriteInto(t, dir, map[string]string{"index.yaml": fmt.Sprintf("{apiVersion: v1, entries: {%s: [{name: %[1]s, version: 1.2.3, urls: [%[1]s-1.2.3.tgz]}]}}", name)})
	loaded, err := loader.Load(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	archive, err := chartutil.Save(loaded, dir)
	content, readErr := os.ReadFile(archive)
	client, clientErr := helmregistry.NewClient(helmregistry.ClientOptPlainHTTP(), helmregistry.ClientOptCredentialsFile(filepath.Join(dir, "none.json")))
	if err := errors.Join(err, readErr, clientErr); err != nil {
		t.Fatal(err)
	}
	files, store := httptest.NewServer(http.FileServer(http.Dir(dir))), httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(files.Close)
	t.Cleanup(store.Close)
	if _, err := client.Push(content, store.Listener.Addr().String()+"/charts/"+name+":1.2.3"); err != nil {
		t.Fatal(err)
	}
	return files.URL, "oci://" + store.Listener.Addr().String() + "/charts"
}

func TestChartsFromARepositoryAndARegistry(t *testing.T) {
	repository, oci := serve(t, "op")
	for _, chart := range []scenario.Helm{
		{Chart: "op", Repo: repository}, {Chart: "op", Repo: repository, Version: "1.x"}, {Chart: repository + "/op-1.2.3.tgz"},
		{Chart: oci + "/op"}, {Chart: oci + "/op", Version: "1.2.3"},
	} {
		if got, err := renderAll(t, scenario.Install{Helm: &chart}, &install.Edits{}); err != nil || got["op"] == nil {
			t.Errorf("%+v: got %v and %v", chart, got, err)
		}
		chart.Chart += "-other"
		if _, err := renderAll(t, scenario.Install{Helm: &chart}, &install.Edits{}); !errors.As(err, &install.Unavailable{}) || !strings.Contains(err.Error(), chart.Chart) {
			t.Errorf("%+v: got %v", chart, err)
		}
	}
}

func TestDependencies(t *testing.T) {
	repository, _ := serve(t, "from-repo")
	_, oci := serve(t, "from-oci")
	files := chartFiles("op", "op", fmt.Sprintf(`dependencies: [
  {name: present, version: 1.2.3}, {name: present-off, version: 1.2.3, condition: present-off.enabled},
  {name: beside, version: 1.2.3, repository: "file://../beside"},
  {name: from-repo, version: 1.x, repository: %q}, {name: from-oci, version: 1.2.3, repository: %q},
  {name: missing, version: 1.2.3, repository: "@theirs", condition: "unset.enabled,wanted"},
  {name: tagged, version: 1.2.3, repository: "@theirs", tags: [extras]}]`, repository, oci))
	files["op/values.yaml"] = "{present-off: {enabled: false}, wanted: false, tags: {extras: false}}"
	for _, name := range []string{"op/charts/present", "op/charts/present-off", "beside"} {
		maps.Copy(files, chartFiles(name, filepath.Base(name), ""))
	}
	dir, edits := testfiles.Write(t, files), &install.Edits{}
	got, err := renderAll(t, scenario.Install{Helm: &scenario.Helm{Chart: dir + "/op"}}, edits)
	if names := slices.Sorted(maps.Keys(got)); err != nil || !slices.Equal(names, []string{"beside", "from-oci", "from-repo", "op", "present"}) || len(edits.Changes()) != 5 {
		t.Errorf("got %q, %q and %v", names, edits.Changes(), err)
	}
	if theirs, _ := os.ReadDir(dir + "/op/charts"); len(theirs) != 2 {
		t.Errorf("the user's folder now holds %v", theirs)
	}
	_, err = renderAll(t, scenario.Install{Helm: &scenario.Helm{Chart: dir + "/op", Set: []string{"wanted=true"}}}, edits)
	if err == nil || !strings.Contains(err.Error(), "the dependency missing") || !strings.Contains(err.Error(), "helm dependency build") {
		t.Errorf("got %v", err)
	}
}

func TestHooksAreEditedAndCRDsListed(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, spec: {template: {spec: {containers: [{name: a, image: op, imagePullPolicy: Always}]}}}}"
	files := chartFiles("op", "op", "")
	files["op/templates/hook.yaml"], files["op/templates/test.yaml"] = fmt.Sprintf(job, "hook", "pre-install"), fmt.Sprintf(job, "test", "test")
	files["op/crds/a.yaml"] = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}"
	var edits install.Edits
	edits.UseImage(scenario.Image{Name: "op"}, "op")
	got, err := renderAll(t, scenario.Install{
		Helm:    &scenario.Helm{Chart: testfiles.Write(t, files) + "/op"},
		Patches: []scenario.Patch{{Kind: "Job", Name: "hook", Patch: "metadata: {labels: {patched: once}}"}},
	}, &edits)
	if err != nil || got["crd"] == nil || got["test"] != nil || got["hook"] == nil {
		t.Fatalf("got %v and %v", got, err)
	}
	if hook := got["hook"]; hook.GetLabels()["patched"] != "once" || objects.Containers(hook)[0].Text("imagePullPolicy") != "IfNotPresent" {
		t.Errorf("got %v", hook)
	}
}

func TestARunsArtifactsAreNoPartOfTheChart(t *testing.T) {
	dir := testfiles.Write(t, chartFiles(".", "op", ""))
	digest := func() string {
		path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{Helm: &scenario.Helm{Chart: dir}}}}, install.Setting{Edits: &install.Edits{}})
		if err != nil {
			t.Fatal(err)
		}
		return path.Describe().Digest
	}
	before := digest()
	testfiles.WriteInto(t, dir, map[string]string{
		"artifacts/op/report.json": `{"apiVersion": "hookproof/v1"}`, "artifacts/op/diagnostics/installs/events.txt": "a", "artifacts/gate.md": "# Signed off\n",
		"artifacts/op/junit.xml": `<?xml version="1.0"?><testcase classname="hookproof.op">`,
	})
	if digest() != before {
		t.Error("the artifacts changed the digest")
	}
	testfiles.WriteInto(t, dir, map[string]string{"files/report.json": "{}"})
	if digest() == before {
		t.Error("a file of the chart's own did not")
	}
}

func TestAChartIsRenderedForTheRunsVersion(t *testing.T) {
	files := chartFiles(".", "op", "")
	files["./templates/it.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Capabilities.KubeVersion.Version }} } }"
	for _, helmVersion := range []int{3, 4} {
		spec := scenario.Install{Helm: &scenario.Helm{Chart: testfiles.Write(t, files), HelmVersion: helmVersion}}
		path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}, Kubernetes: "1.32"})
		if err != nil {
			t.Fatal(err)
		}
		if shipped, err := path.Objects(); err != nil || shipped[0].GetName() != "v1.32.0" {
			t.Errorf("Helm %d: got %v, %v", helmVersion, shipped, err)
		}
	}
}
