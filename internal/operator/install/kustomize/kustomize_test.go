package kustomize

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op, namespace: theirs}, spec: {replicas: 3}}"

func TestComponentsAndReplacementsFollowTheNamespace(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{
		"base/kustomization.yaml":    "resources: [op.yaml]",
		"base/op.yaml":               deployment,
		"webhook/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [certificate.yaml]}",
		"webhook/certificate.yaml":   "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: op}, spec: {dnsNames: [op.NAMESPACE.svc]}}",
		"overlay/kustomization.yaml": `
namespace: theirs
resources: [../base]
components: [../webhook]
replacements:
  - source: {kind: Deployment, fieldPath: metadata.namespace}
    targets: [{select: {kind: Certificate}, fieldPaths: [spec.dnsNames.0], options: {delimiter: ., index: 1}}]`,
	})
	home, err := New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{
		Kustomize: &scenario.Kustomize{Path: dir + "/overlay"}, Patches: []scenario.Patch{{Kind: "Deployment", Patch: "spec: {replicas: 1}"}},
	}}}, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		t.Fatal(err)
	}
	moved, err := home.Relocated()
	for namespace, path := range map[string]install.Path{"theirs": home, install.RelocatedNamespace: moved} {
		shipped, _ := path.Objects()
		text, _ := objects.Format(shipped...)
		if got := string(text); err != nil || path.Describe().Namespace != namespace || !strings.Contains(got, "op."+namespace+".svc") || !strings.Contains(got, "replicas: 1") {
			t.Errorf("in %s: got %v and\n%s", namespace, err, got)
		}
	}
}

func TestAKustomizationThatNeedsANamespaceGetsOne(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{
		"kustomization.yaml": "resources: [account.yaml, binding.yaml]",
		"account.yaml":       "{apiVersion: v1, kind: ServiceAccount, metadata: {name: op}}",
		"binding.yaml":       "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: op}, subjects: [{kind: ServiceAccount, name: op}]}",
	})
	s := &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{Kustomize: &scenario.Kustomize{Path: dir}}}}
	path, err := New(t.Context(), s, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		t.Fatal(err)
	}
	shipped, _ := path.Objects()
	if text, _ := objects.Format(shipped...); strings.Count(string(text), "namespace: "+install.DefaultNamespace) != 2 {
		t.Errorf("got\n%s", text)
	}
}

func TestPlainManifests(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"2.yml": deployment, "1.json": `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "op"}}]}`})
	s := &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{Manifests: []string{dir}}}}
	path, err := NewManifests(t.Context(), s, install.Setting{Edits: &install.Edits{}})
	if err != nil {
		t.Fatal(err)
	}
	if shipped, _ := path.Objects(); len(shipped) != 2 || shipped[0].GetKind() != "Service" || path.Describe().Namespace != "theirs" || path.Describe().Lacks[install.Relocates] == "" {
		t.Errorf("got %v and %+v", shipped, path.Describe())
	}
	s.Install.Namespace = "other"
	if _, err := NewManifests(t.Context(), s, install.Setting{Edits: &install.Edits{}}); err == nil || !strings.Contains(err.Error(), "cannot be moved") {
		t.Errorf("got %v", err)
	}
}
