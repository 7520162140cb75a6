package webhookcert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// cluster is a keeper, and the objects of its release in memory.
type cluster struct {
	*testing.T
	*keeper
	// applyErr, if set, is the answer to every apply.
	applyErr error
}

func newCluster(t *testing.T, source Source, data map[string][]byte) *cluster {
	c := &cluster{T: t}
	api := fakeclient.NewClientBuilder().WithObjects(
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "release", UID: "role", Labels: map[string]string{"owns": "hooks"}}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "pair"}, Data: data},
		crd("widgets.example.com"),
	).WithInterceptorFuncs(interceptor.Funcs{
		Apply: func(ctx context.Context, api client.WithWatch, object runtime.ApplyConfiguration, options ...client.ApplyOption) error {
			if c.applyErr != nil {
				return c.applyErr
			}
			return api.Apply(ctx, object, options...)
		},
	}).Build()
	c.keeper = &keeper{api: api, draining: &atomic.Bool{}, config: Config{
		Source: source, Namespace: "ops", Service: "hook", Secret: "pair", Configuration: "hooks", OwnerSelector: "owns=hooks",
		Hooks: []Hook{{Name: "a"}, {Name: "b", Mutating: true}}, Converted: []string{"widgets.example.com"},
	}}
	return c
}

func (c *cluster) reconcile() error {
	_, err := c.Reconcile(c.Context(), ctrl.Request{})
	return err
}

func (c *cluster) mustReconcile() {
	c.Helper()
	if err := c.reconcile(); err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) secret() map[string][]byte {
	return must(readSecret(c.Context(), c.api, c.config)).Data
}

func (c *cluster) validating() *admissionv1.ValidatingWebhookConfiguration {
	c.Helper()
	live := &admissionv1.ValidatingWebhookConfiguration{}
	if err := c.api.Get(c.Context(), client.ObjectKey{Name: "hooks"}, live); err != nil {
		c.Fatal(err)
	}
	return live
}

// trusts is what readiness would say of a Secret's pair.
func (c *cluster) trusts(data map[string][]byte) error {
	return trusted(c.Context(), c.api, c.config, must(loadPair(data[certKey], data[keyKey], dnsName, time.Now())))
}

func TestAnEmptySecretEndsAsAPairThatEveryEntryTrusts(t *testing.T) {
	c := newCluster(t, SelfSigned, nil)
	c.mustReconcile()
	if c.registered.Load() {
		t.Error("it registered before there was a bundle")
	}
	c.mustReconcile()
	if err := c.trusts(c.secret()); err != nil || !c.registered.Load() {
		t.Errorf("got %v", err)
	}
}

func TestANewCASignsNothingUntilItIsPublished(t *testing.T) {
	old := fresh(dnsName, time.Now())
	delete(old, caKeyKey) // so that a new CA is due
	c := newCluster(t, SelfSigned, old)
	c.mustReconcile()
	c.applyErr = errors.New("no answer")
	if err := c.reconcile(); err == nil || !bytes.Equal(c.secret()[certKey], old[certKey]) {
		t.Fatalf("the leaf changed though the bundle could not be written: %v", err)
	}
	c.applyErr = nil
	c.mustReconcile()
	if renewed := c.secret(); bytes.Equal(renewed[certKey], old[certKey]) || errors.Join(c.trusts(renewed), c.trusts(old)) != nil {
		t.Errorf("want a new leaf, and trust in both: %v, %v", c.trusts(renewed), c.trusts(old))
	}
}

func TestAUsersBrokenSecretIsLeftAloneAndKeepsTheBundle(t *testing.T) {
	good, broken := fresh(dnsName, time.Now()), fresh("other.svc", time.Now())
	c := newCluster(t, UserSecret, good)
	c.mustReconcile()
	secret := must(readSecret(t.Context(), c.api, c.config))
	secret.Data = broken
	if err := c.api.Update(t.Context(), secret); err != nil {
		t.Fatal(err)
	}
	err := c.reconcile()
	if !strings.Contains(fmt.Sprint(err), "wrong names") || !reflect.DeepEqual(c.secret(), broken) || c.trusts(good) != nil {
		t.Errorf("got %v, and for the last good pair %v", err, c.trusts(good))
	}
}

func TestADrainingPodWritesNothing(t *testing.T) {
	c := newCluster(t, SelfSigned, nil)
	c.draining.Store(true)
	c.mustReconcile()
	if len(c.secret()) > 0 {
		t.Error("it filled the Secret")
	}
}
