package observe

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestALeafInMemoryIsKnownByItsCA(t *testing.T) {
	end, names := time.Now().AddDate(0, 6, 0), []string{"webhook.widgets.svc"}
	ca, caErr := pki.NewCA("ca", end)
	foreign, foreignErr := pki.Foreign()
	served, servedErr := ca.Issue(names, end)
	newer, newerErr := ca.Issue(names, end)
	if err := errors.Join(caErr, foreignErr, servedErr, newerErr); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		secrets  map[string]*pki.Pair
		declared string
		want     string
	}{
		"only the CA":          {secrets: map[string]*pki.Pair{"another": foreign, "root": ca}, want: "true root"},
		"named by the user":    {secrets: map[string]*pki.Pair{"root": ca}, declared: "root", want: "true root"},
		"another is named":     {secrets: map[string]*pki.Pair{"root": ca}, declared: "pair", want: "false pair"},
		"a foreign CA":         {secrets: map[string]*pki.Pair{"another": foreign}, want: "false "},
		"a pod that is behind": {secrets: map[string]*pki.Pair{"root": ca, "pair": newer}, want: "false pair"},
	} {
		cluster := testcluster.New(t, testcluster.Operator{KeepsNoSecret: true})
		observer, err := New(t.Context(), cluster.Client, Scope{})
		if err != nil {
			t.Fatal(err)
		}
		observer.Expect(Expectation{Certificates: scenario.Certificates{Secret: test.declared, Keys: scenario.Keys{Cert: "tls.crt", Key: "tls.key"}}})
		cluster.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: widgets}}")
		for secret, pair := range test.secrets {
			key, err := pair.KeyPEM()
			if err != nil {
				t.Fatal(err)
			}
			cluster.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: widgets}, data: {tls.crt: %s, tls.key: %s}}",
				secret, base64.StdEncoding.EncodeToString(pki.Encode(pair.Cert)), base64.StdEncoding.EncodeToString(key)))
		}
		look := func() *webhooks.Backend {
			backend := &webhooks.Backend{
				Endpoint: webhooks.Endpoint{Namespace: "widgets", Name: "webhook"},
				Servers:  []webhooks.Server{{Pod: &corev1.Pod{}, Chain: []*x509.Certificate{served.Cert}}},
			}
			if err := observer.findSecrets(t.Context(), backend, false); err != nil {
				t.Fatal(err)
			}
			return backend
		}
		backend := look()
		if got := fmt.Sprintf("%t %s", backend.LeafInMemory, backend.SecretName); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
		if !backend.LeafInMemory {
			continue
		}
		if err := webhooks.Walk(backend, time.Now()).First(webhooks.Stored); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if err := cluster.Client.Delete(t.Context(), objects.SecretRef("widgets", "root")); err != nil {
			t.Fatal(err)
		}
		if err := webhooks.Walk(look(), time.Now()).First(webhooks.Stored); !strings.Contains(fmt.Sprint(err), "Secret root: wanted a CA to sign with") {
			t.Errorf("%s, without its Secret: got %v", name, err)
		}
	}
}
