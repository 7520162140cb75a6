package observe

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// snapshotAfter observes what some manifests add to a cluster.
func snapshotAfter(t *testing.T, cluster *testcluster.Cluster, manifests string) *webhooks.Snapshot {
	t.Helper()
	observer, err := New(t.Context(), cluster.Client, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	observer.Expect(Expectation{Certificates: scenario.Certificates{Keys: scenario.Keys{Cert: "tls.crt", Key: "tls.key", CA: "ca.crt", CAKey: "ca.key"}}})
	cluster.Apply(manifests)
	snapshot, err := observer.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestWhatWasThereBeforeIsNotTheOperators(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.ReplaceAll(testcluster.Manifests, "widgets", "gadgets"))
	snapshot := snapshotAfter(t, cluster, testcluster.Manifests)
	if got := fmt.Sprint(snapshot.Entries, len(snapshot.Workloads), snapshot.SecretRefs()); got != "[validating entry widgets.example.com] 1 [secrets/webhook]" {
		t.Errorf("got %s", got)
	}
}

func TestTheCAIsFoundInASecondSecret(t *testing.T) {
	end := time.Now().AddDate(0, 6, 0)
	secret := func(name string, pair *pki.Pair) string {
		key, err := pair.KeyPEM()
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: widgets}, data: {tls.crt: %s, tls.key: %s}}",
			name, base64.StdEncoding.EncodeToString(pki.Encode(pair.Cert)), base64.StdEncoding.EncodeToString(key))
	}
	ca, caErr := pki.NewCA("ca", end)
	foreign, foreignErr := pki.Foreign()
	leaf, err := ca.Issue([]string{"webhook.widgets.svc"}, end)
	if err := errors.Join(caErr, foreignErr, err); err != nil {
		t.Fatal(err)
	}
	cluster := testcluster.New(t, testcluster.Operator{KeepsNoSecret: true})
	backend := snapshotAfter(t, cluster, testcluster.Manifests+secret("another-ca", foreign)+secret("its-ca", ca)+secret("webhook", leaf)).Backends[0]
	if backend.SecretName != "webhook" || backend.CASecret == nil || backend.CASecret.Name != "its-ca" || !backend.StoredCAs()[0].Equal(ca.Cert) {
		t.Errorf("got %s and %v", backend.SecretName, backend.CASecret)
	}
}

func TestADaemonSetCountsOnlyIfItServes(t *testing.T) {
	workload := func(kind, name, app string) string {
		return fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: widgets}, spec: {replicas: 1, selector: {matchLabels: {app: %[3]s}}, template: {metadata: {labels: {app: %[3]s}}}}}`, kind, name, app)
	}
	manifests := testcluster.Manifests + workload("DaemonSet", "agent", "agent") + workload("DaemonSet", "server", "widgets") + workload("StatefulSet", "store", "store")
	snapshot := snapshotAfter(t, testcluster.New(t, testcluster.Operator{}), manifests)
	if got := fmt.Sprint(snapshot.Workloads, snapshot.Serving()); got != "[deployments/manager statefulsets/store daemonsets/server] [deployments/manager daemonsets/server]" {
		t.Errorf("got %s", got)
	}
	if err := webhooks.RolledOut(snapshot); !strings.Contains(fmt.Sprint(err), "statefulsets/store to be rolled out") {
		t.Errorf("got %v", err)
	}
}
