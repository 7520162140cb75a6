package cases

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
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
		`things.x "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request:`: Denied,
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
		thing("a", "hookproof/expect: deny"):                   `write denied if`,
		thing("a", "hookproof/expect: denied"):                 "needs hookproof/fields or hookproof/message",
		thing("a", "hookproof/fields: spec.a"):                 "so it needs hookproof/expect",
		thing("a", "hookproof/fields: [spec.a]"):               "put it in quotes",
		thing("a", "") + thing("b", "")[4:]:                    `cases.yml:7: the key "apiVersion" is already defined at line 2; put a line with ---`,
		thing("a", "hookproof/fields: a, hookproof/fields: b"): `cases.yml:6: the key "hookproof/fields" is already defined`,
		thing("a", "") + "spec:\n  a: 1\n\tb: 2\n":             "cases.yml:9: a tab",
		strings.Repeat(thing("a", ""), MaxCases+1):             "more than the limit of 10000 cases",
		thing("a", "") + thing("b", "hookproof/update-of: aa"): `did you mean "Thing/a"?`,
		"kind: Thing\n": "needs apiVersion",
		"# nothing\n":   "holds no case",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestCasesAsPeopleSaveThem(t *testing.T) {
	const clean = "apiVersion: x/v1\nkind: Thing\nmetadata:\n  name: a\n  annotations: {hookproof/kubernetes: \"1.30\"}\nspec: {lit: true, town: Zürich, day: \"2026-01-02\", a: [1], b: [1]}\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	want, loadErr := loadText(t, clean)
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n...\n",
		"anchors":         strings.Replace(clean, "a: [1], b: [1]", "a: &one [1], b: *one", 1),
		"no quotes":       strings.ReplaceAll(clean, `"`, ""),
		"YAML 1.1":        strings.Replace(clean, "true", "yes", 1),
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
		"JSON": "{\n\t\"apiVersion\": \"x\\/v1\", \"kind\": \"Thing\", \"metadata\": {\"name\": \"a\", \"annotations\": {\"hookproof/kubernetes\": \"1.30\"}},\n" +
			"\t\"spec\": {\"lit\": true, \"town\": \"Z\\u00fcrich\", \"day\": \"2026-01-02\", \"a\": [1], \"b\": [1]}\n}",
	} {
		got, err := loadText(t, text)
		if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Object, want[0].Object) {
			t.Errorf("%s: got %v and %v", name, got, err)
		} else if !got[0].AppliesTo(version.MustParseGeneric("1.30.2")) || got[0].AppliesTo(version.MustParseGeneric("1.31.0")) {
			t.Errorf("%s: the case is not for 1.30 alone", name)
		}
	}
}

func TestCasesSavedFromACluster(t *testing.T) {
	saved := func(annotations string) string {
		return `- apiVersion: x/v1
  kind: Thing
  metadata:
    annotations: {` + annotations + `}
    creationTimestamp: "2026-01-02T03:04:05Z"
    generation: 3
    managedFields: [{manager: kubectl}]
    name: a
    ownerReferences: [{kind: Owner, name: b, uid: "2"}]
    resourceVersion: "17"
    uid: "1"
  spec: {size: 1}
  status: {ready: true}
`
	}
	loaded, err := loadText(t, "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n"+
		saved("hookproof/expect: accepted")+saved("hookproof/update-of: a")+saved("hookproof/update-of: a, hookproof/subresource: status")+
		"- {apiVersion: x/v1, kind: Thing, metadata: {name: a, annotations: {hookproof/update-of: a}}, spec: {size: 1}, status: {ready: true}}")
	if err != nil || len(loaded) != 4 {
		t.Fatal(loaded, err)
	}
	const plain = "apiVersion:x/v1 kind:Thing metadata:map[name:a] spec:map[size:1]"
	const withStatus = plain + " status:map[ready:true]"
	for i, want := range []string{plain, plain, withStatus, withStatus} {
		if got := fmt.Sprint(loaded[i].Object.Object); got != "map["+want+"]" {
			t.Errorf("%s: got %s", loaded[i].Position, got)
		}
	}
}

func TestACSVStandsForItsExamples(t *testing.T) {
	loaded, err := Load([]string{"../../../reference-operator/deploy/bundle/manifests/nim-operator.clusterserviceversion.yaml"})
	if got := fmt.Sprint(loaded); err != nil || got != "[NIMService/example NIMCache/example]" {
		t.Errorf("got %s and %v", got, err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		file := filepath.Join(b.TempDir(), "cases.yaml")
		var text strings.Builder
		for i := range n / 2 {
			text.WriteString(thing(fmt.Sprint("base-", i), "") + thing(fmt.Sprint("change-", i), fmt.Sprint("hookproof/update-of: base-", i)))
		}
		if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := Load([]string{file}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
