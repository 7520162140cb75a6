package webhookcert

import (
	"errors"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAPodOfTheLastSourceWritesNothing(t *testing.T) {
	c := newCluster(t, CertManager, fresh(dnsName, time.Now()))
	role := &rbacv1.ClusterRole{}
	if err := c.api.Get(t.Context(), client.ObjectKey{Name: "release"}, role); err != nil {
		t.Fatal(err)
	}
	role.Annotations = map[string]string{sourceAnnotation: string(CertManager)}
	if err := c.api.Update(t.Context(), role); err != nil {
		t.Fatal(err)
	}
	c.mustReconcile()
	c.config.Source = SelfSigned
	c.mustReconcile()
	if live := c.validating(); live.Annotations["cert-manager.io/inject-ca-from"] == "" || len(live.Webhooks[0].ClientConfig.CABundle) > 0 {
		t.Errorf("got %v", live)
	}
}

func TestTheLastSourcesCAStaysForAWhile(t *testing.T) {
	old, next := fresh(dnsName, time.Now()), fresh(dnsName, time.Now())
	c := newCluster(t, UserSecret, old)
	c.mustReconcile()
	secret := must(readSecret(t.Context(), c.api, c.config))
	secret.Data, c.config.Source = next, SelfSigned
	if err := c.api.Update(t.Context(), secret); err != nil {
		t.Fatal(err)
	}
	c.mustReconcile()
	c.mustReconcile()
	if err := errors.Join(c.trusts(old), c.trusts(next)); err != nil {
		t.Error(err)
	}
	live := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(c.validating()))}
	if kept := handOver(&unstructured.Unstructured{}, live, SelfSigned, time.Now().Add(2*overlap)); len(kept) > 0 {
		t.Errorf("after the overlap it keeps %d CAs", len(kept))
	}
}
