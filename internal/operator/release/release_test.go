package release

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testsite"
	"github.com/hookproof/hookproof/pkg/scenario"
)

type nothingStored struct{}

func (nothingStored) IsEmpty() bool                 { return true }
func (nothingStored) IsHeld() bool                  { return false }
func (nothingStored) DropAll(context.Context) error { return nil }

func TestAPurgeLeavesTheClusterAsItWas(t *testing.T) {
	for _, namespace := range []string{"widgets", "kube-system"} {
		cluster := testcluster.New(t, testcluster.Operator{})
		before := cluster.Inventory()
		// The package ships its namespace, whichever that is.
		manifests := strings.ReplaceAll(testcluster.Manifests, "namespace: widgets", "namespace: "+namespace)
		manifests = strings.Replace(manifests, "kind: Namespace, metadata: {name: widgets}", "kind: Namespace, metadata: {name: "+namespace+"}", 1)
		dir := testfiles.Write(t, map[string]string{
			"operator.yaml": manifests,
			"s.yaml":        "{apiVersion: hookproof/v1, kind: Scenario, name: s, install: {manifests: [operator.yaml]}, certificates: {owner: operator}}",
		})
		r := installed(t, cluster, filepath.Join(dir, "s.yaml"))
		if cluster.Get(objects.SecretRef(namespace, "webhook")) == nil || r.State != Unsettled {
			t.Fatalf("in %s the operator made no Secret", namespace)
		}
		if err := r.Purge(t.Context(), false); err != nil || r.State != Absent || !slices.Equal(cluster.Inventory(), before) {
			t.Errorf("in %s: got %v, and %q", namespace, err, cluster.Inventory())
		}
	}
}

func installed(t *testing.T, cluster *testcluster.Cluster, file string) *Release {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := scenario.Load(file)
	must(err)
	definition, err := Define(t.Context(), s, "")
	must(err)
	must(definition.LoadPackage(t.Context(), false))
	r, err := New(t.Context(), testsite.Site(t, cluster), definition, false)
	must(err)
	r.Stored = nothingStored{}
	step, err := r.BeginInstall(t.Context(), check.Install{})
	must(err)
	must(r.Attempt(t.Context(), step, func(context.Context) error { return nil }))
	return r
}
