package scaffold

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// FuzzManifests puts any text where the package, a sample and a CRD are looked for. The result is an error, or YAML.
func FuzzManifests(f *testing.F) {
	sound := offByDefault("true")
	f.Add(deployments("image: op, command: [sh, -c, /op], args: [a], ports: [{name: webhook}]"), sound["chart/crds/things.yaml"])
	f.Add(sound["chart/crds/things.yaml"], sound["config/samples/a.yaml"])
	f.Add("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [~, {apiGroups: [op.test]}]}", "kind: CustomResourceDefinition\nspec: 1")
	f.Add("{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}, webhooks: [~, {name: a, rules: [{apiGroups: [b]}]}]}", "kind: List\nitems: [~]")
	dir := testfiles.Write(f, sound)
	f.Fuzz(func(t *testing.T, shipped, other string) {
		testfiles.WriteInto(t, dir, map[string]string{"deploy/all.yaml": shipped, "samples/a.yaml": other})
		var out strings.Builder
		if Write(t.Context(), &out, Request{Paths: []string{dir + "/deploy"}}) != nil {
			return
		}
		if err := yaml.Unmarshal([]byte(out.String()), &yaml.Node{}); err != nil {
			t.Errorf("%v in\n%s", err, &out)
		}
	})
}
