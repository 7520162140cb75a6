package helm

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestARenderKnowsTheClustersAPIsAndLooksNothingUp(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(testcluster.Manifests)
	files := chartFiles("a", "a", "")
	files["a/templates/it.yaml"] = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {
  served: "{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}", found: "{{ not (empty (lookup "v1" "Namespace" "" "widgets")) }}"} }`
	patch := scenario.Patch{Kind: "ConfigMap", Patch: "data: {patched: once}"}
	for _, version := range []int{3, 4} {
		spec := scenario.Install{Helm: &scenario.Helm{Chart: testfiles.Write(t, files) + "/a", HelmVersion: version}, Patches: []scenario.Patch{patch}}
		path, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: spec}}, install.Setting{Edits: &install.Edits{}})
		if err != nil {
			t.Fatal(err)
		}
		rendered, err := path.(install.Chart).RenderAlone(t.Context(), cluster.Client)
		text, _ := objects.Format(rendered...)
		if err != nil || !strings.Contains(string(text), "found: \"false\"\n  patched: once\n  served: \"true\"") {
			t.Errorf("Helm %d: got %v and\n%s", version, err, text)
		}
	}
}

func TestASyncRunsTheHooksOfInstallsToo(t *testing.T) {
	for events, want := range map[string]string{
		"":                         "",
		"pre-install":              "pre-install,pre-upgrade",
		"post-install,pre-upgrade": "post-install,pre-upgrade,post-upgrade",
		"pre-install,pre-upgrade":  "pre-install,pre-upgrade",
		"pre-delete":               "pre-delete",
	} {
		hook := &unstructured.Unstructured{}
		hook.SetAnnotations(map[string]string{install.HookAnnotation: events})
		runAtEachSync(hook)
		if got := hook.GetAnnotations()[install.HookAnnotation]; got != want {
			t.Errorf("%q: got %q", events, got)
		}
	}
}
