package olm

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/assert"
)

func TestTheCatalogHasTheNeedsThatNothingElseMeets(t *testing.T) {
	c := newCluster(t)
	var err error
	c.path, err = load(t, "", map[string]string{
		"new/manifests/csv.yaml": csv("2.0.0") + `  customresourcedefinitions:
    owned: [{name: widgets.example.com, version: v1, kind: Widget}]
    required: [{name: gears.unmet.io, version: v1, kind: Gear}, {name: belts.prerequisite.io, version: v1, kind: Belt}]`,
		"new/metadata/dependencies.yaml": `dependencies:
  - {type: olm.gvk, value: {group: apps, version: v1, kind: Deployment}}
  - {type: olm.gvk, value: {group: wished.io, version: v1, kind: Wish}}
  - {type: olm.package, value: {packageName: other, version: ">1.0.0"}}`,
	})
	c.must(err)
	prerequisite := "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: belts.prerequisite.io}, spec: {group: prerequisite.io}}"
	c.prerequisites = []string{filepath.Join(testfiles.Write(t, map[string]string{"crd.yaml": prerequisite}), "crd.yaml")}
	properties := func() string {
		list, err := c.propertiesOf(t.Context(), c.Client, c.current)
		c.must(err)
		var text string
		for _, property := range list[1:] {
			text += fmt.Sprintf("%s %s\n", property.Type, property.Value)
		}
		return text
	}
	const apis = `olm.gvk {"group":"example.com","kind":"Widget","version":"v1"}
olm.gvk.required {"group":"unmet.io","kind":"Gear","version":"v1"}
`
	if got := properties(); got != apis || len(c.edits.Changes()) != 4 {
		t.Errorf("got\n%sand the changes %q", got, c.edits.Changes())
	}
	c.Apply("{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: community}}")
	if got := properties(); !strings.Contains(got, `olm.package.required {"packageName":"other"`) || !strings.Contains(got, `"kind":"Wish"`) {
		t.Errorf("with another catalog: got\n%s", got)
	}
}

func TestAnUnmetNeedIsNotTheOperatorsFailure(t *testing.T) {
	c := newCluster(t)
	c.must(c.Install(t.Context(), c.Client))
	failed := map[string]any{"type": "ResolutionFailed", "status": "True", "message": "bundle widgets.v2.0.0 requires an operator providing an API with group: a"}
	c.must(c.Client.Patch(t.Context(), c.ref("subscriptions", "widgets"), types.MergePatchType, kube.Nested([]any{failed}, "status", "conditions")))
	if err := c.lacks("under `prerequisites`"); errors.As(err, new(*assert.Mismatch)) {
		t.Error("it is a mismatch")
	}
}

func TestADependencysCSVIsNotTheEarlierRelease(t *testing.T) {
	c := newCluster(t)
	c.installCSV("2.0.0", "Succeeded")
	c.installCSV("9.0.0", "Succeeded")
	_ = c.lacks("")
}
