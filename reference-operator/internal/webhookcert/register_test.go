package webhookcert

import (
	"fmt"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestTheReleasesRoleOwnsTheConfigurations(t *testing.T) {
	c := newCluster(t, CertManager, nil)
	c.mustReconcile()
	if owners := c.validating().OwnerReferences; len(owners) != 1 || owners[0].UID != "role" {
		t.Errorf("got %v", owners)
	}
	c.config.OwnerSelector = "owns=nothing"
	if err := c.reconcile(); !strings.Contains(fmt.Sprint(err), "no ClusterRole matches") {
		t.Errorf("got %v", err)
	}
}

func TestRegisteringUndoesAnEditAndKeepsAnInjectedBundle(t *testing.T) {
	c := newCluster(t, CertManager, nil)
	c.mustReconcile()
	edited := c.validating()
	edited.Webhooks[0].ClientConfig.CABundle, edited.Webhooks[0].FailurePolicy = []byte("injected"), new(admissionv1.Ignore)
	if err := c.api.Update(t.Context(), edited, client.FieldOwner("another")); err != nil {
		t.Fatal(err)
	}
	c.mustReconcile()
	if entry := c.validating().Webhooks[0]; string(entry.ClientConfig.CABundle) != "injected" || *entry.FailurePolicy != admissionv1.Fail {
		t.Errorf("got the bundle %q, and the policy %s", entry.ClientConfig.CABundle, *entry.FailurePolicy)
	}
}

func TestAHookThatANewReleaseDropsIsRemoved(t *testing.T) {
	c := newCluster(t, SelfSigned, fresh(dnsName, time.Now()))
	c.mustReconcile()
	c.config.Hooks = []Hook{{Name: "c"}}
	c.mustReconcile()
	if entries := c.validating().Webhooks; len(entries) != 1 || entries[0].Name != "c" || len(entries[0].ClientConfig.CABundle) == 0 {
		t.Errorf("got %v", entries)
	}
}

func TestAConversionIsLeftToTheInjectorAndHoldsReadinessUp(t *testing.T) {
	c := newCluster(t, CertManager, nil)
	c.mustReconcile()
	live := crd("widgets.example.com")
	if err := c.api.Get(t.Context(), client.ObjectKeyFromObject(live), live); err != nil {
		t.Fatal(err)
	}
	const want = "map[conversion:map[strategy:Webhook webhook:map[clientConfig:map[service:map[name:hook namespace:ops path:/convert]] conversionReviewVersions:[v1]]]]"
	if got := fmt.Sprint(live.Object["spec"]); got != want || live.GetAnnotations()["cert-manager.io/inject-ca-from"] != "ops/pair" {
		t.Errorf("got %s, with %v", got, live.GetAnnotations())
	}
	c.config.Hooks = nil
	if err := c.trusts(fresh(dnsName, time.Now())); !strings.Contains(fmt.Sprint(err), "caBundle of widgets.example.com") {
		t.Errorf("got %v", err)
	}
}
