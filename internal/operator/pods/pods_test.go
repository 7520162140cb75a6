package pods

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testsite"
)

// adopted returns the pods of a healthy operator in memory, beside further manifests.
func adopted(t *testing.T, more string) (*Pods, *testcluster.Cluster) {
	t.Helper()
	cluster := testcluster.New(t, testcluster.Operator{})
	p := &Pods{Site: testsite.Site(t, cluster)}
	cluster.Apply(testcluster.Manifests + more)
	if err := p.Adopt(t.Context(), look(t, p), install.Direct{}); err != nil {
		t.Fatal(err)
	}
	return p, cluster
}

func look(t *testing.T, p *Pods) *webhooks.Snapshot {
	t.Helper()
	snapshot, err := p.Observer.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestStartReturnsToTheReplicasOfTheInstall(t *testing.T) {
	p, _ := adopted(t, "")
	for _, step := range []struct {
		do   func(context.Context) error
		want int
	}{{func(ctx context.Context) error { return p.Scale(ctx, 3) }, 3}, {p.Stop, 0}, {p.Start, 1}} {
		if err := step.do(t.Context()); err != nil || len(look(t, p).Pods()) != step.want {
			t.Errorf("got %v, and not %d pods", err, step.want)
		}
	}
}

func TestARestartReplacesThePods(t *testing.T) {
	p, _ := adopted(t, "")
	old := look(t, p).Pods()
	if err := cmp.Or(p.Restart(t.Context(), true), webhooks.Replaced(old)(look(t, p))); err != nil {
		t.Error(err)
	}
}

func TestADrainEvictsThePodsAndOpensTheNodeAgain(t *testing.T) {
	const budget = "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one, namespace: widgets}}"
	for more, refused := range map[string]bool{"": false, budget: true} {
		p, cluster := adopted(t, more)
		before := look(t, p)
		evicted, refusal, err := p.Drain(t.Context(), "node", before.Workloads)
		if err != nil || len(evicted) != 1 || strings.Contains(refusal, "disruption budget") != refused {
			t.Fatalf("got %d pods, the refusal %q, and %v", len(evicted), refusal, err)
		}
		if stays := webhooks.ContainsPod(look(t, p).Pods(), evicted[0]); stays != refused {
			t.Errorf("the pod stays: %t", stays)
		}
		closed, wasWritten, _ := unstructured.NestedBool(cluster.Get(objects.Ref{Resource: objects.Nodes, Name: "node"}).Object, "spec", "unschedulable")
		if closed || !wasWritten {
			t.Errorf("the node is closed: %t; it was ever written: %t", closed, wasWritten)
		}
	}
}

func TestADrainLeavesThePodsOfOtherNodes(t *testing.T) {
	p, cluster := adopted(t, "---\n{apiVersion: v1, kind: Node, metadata: {name: other}}")
	pod := look(t, p).Pods()[0]
	if evicted, _, err := p.Drain(t.Context(), "other", look(t, p).Workloads); err != nil || len(evicted) > 0 || cluster.Get(objects.PodRef(pod)) == nil {
		t.Errorf("got %d pods, and %v", len(evicted), err)
	}
}
