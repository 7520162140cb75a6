package observe

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestKeysAreFoundByTheirContent(t *testing.T) {
	ca, err := pki.Foreign()
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := ca.Issue([]string{"a.b.svc"}, time.Now().Add(time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	caKey, _ := ca.KeyPEM()
	key, _ := leaf.KeyPEM()
	usual := scenario.Keys{Cert: "tls.crt", Key: "tls.key", CA: "ca.crt", CAKey: "ca.key"}
	secret := &corev1.Secret{Data: map[string][]byte{"a": caKey, "b": pki.Encode(ca.Cert), "c": key, "d": pki.Encode(leaf.Cert)}}
	if got := keysOf(secret, usual, leaf.Cert); got != (scenario.Keys{Cert: "d", Key: "c", CA: "b", CAKey: "a"}) {
		t.Errorf("got %+v", got)
	}
	// What stands under a usual name is judged, right or wrong.
	secret.Data["tls.crt"], secret.Data["tls.key"] = secret.Data["d"], caKey
	if got := keysOf(secret, usual, leaf.Cert); got.Cert != "tls.crt" || got.Key != "tls.key" {
		t.Errorf("got %+v", got)
	}
}
