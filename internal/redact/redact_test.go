package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/pki"
)

func TestText(t *testing.T) {
	ca, err := pki.Foreign()
	if err != nil {
		t.Fatal(err)
	}
	key, err := ca.KeyPEM()
	if err != nil {
		t.Fatal(err)
	}
	encode := base64.StdEncoding.EncodeToString
	token := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"a service account"}`)) + ".c2ln"
	for name, secret := range map[string]string{
		"key": strings.TrimSpace(string(key)), "encoded key": encode(key), "key behind a certificate": encode(append(pki.Encode(ca.Cert), key...)),
		"token": token, "encoded token": encode([]byte(token)), "value": "hunter2hunter2", "encoded value": encode([]byte("hunter2hunter2")),
	} {
		if got := Text("a: "+secret+" z", []byte("hunter2hunter2")); got != "a: [redacted] z" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	wrapped := regexp.MustCompile(`.{76}`).ReplaceAllString(encode(key), "$0\n")
	if got := Text(wrapped); strings.Contains(got, strings.Fields(wrapped)[1]) {
		t.Errorf("a key in wrapped base64: got %q", got)
	}
	if got := Text("cut " + string(key[:80])); got != "cut [redacted]" {
		t.Errorf("a key that is cut short: got %q", got)
	}
	if harmless := "true " + encode(pki.Encode(ca.Cert)); Text(harmless, []byte("true")) != harmless {
		t.Error("a caBundle and a short value must stay")
	}
}
