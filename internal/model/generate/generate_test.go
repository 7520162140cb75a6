package generate

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// withSpec makes the schema of a kind whose spec has these properties.
func withSpec(t *testing.T, spec string) *Schema {
	t.Helper()
	root, err := FromCRD(parse(t, "properties: {status: {type: object}, spec: "+spec+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

var widget = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

func TestSmallest(t *testing.T) {
	for field, want := range map[string]string{
		"{type: string}": `"sample"`,
		"{type: string, enum: ['', a, b], default: ''}":                                          `"a"`,
		"{type: string, format: date-time}":                                                      `"2030-01-02T03:04:05Z"`,
		"{type: string, maxLength: 1}":                                                           `"1"`,
		"{type: string, pattern: '^[A-Z]{2}-[0-9]+$'}":                                           `"AA-1"`,
		"{type: string, pattern: '^x+$', minLength: 5}":                                          `"xxxxx"`,
		"{type: integer, minimum: 3, exclusiveMinimum: true}":                                    `4`,
		"{type: integer, maximum: -2}":                                                           `-2`,
		"{type: number, minimum: 0.2, maximum: 0.4}":                                             `0.30000000000000004`,
		"{x-kubernetes-int-or-string: true}":                                                     `1`,
		"{x-kubernetes-preserve-unknown-fields: true}":                                           `{}`,
		"{type: object, additionalProperties: true}":                                             `{}`,
		"{type: object, additionalProperties: {type: boolean}}":                                  `{"sample":true}`,
		"{type: array, minItems: 2, items: {type: integer}}":                                     `[1,2]`,
		"{type: object, minProperties: 1, properties: {a: {type: boolean}, b: {type: boolean}}}": `{"a":true}`,
		"{type: object, oneOf: [{required: [b]}, {required: [a]}], properties: {a: {type: boolean}, b: {type: boolean}}}":                              `{"b":true}`,
		"{type: object, required: [a], properties: {a: {type: integer, default: 5}}}":                                                                  `{}`,
		"{type: object, properties: {image: {type: string}, terminationMessagePath: {type: string}, name: {type: string}}}":                            `{"image":"hookproof.invalid/sample:1","name":"sample"}`,
		"{type: array, minItems: 2, x-kubernetes-list-map-keys: [port], items: {type: object, required: [port], properties: {port: {type: integer}}}}": `[{"port":1},{"port":2}]`,
	} {
		object := Smallest(widget, withSpec(t, "{type: object, required: [f], properties: {f: "+field+"}}"))
		if got, _ := (Path{"spec", "f"}).Get(object); Brief(got) != want {
			t.Errorf("%s: got %s, want %s", field, Brief(got), want)
		}
	}
}

func TestATextMatchesItsPattern(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		pattern := "^"
		for range 1 + random.IntN(4) {
			pattern += pick("[x-z]", `\d`, "[^a-z]", "(ab|c)", `\.`, "(|q)", ".", "(?i:k)") + pick("", "+", "*", "?", "{2,3}", "{4}")
		}
		pattern += "!$"
		if text := (&Schema{Pattern: pattern}).texts("")[0]; !regexp.MustCompile(pattern).MatchString(text) {
			t.Fatalf("%q does not match %s", text, pattern)
		}
	}
}

const recursive = `{"components": {"schemas": {
	"io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": {"type": "object", "properties": {"uid": {"type": "string"}}},
	"Node": {"type": "object", "required": ["next"], "properties": {"next": {"allOf": [{"$ref": "#/components/schemas/Node"}]}}},
	"Widget": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
		"properties": {"spec": {"$ref": "#/components/schemas/Node"}}}}}}`

func TestASchemaThatContainsItselfEnds(t *testing.T) {
	kinds, err := FromOpenAPI([]byte(recursive), widget.GroupVersion())
	if err != nil {
		t.Fatal(err)
	}
	root := kinds["Widget"]
	if got := fmt.Sprint(root.Fields()); got != "[metadata metadata.annotations metadata.labels spec spec.next]" {
		t.Errorf("fields: %s", got)
	}
	if edits := Variations(root, Smallest(widget, root), nil, nil); len(edits) == 0 || len(edits) > 2*maxNesting {
		t.Errorf("%d edits", len(edits))
	}
}

const parts = `{type: object, required: [size], properties: {
  size: {type: integer, minimum: 0, maximum: 9}, shape: {type: string, enum: [round, flat]}, free: {x-kubernetes-preserve-unknown-fields: true},
  pod: {type: object, properties: {containers: {type: array, items: {type: string}}}},
  paint: {type: object, properties: {colour: {type: string}, glossy: {type: boolean}}},
  parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string, minLength: 1}}}}}}`

func texts(edits []Edit) (all []string) {
	for _, edit := range edits {
		all = append(all, edit.String())
	}
	return all
}

func TestVariations(t *testing.T) {
	object := parse(t, "{apiVersion: v1, kind: W, metadata: {name: a, uid: b}, status: {x: 1}, spec: {size: 1, shape: round, free: {deep: true}, parts: [{name: a}]}}")
	original := runtime.DeepCopyJSON(object)
	edits := Variations(withSpec(t, parts), object, nil, nil)
	want := []string{
		`metadata.annotations: {"sample":"sample"}`, `metadata.labels: {"sample":"sample"}`,
		`spec.paint: {}`, `spec.pod: {}`, `no spec`,
		`no spec.free`, `spec.free: {}`, `no spec.free.deep`, `spec.free.deep: false`,
		`no spec.parts`, `spec.parts: []`, `spec.parts: [{"name":"a"},{"name":"ab"}]`, `spec.parts[0].name: "-Not valid!"`,
		`no spec.shape`, `spec.shape: "flat"`, `spec.size: 0`, `spec.size: 9`, `metadata.generateName: "a-"`,
	}
	if got := texts(edits); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	for _, edit := range edits {
		if varied := edit.Apply(object); reflect.DeepEqual(varied, original) || !reflect.DeepEqual(object, original) {
			t.Fatalf("%s changes nothing, or its parent", edit)
		}
	}
}

func TestKubernetesTypesAreKnownByAllTheirFields(t *testing.T) {
	root := withSpec(t, `{type: object, properties: {
  containers: {type: array, items: {type: object, properties: {name: {}, image: {}, configMapRef: {}}}},
  env: {type: array, items: {type: object, properties: {name: {}, value: {}, valueFrom: {type: object, properties: {fieldRef: {}}}}}},
  probe: {type: object, properties: {exec: {}, httpGet: {}, tcpSocket: {}, periodSeconds: {}, timeoutSeconds: {}, failureThreshold: {}, successThreshold: {}, enabled: {}}}}}`)
	var embedded, deep []string
	for _, field := range root.Fields() {
		if !root.IsOwn(field) {
			embedded = append(embedded, field.name())
		}
		if root.IsDeeplyEmbedded(field) {
			deep = append(deep, field.name())
		}
	}
	const want = "metadata annotations labels name value valueFrom fieldRef exec failureThreshold httpGet periodSeconds successThreshold tcpSocket timeoutSeconds"
	if got := strings.Join(embedded, " "); got != want || !slices.Equal(deep, []string{"fieldRef"}) {
		t.Errorf("embedded are %s, and deeply so %s", got, deep)
	}
	own, _ := root.placeOf(Path{"spec", "probe", "enabled"})
	borrowed, _ := root.placeOf(Path{"spec", "probe", "exec"})
	if own != 3 || borrowed != 5 {
		t.Errorf("own %d, borrowed %d", own, borrowed)
	}
}

func TestRepairsGoByTheComplaint(t *testing.T) {
	object := parse(t, "{metadata: {name: a}, spec: {size: 1}}")
	for complaint, want := range map[string]string{
		"widget.spec.paint.colour: Required value":                 `spec.paint: {"colour":"sample"}`,
		"Spec.Paint.Colour is needed":                              `spec.paint: {"colour":"sample"}`,
		"paint.colour: must be one of 'mauve', 'teal'":             `spec.paint: {"colour":"teal"}`,
		"spec.size: must be at least 7":                            `spec.size: 7`,
		"spec: Required value: set paint":                          `spec.paint: {"colour":"sample"}`,
		"a shape must be given":                                    `spec.shape: "flat"`,
		"spec.parts.name is needed":                                `spec.parts: [{"name":"sample"}]`,
		`the name must be "only"`:                                  `metadata.name: "only"`,
		"panic: runtime error: invalid memory address":             `spec.paint: {}`,
		"doc is missing path: \"/metadata/labels/x\": no such key": `metadata.labels: {"sample":"sample"}`,
	} {
		if got := texts(Repairs(withSpec(t, parts), object, complaint, nil)); !slices.Contains(got[:min(len(got), 8)], want) {
			t.Errorf("%s: no %s among the first of %q", complaint, want, got)
		}
	}
}

func TestShrink(t *testing.T) {
	object := parse(t, "{kind: W, metadata: {name: a, labels: {b: c}}, spec: {size: 1, shape: flat, paint: {colour: red, glossy: true}, parts: [{name: a}, {name: b}, {name: c}]}}")
	shows := func(object map[string]any) (bool, error) {
		text := fmt.Sprint(object)
		return strings.Contains(text, "glossy") && strings.Contains(text, "name:b"), nil
	}
	for tries, want := range map[int]string{
		100: "{kind: W, metadata: {name: a}, spec: {size: 1, paint: {glossy: true}, parts: [{name: b}]}}",
		1:   "{kind: W, metadata: {name: a, labels: {b: c}}, spec: {size: 1, shape: flat, paint: {colour: red, glossy: true}, parts: [{name: a}, {name: b}, {name: c}]}}",
	} {
		if got, _ := Shrink(withSpec(t, parts), object, Path{"spec", "paint"}, tries, shows); !reflect.DeepEqual(got, parse(t, want)) {
			t.Errorf("in %d tries: %v", tries, got)
		}
	}
}

func TestLosses(t *testing.T) {
	for _, test := range []struct{ before, after, lost, altered string }{
		{"{a: 1, b: x}", "{a: 1}", "spec.b", "spec.b"},
		{"{a: 0, b: '', c: false, d: [], e: {f: {}}}", "{a: 5}", "", ""},
		{"{a: 1}", "{a: 2, b: 3}", "", "spec.a"},
		{"{a: true}", "{a: false}", "", "spec.a"},
		{"{a: 60s, b: 1024Mi, c: Red, d: '1', e: '2030-01-01T01:00:00+01:00'}", "{a: 1m0s, b: 1Gi, c: red, d: 1, e: '2030-01-01T00:00:00Z'}", "", ""},
		{"{l: [{name: a, x: 1}]}", "{l: [{name: new}, {name: a, x: 1}]}", "", ""},
		{"{l: [{name: a, x: 1}]}", "{l: [{name: new, x: 1}]}", "spec.l[0]", "spec.l[0]"},
		{"{l: [{name: sample}]}", "{l: [{name: own}]}", "spec.l[0]", "spec.l[0]"},
		{"{l: [{name: a, x: 1}]}", "{l: [{name: a}]}", "spec.l[0].x", "spec.l[0].x"},
		{"{l: [{k: a, v: b}]}", "{l: [{k: c, v: d}, {k: a, v: e}]}", "", "spec.l[0].v"},
		{"{l: [{k: a, v: b}]}", "{l: [{k: c, v: d}]}", "spec.l[0]", "spec.l[0]"},
		{"{l: [a, b]}", "{l: [b, a]}", "", ""},
		{"{l: [a, b]}", "{l: [a]}", "spec.l[1]", "spec.l[1]"},
		{"{l: [a]}", "{l: [x, z]}", "spec.l[0]", "spec.l[0]"},
		{"{l: [a]}", "{l: [x]}", "", "spec.l[0]"},
		{"{l: [a, a]}", "{l: [a]}", "", ""},
		{"{l: [--v=1]}", "{l: [--v=2, x]}", "", "spec.l[0]"},
		{"{a: '1.10'}", "{a: '1.1'}", "", "spec.a"},
		{"{a: '007'}", "{a: '7.0'}", "", "spec.a"},
		{"{a: '0.5', b: '2.0'}", "{a: 500m, b: '2'}", "", ""},
		{"{l: [a]}", "{l: []}", "spec.l[0]", "spec.l[0]"},
	} {
		before, after := parse(t, "{status: {a: 1}, metadata: {uid: a}, spec: "+test.before+"}"), parse(t, "spec: "+test.after)
		paths := func(differences []Difference) (text string) {
			for _, difference := range differences {
				text += difference.Path.String()
			}
			return text
		}
		if lost, altered := paths(Lost(before, after)), paths(Altered(before, after)); lost != test.lost || altered != test.altered {
			t.Errorf("%s to %s: lost %q, altered %q", test.before, test.after, lost, altered)
		}
	}
}

func TestPathsAreReadAsTheyAreWritten(t *testing.T) {
	for _, path := range []Path{{"spec", "parts", 0, "name"}, {"metadata", "labels", "example.com/tier"}} {
		if got, err := ParsePath(path.String()); err != nil || !slices.Equal(got, path) {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
	for _, text := range []string{"", ".spec", "spec..a", "spec[", "a b"} {
		if _, err := ParsePath(text); err == nil {
			t.Errorf("%q was taken for a path", text)
		}
	}
}

func TestBuiltInKindsHaveTheirOwnSmallestObjects(t *testing.T) {
	job := Smallest(schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, &Schema{})
	if image, _ := (Path{"spec", "template", "spec", "containers", 0, "image"}).Get(job); image != "hookproof.invalid/sample:1" || IsHarmless(schema.GroupKind{Kind: "Node"}) {
		t.Errorf("got %v", job)
	}
}

func TestAValueThatHasMovedIsNotLostInConversion(t *testing.T) {
	spec := func(fields map[string]any) map[string]any { return map[string]any{"spec": fields} }
	before := spec(map[string]any{"timeout": "1h", "name": "1h", "paused": true})
	for want, after := range map[string]map[string]any{
		"":             spec(map[string]any{"timeouts": map[string]any{"all": "1h0m0s"}, "name": "1h", "paused": true}),
		"spec.timeout": spec(map[string]any{"timeouts": map[string]any{"all": "2h"}, "name": "1h", "paused": true}),
		"spec.paused":  spec(map[string]any{"timeout": "1h", "name": "1h", "enabled": true}),
	} {
		got := ""
		for _, loss := range LostInConversion(before, after) {
			got += loss.Path.String()
		}
		if got != want {
			t.Errorf("%v: got %q", after, got)
		}
	}
}

func TestAListThatTheServerDropsCoversOnlyItsOwnItems(t *testing.T) {
	sent := parse(t, "spec: {volumes: [{name: a, image: x}], args: [b]}")
	alone := Lost(sent, parse(t, "spec: {args: [b]}"))
	left := Beyond(Lost(sent, parse(t, "spec: {volumes: [{name: own}]}")), alone)
	if len(left) != 1 || left[0].Path.String() != "spec.args" {
		t.Errorf("got %v", left)
	}
}

func TestASchedulesMacroIsTried(t *testing.T) {
	edits := Variations(&Schema{Type: "object"}, parse(t, "spec: {when: '*/5 * * * *'}"), nil, nil)
	if !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.Value == "@hourly" && edit.Change == Chooses }) {
		t.Errorf("got %v", edits)
	}
}
