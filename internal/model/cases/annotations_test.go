package cases

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

const base = "{apiVersion: a/v1, kind: W, metadata: {name: base, annotations: {hookproof/namespace: own}}}\n---\n"

func loadOne(t *testing.T, kind, metadata string) (*Case, error) {
	text := base + "{apiVersion: a/v1, kind: " + kind + ", metadata: {" + metadata + "}, spec: {a: 1, l: [{name: x, v: 1}]}}"
	loaded, err := Load([]string{testfiles.Write(t, map[string]string{"cases.yaml": text})})
	if err != nil {
		return nil, err
	}
	return loaded[1], nil
}

func TestWhatACaseSends(t *testing.T) {
	for _, test := range []struct{ kind, metadata, want string }{
		{"W", "generateName: w-", "CREATE W/w- "},
		{"W", "name: w, annotations: {hookproof/operation: DELETE}", "DELETE W/w "},
		{"W", "name: w, annotations: {hookproof/update-of: base, hookproof/subresource: status}", "UPDATE W/w status own"},
		{"Scale", "name: w, annotations: {hookproof/update-of: W/base, hookproof/subresource: scale}", "UPDATE Scale/w scale own"},
		{"Eviction", "name: w, annotations: {hookproof/update-of: W/base, hookproof/subresource: eviction}", "CREATE Eviction/w eviction own"},
	} {
		c, err := loadOne(t, test.kind, test.metadata)
		if err != nil {
			t.Fatal(err)
		}
		describe := func(c *Case) string {
			return string(c.Operation()) + " " + c.String() + " " + strings.TrimSpace(c.Subresource+" "+c.Namespace)
		}
		text, _ := Format(c)
		again, err := Load([]string{testfiles.Write(t, map[string]string{"cases.yaml": string(text)})})
		if describe(c) != test.want || err != nil || again[len(again)-1].Key() != c.Key() {
			t.Errorf("%s: got %q, and written out %v\n%s", test.metadata, describe(c), err, text)
		}
	}
}

func TestAnnotationsThatMakeNoSense(t *testing.T) {
	for annotations, want := range map[string]string{
		"hookproof/operation: update":                                            "write delete, or leave it out",
		"hookproof/operation: delete, hookproof/update-of: base":                 "is a deletion",
		"hookproof/subresource: scale":                                           "needs hookproof/update-of",
		"hookproof/update-of: base, hookproof/namespace: other":                  "goes where its base is",
		"hookproof/namespace: Not.Valid":                                         "lower-case letters",
		"hookproof/namespace-labels: a=b":                                        "needs hookproof/namespace",
		"hookproof/namespace: a, hookproof/namespace-labels: 'a: b'":             "team=a",
		"hookproof/removes: spec.b":                                              "which the case does not have",
		"hookproof/keeps: .spec":                                                 "is no path",
		"hookproof/keeps: ''":                                                    "needs a field",
		"hookproof/keeps: spec.a, hookproof/expect: denied, hookproof/fields: a": "accepted and returned",
	} {
		if _, err := loadOne(t, "W", "name: w, annotations: {"+annotations+"}"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "cases.yaml:3") {
			t.Errorf("%s: got %v", annotations, err)
		}
	}
}

func TestRemovesAndKeeps(t *testing.T) {
	for _, test := range []struct{ annotation, returned, want string }{
		{"removes: spec.a", "{l: []}", ""},
		{"removes: spec.a", "{a: 2}", "spec.a of W/w to be removed; found 2"},
		{"removes: 'spec.l[0].v'", "{l: [{name: new, v: 2}, {name: x}]}", ""},
		{"removes: 'spec.l[0].v'", "{l: [{name: new}, {name: x, v: 1}]}", "to be removed"},
		{"keeps: spec.a", "{a: 1, b: 2}", ""},
		{"keeps: spec.a", "{a: 2}", "spec.a of W/w to stay 1; found 2"},
		{"keeps: spec.b", "{a: 1, b: 2}", "spec.b of W/w to stay nothing; found 2"},
		{"keeps: 'spec.l[0].v'", "{l: [{name: new}, {name: x, v: 1}]}", ""},
		{"keeps: 'spec.l[0].v'", "{l: [{name: new, v: 1}, {name: x}]}", "to stay 1"},
	} {
		c, err := loadOne(t, "W", "name: w, annotations: {hookproof/"+test.annotation+"}")
		var returned map[string]any
		if err != nil || yaml.Unmarshal([]byte("spec: "+test.returned), &returned) != nil {
			t.Fatal(err)
		}
		err = c.Judge(Outcome{Verdict: Accepted, Object: returned})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s, with %s: got %v", test.annotation, test.returned, err)
		}
	}
}

func TestCauses(t *testing.T) {
	denial := func(message string) Outcome { return Outcome{Verdict: Denied, Message: message} }
	first := denial(`spec.l[0].v: Invalid value: "a": too short`)
	if first.Cause() != denial(`spec.l[1].v: Invalid value: -1: too short`).Cause() || first.Cause() == denial(`spec.l[0].v: Invalid value: "a": taken`).Cause() {
		t.Errorf("got %q", first.Cause())
	}
	for _, value := range []string{`[{"a":[1,2],"b":"x: ]"},{"c":{"d":true}}]`, `[]v1.Part{v1.Part{Name:"a", Size:(*int32)(0xc0)}}`, `null`} {
		if got := denial(`spec.l[0].v: Invalid value: ` + value + `: too short`).Cause(); got != first.Cause() {
			t.Errorf("%s: got %q", value, got)
		}
	}
	if first.Undecodable() || !denial("there is no content to decode").Undecodable() {
		t.Error("a decoding error is not told from a rule")
	}
	hangUp := Outcome{Verdict: CallFailed, Message: `failed to call webhook: Post "https://w.svc:443/validate?timeout=10s": EOF`}
	if !hangUp.HungUp() || hangUp.TimedOut() || !hangUp.Definite() {
		t.Errorf("the timeout in the address was taken for the cause: %s", hangUp.Advice())
	}
}

func TestWhichFailuresWaitingCannotMend(t *testing.T) {
	const conversion, call = "conversion webhook for example.com/v1, Kind=Widget failed: ", `Internal error occurred: failed calling webhook "w": `
	for message, isDefinite := range map[string]bool{
		conversion + "invalid schedule: not a standard 5-field schedule":            true,
		conversion + `Post "https://w.svc:443/convert": tls: internal error`:        false,
		conversion + `service "w" not found`:                                        false,
		conversion + `Post "https://w.svc:443/convert": connection refused`:         false,
		call + `Post "https://w.svc:443/": remote error: tls: certificate required`: true,
		call + "something else": false,
	} {
		if got := Classify(message).Definite(); got != isDefinite {
			t.Errorf("%s: got %t", message, got)
		}
	}
}
