package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/report"
)

func learntFrom(t *testing.T, manifests string) *Redactor {
	t.Helper()
	parsed, err := objects.Parse([]byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	r := &Redactor{}
	r.LearnFrom(parsed...)
	return r
}

func TestAPasswordWithinAStructuredValueIsStruck(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, c := range []struct{ value, password string }{
		{`{"user":"op","password":"swordfish"}`, "swordfish"},
		{`{"db":[{"phrase":"swordfish"}]}`, "swordfish"},
		{`{"password":"sw\u00e4rd\/\"fish"}`, `swärd/"fish`},
		{`{"pin":12345678901}`, "12345678901"},
		{`{"inner":"{\"dsn\":\"op:swordfish@tcp(db)/app\"}"}`, "swordfish"},
		{`{"auths":{"registry.test":{"auth":"` + encode("op:swordfish") + `"}}}`, "swordfish"},
		{`{"password":"swordfish", cut short`, "swordfish"},
		{"db: {user: op, password: swordfish}", "swordfish"},
		{"users:\r\n- password: swordfish # old\r\n", "swordfish"},
		{"op:sword@fish@tcp(db:3306)/app", "sword@fish"},
		{"postgres://op:sword%2Ffish@db:5432/app", "sword/fish"},
		{"redis://:swordfish@db", "swordfish"},
		{"host=db password=sword&fish sslmode=require", "sword&fish"},
		{"host=db password='sword fish' port=5432", "sword fish"},
		{"Server=db;Password=sword fish;Encrypt=true", "sword fish"},
		{"jdbc:mysql://db/app?user=op&password=swordfish&ssl=true", "swordfish"},
		{"A=1\nexport DB_PASS=\"swordfish\"\n", "swordfish"},
		{"[client]\npassword = swordfish\n", "swordfish"},
		{"<server><password>swordfish</password></server>", "swordfish"},
		{"machine db login op password swordfish", "swordfish"},
		{"https://chat.test/services/T01/B02/a1B2c3D4e5F6g7H8i9J0k1L2", "a1B2c3D4e5F6g7H8i9J0k1L2"},
	} {
		quoted, _ := json.Marshal(c.value)
		for place, manifest := range map[string]string{
			"data":       fmt.Sprintf(`{apiVersion: v1, kind: Secret, data: {config: %s}}`, encode(c.value)),
			"stringData": fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {config: %s}}`, quoted),
			"env":        fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: {ephemeralContainers: [{env: [{name: X, value: %s}]}]}}`, quoted),
		} {
			if got := learntFrom(t, manifest).Text("cannot log in with " + c.password + "."); got != "cannot log in with [redacted]." {
				t.Errorf("%s in %s: got %q", c.value, place, got)
			}
		}
	}
}

func TestHarmlessEnvironmentValuesStay(t *testing.T) {
	for _, value := range strings.Fields("true info warning Production widget-system widget registry.test/op:v1 :8443 0.0.0.0:9443 512MiB 1h30m0s v1.22.3 /tmp/serving-certs") {
		r := learntFrom(t, `{apiVersion: v1, kind: Pod, metadata: {namespace: widget-system}, spec: {containers: [{image: "registry.test/op:v1", env: [{name: X, value: "`+value+`"}]}]}}`)
		if got := r.Text(value); got != value {
			t.Errorf("%s became %s", value, got)
		}
	}
}

func TestAShortPasswordIsStruckBesideItsName(t *testing.T) {
	r := learntFrom(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{env: [{name: DB_PASS, value: pw1}, {name: USE_AUTH, value: "true"}]}]}}`)
	if got := r.Text("DB_PASS=pw1 USE_AUTH=true"); got != "[redacted] USE_AUTH=true" {
		t.Errorf("got %q", got)
	}
}

func TestConnectionStringsAreToldByTheirForm(t *testing.T) {
	for text, want := range map[string]string{
		"open op:pw@tcp(db:3306)/app":      "open op:[redacted]@tcp(db:3306)/app",
		"host=db password=pw port=1":       "host=db password=[redacted] port=1",
		"give it with --set db.password=…": "give it with --set db.password=…",
	} {
		if got := Text(Text(text)); got != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestAReportKeepsWhatProgramsGoBy(t *testing.T) {
	const word = "mariadb"
	build := func(message string) report.Report {
		return report.Report{
			Scenario: word, Tested: report.Tested{Commit: word, Package: word, Images: map[string]string{word: word}},
			Phases: []report.Phase{{Name: word}}, Cases: map[string]string{word: word},
			Webhooks: []report.Webhook{{Name: "v" + word + ".kb.io", Path: "/" + word, Rules: []string{word}}}, Coverage: []report.Coverage{{Name: word}},
			Chains:    []report.Chain{{Service: word + ".ops.svc", Links: []report.Link{{Kind: word, Name: word + "-0", Problem: message}}}},
			Generated: &report.Generated{Denials: word, Kinds: []report.GeneratedKind{{Kind: word, Start: word, Obstacle: message}}},
			Checks: []report.Check{{ID: word, Message: message, Timeline: &report.Timeline{
				Events: []report.Event{{Kind: word, Subject: word, State: word, Detail: message}},
			}}},
		}
	}
	r := build(word)
	redactor := knowing(word, "redacted")
	redactor.Report(&r)
	redactor.Report(&r)
	got, _ := json.Marshal(r)
	if want, _ := json.Marshal(build(mark)); string(got) != string(want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAManifestKeepsItsKindAndItsFields(t *testing.T) {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "mariadb.test/v1", "mariadb": []any{"mariadb"}, "a-t0ken!": "a"}}
	got := knowing("mariadb", "a-t0ken!").Manifests([]*unstructured.Unstructured{object})[0].Object
	if want := "map[[redacted]:a apiVersion:mariadb.test/v1 mariadb:[[redacted]]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

func TestAnErrorKeepsItsCause(t *testing.T) {
	cause := errors.New("yaml: unknown anchor 'pw' referenced")
	if got := new(Redactor).Error(cause); got.Error() != "yaml: unknown anchor" || !errors.Is(got, cause) {
		t.Errorf("got %v", got)
	}
}

func TestTheNameOfASecretStaysUnlessItIsAPassword(t *testing.T) {
	for setting, want := range map[string]string{
		`{"secret":"widget-main"}`:   "widget-main open-sesame",
		`{"secret":"open-sesame"}`:   "widget-main [redacted]",
		`{"password":"widget-main"}`: "[redacted] open-sesame",
	} {
		r := learntFrom(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{env: [{name: X, value: '`+setting+`'}]}], volumes: [{secret: {secretName: widget-main}}]}}`)
		if got := r.Message("widget-main open-sesame"); got != want {
			t.Errorf("%s: got %q", setting, got)
		}
	}
}
