package handshake

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/assert"
)

func TestItReturnsTheServedChainOrBlamesThePod(t *testing.T) {
	const name = "webhook.widgets.svc"
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(testcluster.Manifests)
	pods, err := cluster.Client.CoreV1().Pods("widgets").List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if chain, err := WithPod(t.Context(), cluster.Client.Config, &pods.Items[0], 9443, name); err != nil || chain[0].VerifyHostname(name) != nil {
		t.Errorf("got %v", err)
	}
	if _, err := WithPod(t.Context(), cluster.Client.Config, &pods.Items[0], 9444, name); !errors.As(err, new(*assert.Mismatch)) {
		t.Errorf("got %v", err)
	}
}
