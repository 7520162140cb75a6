package generate

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

const spoken = `{type: object, properties: {
  count: {type: integer}, mode: {type: string}, server: {type: string}, zones: {type: array, items: {type: string}}}}`

func TestADenialGivesValuesForItsField(t *testing.T) {
	root, object := withSpec(t, spoken), parse(t, "{spec: {count: 1, mode: a, server: a, zones: [a]}}")
	for _, c := range []struct{ field, denial, want string }{
		{"count", "spec.count: Invalid value: 100000: must be at most 12", "11 12 13"},
		{"mode", `Unsupported value: "odd": supported values: "fast", "slow"`, `"fast" "slow"`},
		{"mode", "must be Fast, Slow or Off", `"Fast" "Slow" "Off"`},
		{"mode", "may have 3 characters", `"aaa" "aaaa"`},
		{"mode", `must be "https://real.example", "real.example" or "localhost"`, ""},
		{"server", `must be "database"`, ""},
		{"zones", "may have at most 2 items", `["a","aa"] ["a","aaa"] ["a","ab"] ["a","ab","abb"] "aa" "aaa"`},
	} {
		words := &Words{}
		words.Hear(Path{"spec", c.field}, c.denial)
		var got []string
		for _, edit := range Variations(root, object, Path{"spec", c.field}, words) {
			if edit.Change == Quotes || Brief(edit.Value) == `["a","ab"]` && c.field == "zones" {
				got = append(got, Brief(edit.Value))
			}
		}
		want := strings.Fields(c.want)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %s", c.denial, got)
		}
	}
}

func TestNoRepairTakesAHostFromAComplaint(t *testing.T) {
	const complaint = `spec.server and spec.mode must be "https://real.example/a", "real.example", "198.51.100.7" or "real.example:443"`
	for _, edit := range Repairs(withSpec(t, spoken), parse(t, "{spec: {}}"), complaint, nil) {
		if text := edit.String(); strings.Contains(text, "real.example") || strings.Contains(text, "198.51") {
			t.Error(text)
		}
	}
}

func TestACloneLeavesItsOriginalAlone(t *testing.T) {
	words := &Words{}
	words.AddConstant("mode", "fast")
	words.Clone().AddConstant("mode", "slow")
	if got := words.Constants("mode"); !slices.Equal(got, []string{"fast"}) {
		t.Errorf("got %q", got)
	}
}

func TestMutateFollowsItsSeedAndUsesTheWords(t *testing.T) {
	words := &Words{Keys: []Key{{Name: "op.example/inject", In: Annotations}}}
	words.AddConstant("other", "fast")
	root := withSpec(t, spoken)
	walk := func(seed uint64) (edits []string) {
		random, object := rand.New(rand.NewPCG(seed, 0)), parse(t, "{kind: W, metadata: {name: a}}")
		for range 2000 {
			before := runtime.DeepCopyJSON(object)
			edit := Mutate(random, root, object, Path{"spec", "size"}, words)
			varied := edit.Apply(object)
			if name, _ := namePath.Get(varied); !reflect.DeepEqual(object, before) || name != "a" || varied["kind"] != "W" {
				t.Fatalf("%s changed its parent, or the object's identity", edit)
			}
			object, edits = varied, append(edits, edit.String())
		}
		return edits
	}
	edits := walk(1)
	if !slices.Equal(edits, walk(1)) || slices.Equal(edits, walk(2)) {
		t.Error("the seed does not decide")
	}
	for _, want := range []string{`metadata.annotations[op.example/inject]: "true"`, `spec.mode: "fast"`} {
		if !slices.Contains(edits, want) {
			t.Errorf("%s was never made", want)
		}
	}
}
