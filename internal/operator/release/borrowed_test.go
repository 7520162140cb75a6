package release

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
)

func TestABorrowedNamespaceStaysAndLosesOnlyWhatCame(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{})
	client, system := cluster.Client, objects.NamespaceRef("kube-system")
	cluster.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: kube-system}}")
	found, err := findBorrowed(t.Context(), client, []string{"kube-system", "widgets"})
	if err != nil {
		t.Fatal(err)
	}
	theirs := cluster.Get(objects.Ref{Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespace: "kube-system", Name: "theirs"})
	cluster.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: left, namespace: kube-system}}
---
{apiVersion: v1, kind: Secret, metadata: {name: child, namespace: kube-system, ownerReferences: [{uid: %q}]}}`, theirs.GetUID()))
	token := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "token", ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubeadm"}}}}
	if _, err := client.CoreV1().Secrets("kube-system").Create(t.Context(), token, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}

	left, err := found.newcomers(t.Context(), client, "kube-system")
	if err != nil || len(left) != 1 || left[0].Name != "left" {
		t.Errorf("got %v, %v", left, err)
	}
	if err := client.DeleteAndWait(t.Context(), time.Second, system); err != nil || cluster.Get(system) == nil {
		t.Errorf("the namespace was not spared: %v", err)
	}
	if found.has("widgets") {
		t.Error("a namespace that is yet to be made counts as borrowed")
	}
}
