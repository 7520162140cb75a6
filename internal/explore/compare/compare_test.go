package compare_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

// release is an operator for widgets, with an API server.
type release struct {
	// mutate changes a spec in place. deny returns a message or nothing; old is nil in a creation, and spec in a deletion.
	mutate  func(spec map[string]any)
	deny    func(spec, old map[string]any) string
	verdict cases.Verdict
	// failsOpen makes each rejection a failed call that failurePolicy Ignore hides. While isDown holds, every call fails.
	failsOpen bool
	isDown    *atomic.Bool
	// delay is how long each batch of requests takes.
	delay time.Duration
	// extraField is one that only this release's schema has.
	extraField string
	own        compare.Own
}

func specOf(object map[string]any) map[string]any {
	spec, _ := object["spec"].(map[string]any)
	return spec
}

func (r release) Admit(_ context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	time.Sleep(r.delay)
	return lists.Map(requests, func(request cases.Request) cases.Answer { return cases.Answer{Outcome: r.answer(request.Case)} }), nil
}

func (r release) answer(c *cases.Case) cases.Outcome {
	if r.isDown != nil && r.isDown.Load() {
		return cases.Outcome{Verdict: cases.CallFailed, Webhook: "widgets", Message: "connection refused"}
	}
	object := c.Object.DeepCopy().Object
	if specOf(object) == nil {
		object["spec"] = map[string]any{}
	}
	spec := specOf(object)
	if _, isThere := spec["extra"]; isThere && r.extraField == "" {
		return cases.Outcome{Verdict: cases.Refused, Message: `strict decoding error: unknown field "spec.extra"`}
	}
	if r.mutate != nil {
		r.mutate(spec)
	}
	var old map[string]any
	if c.Base != nil {
		old = specOf(c.Base.StoredAs)
	}
	if c.Deletes {
		spec = nil
	}
	if r.failsOpen && r.deny(spec, old) != "" {
		return cases.Outcome{Verdict: cases.CallFailed, Webhook: "widgets", Message: "stream error", Hidden: true}
	}
	if r.deny != nil && r.deny(spec, old) != "" {
		return cases.Outcome{Verdict: cmp.Or(r.verdict, cases.Denied), Webhook: "widgets", Message: r.deny(spec, old)}
	}
	return cases.Outcome{Verdict: cases.Accepted, Object: object}
}

func (r release) install(t *testing.T) *compare.Release {
	kind := checktest.Kind("v1")
	if r.extraField != "" {
		kind.Schema.Properties["spec"].Properties[r.extraField] = &generate.Schema{Type: "string"}
	}
	explorer := &explore.Explorer{
		Cluster: r, Cases: []*cases.Case{checktest.Case("sample", cases.Accepted)},
		Targets: func(context.Context) ([]explore.Target, error) {
			return []explore.Target{{Kind: kind, Namespace: webhooks.Namespace{Name: "cases"}, Usual: true}}, nil
		},
	}
	installed, err := compare.NewRelease(t.Context(), explorer, r.own)
	must(t, err)
	return installed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func diff(t *testing.T, was, now release, stated ...*cases.Case) *compare.Suspects {
	ctx, earlier, present := t.Context(), was.install(t), now.install(t)
	var probes, further compare.Probes
	must(t, probes.Explore(ctx, earlier))
	must(t, further.Explore(ctx, present))
	probes.Merge(&further)
	probes.AddCases(stated, nil)
	record, err := compare.NewRecord(ctx, earlier, &probes)
	must(t, err)
	suspects, err := record.Compare(ctx, present)
	must(t, err)
	must(t, suspects.Shrink(ctx, earlier, present))
	must(t, suspects.ConfirmEarlier(ctx, earlier))
	must(t, suspects.ConfirmPresent(ctx, present))
	return suspects
}

func sizeUpTo(limit int64, words string) func(spec, old map[string]any) string {
	return func(spec, _ map[string]any) string {
		if size, _ := spec["size"].(int64); size > limit {
			return words
		}
		return ""
	}
}

func colours(colour string) func(map[string]any) {
	return func(spec map[string]any) {
		if spec["colour"] == nil {
			spec["colour"] = colour
		}
	}
}

func keepsColour(spec, old map[string]any) string {
	if old != nil && spec != nil && spec["colour"] != old["colour"] {
		return "spec.colour: Forbidden: it cannot be changed"
	}
	return ""
}

func counting() func(map[string]any) {
	calls := 0
	return func(spec map[string]any) {
		calls++
		spec["colour"] = fmt.Sprint("call ", calls)
	}
}

func addsPart(name string) func(map[string]any) {
	return func(spec map[string]any) {
		parts, _ := spec["parts"].([]any)
		spec["parts"] = append([]any{map[string]any{"name": name}}, parts...)
	}
}

var ownController = compare.NewOwn(nil, []string{"example.com/controller"})

var examples = map[string]struct {
	was, now release
	// want has the beginning of each difference's summary.
	want []string
}{
	"the same release": {was: release{deny: sizeUpTo(10, "too large"), mutate: colours("red")}, now: release{deny: sizeUpTo(10, "too large"), mutate: colours("red")}},
	"other words":      {was: release{deny: sizeUpTo(10, "too large")}, now: release{deny: sizeUpTo(10, "spec.size: at most ten")}},
	"a rule moves to the schema": {
		was: release{deny: sizeUpTo(10, "too large")}, now: release{deny: sizeUpTo(10, "spec.size: too large"), verdict: cases.Refused},
	},
	"a value that varies":  {was: release{mutate: counting()}, now: release{mutate: counting()}},
	"a field that is new":  {now: release{extraField: "extra", mutate: func(spec map[string]any) { spec["extra"] = "on" }}},
	"a field that is gone": {was: release{extraField: "extra"}},
	"its own version and image": {
		was: release{mutate: colours("r.example/sidecar:a1 by v1.2.0"), own: compare.NewOwn([]string{"1.2.0"}, []string{"other.example/sidecar"})},
		now: release{mutate: colours("r.example/sidecar:b2 by v1.3.0-dev"), own: compare.NewOwn(nil, []string{"sidecar"})},
	},
	"another's version": {
		was: release{mutate: colours("proxy:1.5.0"), own: compare.NewOwn([]string{"1.2.0"}, nil)}, now: release{mutate: colours("proxy:1.6.0"), own: compare.NewOwn([]string{"1.3.0"}, nil)},
		want: []string{"mutated differently"},
	},
	"another's image whose name ends like its own": {
		was: release{mutate: colours("ingress-controller:1.9"), own: ownController}, now: release{mutate: colours("ingress-controller:1.10"), own: ownController},
		want: []string{"mutated differently"},
	},
	"a port of a host that is named like its image": {
		was: release{mutate: colours("http://controller:8080"), own: ownController}, now: release{mutate: colours("http://controller:9090"), own: ownController},
		want: []string{"mutated differently"},
	},
	"a lower limit": {
		was: release{deny: sizeUpTo(10, "too large")}, now: release{deny: sizeUpTo(8, "too large")},
		want: []string{"newly denied: the Widget {spec: {size: 9}}"},
	},
	"a higher limit": {
		was: release{deny: sizeUpTo(700, "too large")}, now: release{deny: sizeUpTo(701, "too large")},
		want: []string{"newly accepted: the Widget {spec: {size: 701}}"},
	},
	"a shorter text": {
		now: release{deny: func(spec, old map[string]any) string {
			if colour, _ := spec["colour"].(string); len(colour) > 12 && old == nil {
				return "the colour " + colour + " is too long"
			}
			return ""
		}},
		want: []string{"newly denied: the Widget {spec: {colour: sampleaaaaaaa}}"},
	},
	"a value that is a word of the message": {
		now: release{deny: func(spec, old map[string]any) string {
			if spec["colour"] != nil && old == nil {
				return "a sample has no colour"
			}
			return ""
		}},
		want: []string{"newly denied: the Widget {spec: {colour:"},
	},
	"another default": {
		was: release{mutate: colours("red")}, now: release{mutate: colours("blue")},
		want: []string{"mutated differently: the Widget {} gets spec.colour: blue, and got red"},
	},
	"a default that is gone": {was: release{mutate: colours("red")}, want: []string{"mutated differently: the Widget {} gets spec.colour: nothing, and got red"}},
	"another item":           {now: release{mutate: addsPart("spare")}, want: []string{"mutated differently: the Widget {} gets spec.parts[0]: {name: spare}"}},
	"an item that is gone":   {was: release{mutate: addsPart("spare")}, want: []string{"mutated differently: the Widget {} gets spec.parts[0]: nothing"}},
	"a new rule on updates":  {now: release{deny: keepsColour}, want: []string{"newly denied: the update of"}},
	"a rule on updates goes": {was: release{deny: keepsColour}, want: []string{"newly accepted: the update of"}},
	"an old object cannot get the new default": {
		now:  release{mutate: colours("red"), deny: keepsColour},
		want: []string{"newly denied: the update of", "mutated differently"},
	},
	"deletion is forbidden": {
		now: release{deny: func(spec, old map[string]any) string {
			if spec == nil && old["colour"] != nil {
				return "it is in use"
			}
			return ""
		}},
		want: []string{"stuck: the deletion of"},
	},
}

func TestEachDifferenceIsToldOnce(t *testing.T) {
	for name, example := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suspects := diff(t, example.was, example.now)
			told := lists.Map(suspects.Differences(), func(d compare.Difference) string { return d.Describe().Summary() })
			if reason := suspects.WhyIncomplete(); reason != "" || len(told) != len(example.want) {
				t.Fatalf("got %q, and %q", told, reason)
			}
			for i, want := range example.want {
				if !strings.HasPrefix(told[i], want) {
					t.Errorf("got %s", told[i])
				}
			}
		})
	}
}

func TestTheWrittenCasesHoldAndExplainTheDifferences(t *testing.T) {
	for name, example := range examples {
		if len(example.want) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{}
			for i, difference := range diff(t, example.was, example.now).Differences() {
				text, err := cases.Format(difference.Case)
				must(t, err)
				files[fmt.Sprint(i, ".yaml")] = string(text)
			}
			loaded, err := cases.Load([]string{testfiles.Write(t, files)})
			must(t, err)
			stated, _ := cases.SplitSamples(loaded)
			differences := diff(t, example.was, example.now, stated...).Differences()
			if len(differences) != len(example.want) {
				t.Errorf("%d differences", len(differences))
			}
			for _, difference := range differences {
				if difference.MeantBy == nil {
					t.Errorf("%s\nis not explained by\n%s", difference.Describe().Summary(), files)
				}
			}
		})
	}
}

func TestANewDenialSaysWhetherStoredObjectsAreStuck(t *testing.T) {
	onlyCreations := func(spec, old map[string]any) string {
		if old != nil {
			return ""
		}
		return sizeUpTo(8, "too large")(spec, old)
	}
	for want, now := range map[string]release{"a stored one can no longer be labelled": {deny: sizeUpTo(8, "too large")}, "": {deny: onlyCreations}} {
		if differences := diff(t, release{}, now).Differences(); len(differences) != 1 || differences[0].Describe().Stuck != want {
			t.Errorf("got %+v, want %q", differences, want)
		}
	}
}

func TestACaseThatSaysNothingOfADefaultDoesNotExplainIt(t *testing.T) {
	plain := checktest.Case("plain", cases.Accepted)
	plain.Defaults = map[string]any{"spec": map[string]any{"size": int64(1)}}
	differences := diff(t, release{mutate: colours("red")}, release{mutate: colours("blue")}, plain).Differences()
	if len(differences) != 1 || differences[0].MeantBy != nil {
		t.Errorf("got %+v", differences)
	}
}

func TestWhatOneSchemaLacksIsListed(t *testing.T) {
	coverage := diff(t, release{}, release{extraField: "extra"}).Coverage
	if fmt.Sprint(coverage.OnlyPresent, coverage.OnlyEarlier) != "[Widget example.com/v1: spec.extra] []" {
		t.Errorf("got %+v", coverage)
	}
}

func TestTwoReleasesThatDenyEverythingAreNotTheSame(t *testing.T) {
	broken := release{deny: func(_, _ map[string]any) string { return "no" }}
	if suspects := diff(t, broken, broken); suspects.WhyIncomplete() == "" || len(suspects.Coverage.NotCompared) != 1 {
		t.Errorf("got %+v", suspects.Coverage)
	}
}

func TestAFailureThatIsHiddenLetsTheObjectIn(t *testing.T) {
	failing := release{deny: sizeUpTo(10, "too large"), failsOpen: true}
	differences := diff(t, release{deny: sizeUpTo(10, "too large")}, failing).Differences()
	if len(differences) != 1 || differences[0].Change != report.NewlyAccepted {
		t.Errorf("where it was denied: %+v", differences)
	}
	if suspects := diff(t, release{}, failing); len(suspects.Differences()) > 0 || !strings.Contains(suspects.WhyIncomplete(), "Ignore") {
		t.Errorf("where it was accepted: %+v, and %q", suspects.Differences(), suspects.WhyIncomplete())
	}
}

func TestAHandlerThatGoesDownBeforeItConfirmsLeavesTheComparisonIncomplete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		was := release{deny: sizeUpTo(10, "too large"), isDown: new(atomic.Bool)}
		ctx, earlier, present := t.Context(), was.install(t), release{deny: sizeUpTo(8, "too large")}.install(t)
		var probes compare.Probes
		must(t, probes.Explore(ctx, earlier))
		record, err := compare.NewRecord(ctx, earlier, &probes)
		must(t, err)
		suspects, err := record.Compare(ctx, present)
		must(t, err)
		was.isDown.Store(true)
		must(t, suspects.ConfirmEarlier(ctx, earlier))
		must(t, suspects.ConfirmPresent(ctx, present))
		if !strings.Contains(suspects.WhyIncomplete(), "went down") {
			t.Errorf("got %q", suspects.WhyIncomplete())
		}
	})
}

func TestAComparisonKnowsWhenEitherReleaseWasTooSlow(t *testing.T) {
	quick, slow := release{}, release{delay: time.Minute}
	for name, example := range map[string]struct {
		was, now    release
		isOutOfTime bool
	}{
		"neither":     {quick, quick, false},
		"the earlier": {slow, quick, true},
		"the present": {quick, slow, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := diff(t, example.was, example.now).Coverage.IsOutOfTime; got != example.isOutOfTime {
				t.Errorf("%s: got %t", name, got)
			}
		})
	}
}
