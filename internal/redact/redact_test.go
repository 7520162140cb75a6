package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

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

func TestAValueIsFoundInsideLongerBase64(t *testing.T) {
	const token = "tok-8f3Kq0Zr7LmX2v"
	for _, user := range []string{"a:", "ab:", "abc:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + token + "\n"))
		if got := Text(encoded, []byte(token)); !strings.Contains(got, mark) || len(got) > len(mark)+16 {
			t.Errorf("after %q: got %q", user, got)
		}
	}
	if got := Text("fetch https://me:s3cret@charts.test/a"); got != "fetch https://me:[redacted]@charts.test/a" {
		t.Errorf("got %q", got)
	}
}

func TestSecretsIn(t *testing.T) {
	var values map[string]any
	if err := yaml.Unmarshal([]byte(`
db: {password: correct-horse, user: postgres, existingSecret: db-login, passwordFile: /run/pw}
ngc: {apiKey: nvapi-one}
credentials: {s3: {id: AKIAONE}}
anything: ghp_a1B2c3D4e5F6g7H8i9J0k1
webhook: {secret: {name: my-webhook-tls}, certificates: secret, secretName: serving-cert, key: tls.key}
hmacSecret: Zx81-k
clientSecret: plain-words
tlsSecret: my-pair
env: [{name: API_TOKEN, value: from-env}, {name: MODE, value: production}]
args: [--auth-token=from-flag, --password, next-word, --metrics-bind-address=:8443, --use-token, --leader-elect]
image: {tag: 0a1b2c3d4e5f60718293a4b5c6d7e8f9}
`), &values); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, secret := range SecretsIn(values) {
		got = append(got, string(secret))
	}
	slices.Sort(got)
	if want := strings.Fields("AKIAONE Zx81-k correct-horse from-env from-flag ghp_a1B2c3D4e5F6g7H8i9J0k1 next-word nvapi-one plain-words"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
