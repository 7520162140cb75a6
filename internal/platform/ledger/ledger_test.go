package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
)

// run is one with a ledger, on a cluster in memory.
type run struct {
	*testing.T
	cluster *testcluster.Cluster
	ledger  *Ledger
	client  *kube.Client // whose creations are noted
}

func start(t *testing.T) *run {
	r := &run{T: t, cluster: testcluster.New(t, testcluster.Operator{})}
	r.open(filepath.Join(t.TempDir(), "ledger"))
	return r
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) open(path string) {
	var err error
	r.ledger, err = Open(r.cluster.Client, path)
	r.must(err)
	r.client, err = r.ledger.Client()
	r.must(err)
}

func (r *run) apply(manifests string) {
	parsed, err := objects.Parse([]byte(manifests))
	r.must(errors.Join(err, r.client.Apply(r.Context(), parsed, metav1.NamespaceDefault)))
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

func TestUndoAfterAKillRemovesOnlyWhatTheRunMade(t *testing.T) {
	r := start(t)
	r.cluster.Apply(configMap("theirs"))
	before := r.cluster.Inventory()
	r.apply(testcluster.Manifests + "\n---\n" + configMap("theirs") + "\n---\n" + configMap("ours"))
	// The operator registers this one itself, and somebody else stores a widget that has a finalizer.
	r.cluster.Apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: own},
  webhooks: [{name: a, clientConfig: {service: {namespace: widgets, name: webhook}}}]}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, finalizers: [a/b]}}`)
	file, err := os.OpenFile(r.ledger.path, os.O_APPEND|os.O_WRONLY, 0)
	r.must(err)
	_, err = file.WriteString(`{"Name": "cut sh`)
	r.must(errors.Join(err, file.Close(), r.ledger.Release()))

	r.open(r.ledger.path)
	r.must(r.ledger.Undo(t.Context()))
	if after := r.cluster.Inventory(); !slices.Equal(before, after) || r.ledger.Len() != 0 {
		t.Errorf("got %q, and %d in the ledger", after, r.ledger.Len())
	}
	if err := r.client.EnsureNamespace(t.Context(), "late", nil); err == nil {
		t.Error("a write got through after the run")
	}
}

func TestAnObjectOfTheSameNameThatCameLaterIsNotTheRuns(t *testing.T) {
	r := start(t)
	r.apply(configMap("a"))
	r.must(r.cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Delete(t.Context(), "a", metav1.DeleteOptions{}))
	r.cluster.Apply(configMap("a"))
	r.must(r.ledger.Undo(t.Context()))
	if !slices.Contains(r.cluster.Inventory(), "default configmaps/a") {
		t.Error("it was deleted")
	}
}

func TestAnExpectedObjectIsTheRunsOnlyIfItCameDuringIt(t *testing.T) {
	for hasWritten, stays := range map[bool]bool{true: false, false: true} {
		r := start(t)
		r.must(r.ledger.Expect(objects.NamespaceRef("expected")))
		if hasWritten {
			r.apply(configMap("a"))
		}
		r.must(r.cluster.Client.EnsureNamespace(t.Context(), "expected", nil))
		r.must(r.ledger.Undo(t.Context()))
		if (r.cluster.Get(objects.NamespaceRef("expected")) != nil) != stays {
			t.Errorf("with a write %t: %q", hasWritten, r.cluster.Inventory())
		}
	}
}

func TestTwoRunsCannotShareALedger(t *testing.T) {
	r := start(t)
	if _, err := Open(r.cluster.Client, r.ledger.path); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("got %v", err)
	}
}

func TestOriginalsArePutBackUnlessTheOperatorWasUpgraded(t *testing.T) {
	holder := objects.Ref{Resource: objects.Validating, Name: "widgets"}
	workload := objects.Ref{Resource: objects.Deployments, Namespace: "widgets", Name: "manager"}
	for _, upgraded := range []bool{false, true} {
		r := start(t)
		r.cluster.Apply(testcluster.Manifests)
		originals := []Original{{Ref: holder, Whole: true, Fields: [][]string{{"webhooks"}}}, {Ref: workload, Fields: [][]string{{"spec", "replicas"}}}}
		r.must(Preserve(t.Context(), r.client, "widgets", originals))
		r.must(r.client.Delete(t.Context(), holder))
		r.must(r.client.Patch(t.Context(), workload, types.MergePatchType, kube.Nested(0, "spec", "replicas")))
		if upgraded {
			containers := kube.Nested([]any{map[string]any{"name": "manager", "image": "widgets:v3"}}, "spec", "template", "spec", "containers")
			r.must(r.cluster.Client.Patch(t.Context(), workload, types.MergePatchType, containers))
		}
		err := r.ledger.Undo(t.Context())
		isBack := r.cluster.Get(holder) != nil && r.cluster.Get(workload).Object["spec"].(map[string]any)["replicas"] == int64(1)
		isStored := r.cluster.Get(objects.SecretRef("widgets", originalsSecret)) != nil
		if (err != nil) != upgraded || isBack == upgraded || isStored != upgraded {
			t.Errorf("upgraded %t: back %t, stored %t, %v", upgraded, isBack, isStored, err)
		}
	}
}
