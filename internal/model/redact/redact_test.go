package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/pkg/report"
)

func knowing(values ...string) *Redactor {
	r := &Redactor{}
	for _, value := range values {
		r.Learn([]byte(value))
	}
	return r
}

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
		if got := knowing("hunter2hunter2").Text("a: " + secret + " z"); got != "a: [redacted] z" {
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
	if harmless := "true " + encode(pki.Encode(ca.Cert)); knowing("true", string(pki.Encode(ca.Cert))).Text(harmless) != harmless {
		t.Error("a caBundle and a short value must stay")
	}
}

func TestAValueIsFoundInsideLongerBase64(t *testing.T) {
	const token = "tok-8f3Kq0Zr7LmX2v"
	for _, user := range []string{"a:", "ab:", "abc:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + token + "\n"))
		if got := knowing(token).Text(encoded); !strings.Contains(got, mark) || len(got) > len(mark)+16 {
			t.Errorf("after %q: got %q", user, got)
		}
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:s3cret@charts.test/a":              "https://[redacted]@charts.test/a",
		"https://me@corp.example:s3cret@charts.test/a": "https://[redacted]@charts.test/a",
		"oci://s3cret@charts.test/a":                   "oci://[redacted]@charts.test/a",
		"https://charts.test/a?private_token=s3&ref=v": "https://charts.test/a?private_token=[redacted]&ref=v",
		"https://a.svc:443/admit?timeout=10s":          "https://a.svc:443/admit?timeout=10s",
		"oci://charts.test/a@sha256:0":                 "oci://charts.test/a@sha256:0",
	} {
		if got := Text("fetch " + address + " failed"); got != "fetch "+want+" failed" {
			t.Errorf("got %q", got)
		}
	}
}

// Whatever a value looks like, and however a part of it is quoted, no word of it stays in any text of a report.
func TestNoLearntValueSurvivesInAReport(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		var words, lines []string
		for range 1 + random.IntN(3) {
			word := fmt.Sprintf("w%08x", random.Uint32())
			words = append(words, word)
			lines = append(lines, pick("", "  ", "password: ", "token=")+pick("", "ä", `"`, "<&>", `\`, "a b/")+word)
		}
		value := strings.Join(lines, pick("\n", "\r\n")) + pick("", "\n", "\r\n", " ")
		part := pick(value, strings.TrimSpace(value), strings.TrimSpace(pick(lines...)))
		inJSON, _ := json.Marshal(part)
		text := "before " + pick(part, strconv.Quote(part), string(inJSON), url.QueryEscape(part)) + " after"
		result := report.Check{
			ID: "a", Message: text, Wanted: text, Found: text, Remedy: text, Evidence: []string{text}, Waiver: &report.Waiver{Reason: text},
			Timeline: &report.Timeline{Events: []report.Event{{Detail: text}}}, Chains: []report.Chain{{Links: []report.Link{{Problem: text, Unjudged: text}}}},
		}
		r := report.Report{Error: text, Notes: []string{text}, Tested: report.Tested{Changes: []string{text}}, Checks: []report.Check{{Steps: []report.Check{result}}}}
		knowing(value).Report(&r)
		written, _ := json.Marshal(r)
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(written), word) }) || !strings.HasPrefix(r.Error, "before ") {
			t.Fatalf("the value %q, quoted as %q, gave %s", value, text, written)
		}
	}
}

func TestAPasswordThatIsAWordOfTheFormatChangesNoVerdict(t *testing.T) {
	result := report.Check{ID: "installs", Level: "required", Status: report.Waived, Message: "required"}
	knowing("installs", "required", "waived").Report(&result)
	if got := fmt.Sprintln(result.ID, result.Level, result.Status, result.Message); got != "installs required waived [redacted]\n" {
		t.Errorf("got %s", got)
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
