package explore_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func survey(t testing.TB, o *checktest.Operator, settings scenario.Generate) *explore.Survey {
	t.Helper()
	o.Known.Cases = nil
	o.Explorer().Settings = settings
	result, err := o.Explorer().Explore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// endless has a schema of six fields at each level, without end.
func endless(t testing.TB) *checktest.Operator {
	o := checktest.New(t)
	spec := &generate.Schema{Type: "object", Properties: map[string]*generate.Schema{"n": {Type: "integer"}}}
	for _, name := range strings.Fields("a b c d e") {
		spec.Properties[name] = spec
	}
	o.Kinds[0].Schema.Properties["spec"] = spec
	return o
}

func sent(survey *explore.Survey) (edits []string) {
	for _, trial := range survey.Specimens[0].Variations {
		edits = append(edits, trial.Edit.String())
	}
	return edits
}

func TestTheSeedDecidesAndTheBudgetHolds(t *testing.T) {
	run := func(seed int64) []string {
		return sent(survey(t, endless(t), scenario.Generate{Requests: 150, Seed: seed}))
	}
	first := run(1)
	if len(first) != 150 || !slices.Equal(first, run(1)) || slices.Equal(first, run(2)) {
		t.Errorf("%d were sent, or the seed does not decide: %q", len(first), first)
	}
	for _, outer := range strings.Fields("a b c d e") {
		for _, inner := range strings.Fields("a b c d e") {
			if edit := fmt.Sprintf("spec.%s.%s: {}", outer, inner); !slices.Contains(first, edit) {
				t.Errorf("%s is near the top, and was not reached", edit)
			}
		}
	}
}

func TestAValidObjectIsFoundOneComplaintAtATime(t *testing.T) {
	o := checktest.New(t)
	o.Validate = func(r checktest.Review) cases.Outcome {
		count, _ := generate.Path{"spec", "parts", 0, "count"}.Get(r.Object)
		switch {
		case r.Spec()["colour"] != "teal":
			return cases.Outcome{Verdict: cases.Denied, Message: `spec.colour: supported values: "teal"`}
		case r.Spec()["parts"] == nil:
			return cases.Outcome{Verdict: cases.Panicked, Message: "panic: index out of range"}
		case count != int64(4):
			return cases.Outcome{Verdict: cases.Denied, Message: "the count of a part must be more than 3"}
		}
		return cases.Outcome{}
	}
	specimen := survey(t, o, scenario.Generate{}).Specimens[0]
	if got := generate.Brief(specimen.Best().Case.Object.Object["spec"]); len(specimen.Valid) != 1 || got != `{"colour":"teal","parts":[{"count":4,"name":"sample"}]}` {
		t.Errorf("got %s: %s", got, specimen.Best().Outcome)
	}
}

func TestAWebhookThatIsStillStartingIsAwaitedWhicheverObjectFirstReachesIt(t *testing.T) {
	o := checktest.New(t)
	o.Pods = nil
	o.Verdict = func(request cases.Request) cases.Outcome {
		if _, hasSize := (generate.Path{"spec", "size"}).Get(request.Case.Object.Object); !hasSize {
			return cases.Outcome{Verdict: cases.Refused, Message: "spec.size: Required value"}
		}
		return cases.Outcome{}
	}
	if specimen := survey(t, o, scenario.Generate{}).Specimens[0]; len(specimen.Valid) != 1 {
		t.Errorf("got %s", specimen.Best().Outcome)
	}
}

func TestDenialsAreWrittenAsCasesThatNoticeAMissingRule(t *testing.T) {
	o := checktest.New(t)
	o.Validate = func(r checktest.Review) cases.Outcome {
		if parts, _ := r.Spec()["parts"].([]any); len(parts) > 1 {
			return cases.Outcome{Verdict: cases.Denied, Message: `Widget "generated" in cases: one is enough`}
		}
		return checktest.DenyLarge(r)
	}
	text, err := cases.Format(survey(t, o, scenario.Generate{}).Cases()...)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := cases.Load([]string{testfiles.Write(t, map[string]string{"denials.yaml": string(text)})})
	if err != nil || len(loaded) != 3 || !strings.Contains(string(text), "hookproof/fields: spec.size") || !strings.Contains(string(text), ": one is enough") {
		t.Fatalf("%v\n%s", err, text)
	}
	wrong := func() (count int) {
		answers, _ := o.Admit(t.Context(), cases.DryRuns(loaded...)...)
		for i, c := range loaded {
			if c.Judge(answers[i].Outcome) != nil {
				count++
			}
		}
		return count
	}
	before := wrong()
	o.Validate = checktest.DenyLarge
	if after := wrong(); before != 0 || after != 1 {
		t.Errorf("%d went wrong with both rules, and %d with one", before, after)
	}
}

func TestTargets(t *testing.T) {
	var served []*explore.Kind
	for _, name := range strings.Fields("v1/configmaps v1/nodes v1/pods v1/secrets apps/v1/deployments example.com/v1/widgets example.com/v2/widgets example.com/v1/gadgets") {
		at := strings.LastIndex(name, "/")
		api, _ := schema.ParseGroupVersion(name[:at])
		resource := name[at+1:]
		served = append(served, &explore.Kind{GroupVersionKind: api.WithKind(resource), Resource: api.WithResource(resource), Namespaced: resource != "nodes", Custom: api.Group == "example.com", Sampled: resource == "gadgets"})
	}
	optIn := &metav1.LabelSelector{MatchLabels: map[string]string{"checked": "yes"}}
	for want, edit := range map[string]func(*webhooks.Entry){
		"widgets/v1 usual, widgets/v2 usual":                     func(*webhooks.Entry) {},
		"widgets/v1 usual, widgets/v2 usual unseen":              func(e *webhooks.Entry) { e.MatchPolicy = new(admissionv1.Exact) },
		"widgets/v1 usual [checked], widgets/v2 usual [checked]": func(e *webhooks.Entry) { e.ObjectSelector = optIn },
		"widgets/v1 spare, widgets/v2 spare":                     func(e *webhooks.Entry) { e.NamespaceSelector = optIn },
		"widgets/v1 usual, widgets/v2 usual, gadgets/v1 usual":   func(e *webhooks.Entry) { e.Rules[0].Resources = []string{"*"} },
		"gadgets/v1 usual, configmaps/v1 usual, pods/v1 usual, deployments/v1 usual": func(e *webhooks.Entry) {
			e.Rules[0].APIGroups, e.Rules[0].Resources = []string{"*"}, []string{"*"}
		},
		"": func(e *webhooks.Entry) { e.Rules[0].Resources = []string{"widgets/exec"} },
	} {
		entry := checktest.New(t).Entries[0]
		entry.Holder.Resource = objects.Validating
		edit(&entry)
		var got []string
		for _, target := range explore.Targets(webhooks.Entries{entry}, served, webhooks.Namespace{Name: "usual"}, func(webhooks.Entry) (webhooks.Namespace, bool) {
			return webhooks.Namespace{Name: "spare", Labels: optIn.MatchLabels}, true
		}) {
			text := fmt.Sprintf("%s/%s %s", target.Kind.Kind, target.Kind.Version, target.Namespace.Name)
			if len(target.Labels) > 0 {
				text += fmt.Sprint(" ", slices.Collect(maps.Keys(target.Labels)))
			}
			if len(target.Entries) == 0 {
				text += " unseen"
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func BenchmarkVariations(b *testing.B) {
	for _, requests := range []int{1200, 12000} {
		b.Run(fmt.Sprint(requests), func(b *testing.B) {
			for b.Loop() {
				survey(b, endless(b), scenario.Generate{Requests: requests})
			}
		})
	}
}
