package cases

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

func TestClassify(t *testing.T) {
	for message, want := range map[string]Verdict{
		`admission webhook "v.x" denied the request: spec.a: Required value`:                        Denied,
		`admission webhook "v.x" denied the request without explanation`:                            Denied,
		`admission webhook "v.x" denied the request: Thing.x "a" is invalid: spec.a: Required`:      Denied,
		`admission webhook "v.x" denied the request: panic: nil pointer [recovered]`:                Panicked,
		`Internal error occurred: failed calling webhook "v.x": failed to call webhook: x509`:       CallFailed,
		`conversion webhook for x/v2, Kind=Thing failed: Post "https://a": EOF`:                     CallFailed,
		`Thing.x "a" is invalid: spec.a: Required value`:                                            Refused,
		`Thing in version "v1" cannot be handled as a Thing: strict decoding error: unknown field`:  Refused,
		`things.x "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request:`: Other,
		`namespaces "a" not found`: Other,
	} {
		if got := Classify(message).Verdict; got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}

func loadText(t *testing.T, text string) ([]*Case, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cases.yml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load([]string{dir})
}

func thing(name, annotations string) string {
	return "---\napiVersion: x/v1\nkind: Thing\nmetadata:\n  name: " + name + "\n  annotations: {" + annotations + "}\n"
}

func TestJudge(t *testing.T) {
	denied := func(message string) Outcome { return Outcome{Verdict: Denied, Message: message} }
	const atStorage = "hookproof/expect: denied, hookproof/fields: spec.storage"
	stored := Outcome{Verdict: Accepted, Warnings: []string{"spec.old is deprecated"}, Object: map[string]any{"spec": map[string]any{"n": int64(1), "m": "x"}}}
	for _, test := range []struct {
		annotations string
		outcome     Outcome
		holds       bool
	}{
		{atStorage, denied("thing.spec.storage: Required value"), true},
		{atStorage, denied("[spec.a: Forbidden, spec.storage: Required value]"), true},
		{atStorage, denied("you must set spec.storage."), true},
		{atStorage, denied("spec.storage.pvc.name: Required value"), false},
		{atStorage, denied("spec.storage[0]: Required value"), false},
		{atStorage, denied("spec.storageClass: Required value"), false},
		{atStorage, denied("cannot decode Other into Thing"), false},
		{atStorage, Outcome{Verdict: Refused, Message: "spec.storage: Required value"}, false},
		{atStorage, Outcome{Verdict: Panicked, Message: "panic: spec.storage: nil"}, false},
		{atStorage, stored, false},
		{"hookproof/expect: denied, hookproof/message: too big", denied("it is too big"), true},
		{"hookproof/expect: denied, hookproof/message: too big", denied("it is too small"), false},
		{"", stored, true},
		{"", Outcome{Verdict: CallFailed}, false},
		{"hookproof/warnings: deprecated", stored, true},
		{"hookproof/warnings: removed", stored, false},
		{"hookproof/warnings: none", stored, false},
		{`hookproof/defaults: "spec: {\"n\": 1}"`, stored, true},
		{`hookproof/defaults: "spec: {\"n\": 2}"`, stored, false},
		{`hookproof/defaults: "spec: {deep: {er: 1}}"`, stored, false},
	} {
		loaded, err := loadText(t, thing("a", test.annotations))
		if err != nil {
			t.Fatal(err)
		}
		if err := loaded[0].Judge(test.outcome); (err == nil) != test.holds {
			t.Errorf("{%s} with %s: got %v", test.annotations, test.outcome, err)
		}
	}
}

func TestLoadLinksAndStrips(t *testing.T) {
	loaded, err := loadText(t, thing("base", `hookproof/kubernetes: ">=1.33 <1.35", team: a`)+thing("change", "hookproof/update-of: base"))
	if err != nil {
		t.Fatal(err)
	}
	if loaded[1].Base != loaded[0] || !maps.Equal(loaded[0].Object.GetAnnotations(), map[string]string{"team": "a"}) || loaded[1].Object.GetAnnotations() != nil {
		t.Errorf("got %+v and %+v", loaded[0], loaded[1])
	}
	for server, want := range map[string]bool{"v1.32.9": false, "v1.33.0": true, "v1.34.3-gke.1": true, "v1.35.0": false} {
		if got := loaded[1].AppliesTo(version.MustParseGeneric(server)); got != want {
			t.Errorf("on %s: got %t", server, got)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		thing("a", "hookproof/expct: denied"):                  `cases.yml:6: unknown annotation "expct"; did you mean "expect"?`,
		thing("a", "hookproof/expect: deny"):                   `did you mean "denied"?`,
		thing("a", "hookproof/expect: denied"):                 "needs hookproof/fields or hookproof/message",
		thing("a", "hookproof/fields: spec.a"):                 "so it needs hookproof/expect",
		thing("a", "hookproof/kubernetes: 1.30"):               "put it in quotes",
		thing("a", "") + thing("b", "hookproof/update-of: aa"): `did you mean "Thing/a"?`,
		"kind: Thing\n": "needs apiVersion",
		"# nothing\n":   "holds no case",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
