package explore_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// withSpec is an operator whose widget has these fields in its spec.
func withSpec(t *testing.T, fields string) *checktest.Operator {
	t.Helper()
	var parsed map[string]any
	if err := yaml.Unmarshal([]byte("{type: object, properties: {spec: {type: object, properties: {"+fields+"}}}}"), &parsed); err != nil {
		t.Fatal(err)
	}
	root, err := generate.FromCRD(parsed)
	if err != nil {
		t.Fatal(err)
	}
	o := checktest.New(t)
	o.Kinds[0].Schema = root
	return o
}

func valueAt(object map[string]any, path string) any {
	parsed, _ := generate.ParsePath(path)
	value, _ := parsed.Get(object)
	return value
}

// denying makes a validator that names only the first rule that is broken.
func denying(rule func(at func(string) any) string) checktest.Handler {
	return func(r checktest.Review) cases.Outcome {
		if message := rule(func(path string) any { return valueAt(r.Object, path) }); message != "" {
			return cases.Outcome{Verdict: cases.Denied, Message: message}
		}
		return cases.Outcome{}
	}
}

func messages(survey *explore.Survey) (all []string) {
	for _, denial := range survey.Denials() {
		all = append(all, denial.Message)
	}
	slices.Sort(all)
	return all
}

func TestRulesBehindOtherRulesAreReached(t *testing.T) {
	o := withSpec(t, `replicas: {type: integer}, tier: {type: string},
  source: {type: object, properties: {disk: {type: string}, web: {type: object, properties: {retries: {type: integer}}}}},
  scaling: {type: object, properties: {enabled: {type: boolean}, most: {type: integer}}},
  claims: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, shared: {type: object, properties: {slot: {type: integer}}}}}}`)
	o.Validate = denying(func(at func(string) any) string {
		replicas, _ := at("spec.replicas").(int64)
		retries, _ := at("spec.source.web.retries").(int64)
		switch {
		case (at("spec.source.disk") == nil) == (at("spec.source.web") == nil):
			return "spec.source: set one of disk and web"
		case retries > 12:
			return "spec.source.web.retries: must be at most 12"
		case retries == 12:
			return "the last retry is kept back"
		case at("spec.scaling.enabled") == true && at("spec.scaling.most") == nil:
			return "spec.scaling.most: Required value"
		case at("spec.scaling.enabled") == true && at("spec.claims[0].shared") != nil:
			return "what scales cannot share"
		case replicas > 1 && at("spec.source.web") != nil:
			return "only one may download"
		case at("spec.claims[0].shared.slot") != nil && at("spec.claims[0].shared.slot") == at("spec.claims[1].shared.slot") && at("spec.claims[0].name") != at("spec.claims[1].name"):
			return "twice the same"
		case at("spec.tier") == "gold":
			return "sold out"
		}
		return ""
	})
	o.Explorer().Words = &generate.Words{}
	o.Explorer().Words.AddConstant("tier", "gold")
	result := survey(t, o, scenario.Generate{})
	want := []string{
		"only one may download", "sold out", "spec.scaling.most: Required value", "spec.source.web.retries: must be at most 12",
		"spec.source: set one of disk and web", "the last retry is kept back", "twice the same", "what scales cannot share",
	}
	if got := messages(result); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if kind := result.Describe(0).Kinds[0]; kind.OwnFields != 14 || kind.OwnFieldsReached != 14 {
		t.Errorf("got %+v", kind)
	}
}

func TestAFieldThatIsDeniedForAnotherReasonIsNotReached(t *testing.T) {
	o := withSpec(t, `size: {type: integer}, old: {type: object, properties: {inner: {type: object, properties: {deep: {type: string}}}}}`)
	o.Validate = denying(func(at func(string) any) string {
		if at("spec.old") != nil {
			return "that is no longer supported"
		}
		return ""
	})
	described := survey(t, o, scenario.Generate{}).Describe(0)
	kind := described.Kinds[0]
	if kind.OwnFields != 5 || kind.OwnFieldsReached != 3 || kind.FieldsReached != 6 || !slices.Equal(kind.NotReached, []string{"spec.old.inner"}) {
		t.Errorf("got %+v", kind)
	}
	denied := 0
	for _, entry := range described.Entries {
		denied += entry.Denied
	}
	if denied == 0 || denied != kind.Denied {
		t.Errorf("got %+v for %d denied", described.Entries, kind.Denied)
	}
}

func TestADenialFromTheClustersStateIsNoRuleAndNoCanary(t *testing.T) {
	o := withSpec(t, `parent: {type: string}`)
	o.Validate = denying(func(at func(string) any) string {
		if at("spec.parent") != nil {
			return `spec.parent: widgets.example.com "sample" not found`
		}
		return ""
	})
	result := survey(t, o, scenario.Generate{})
	if result.Describe(0).Kinds[0].Denied == 0 || len(result.Cases()) > 0 || len(o.Explorer().WithStandIn(nil)) > 0 {
		t.Errorf("got %q", messages(result))
	}
}

func TestAnInjectorGetsItsAnnotationsAndThenEveryField(t *testing.T) {
	o := withSpec(t, `sidecar: {type: string}, paint: {type: object, properties: {colour: {type: string}}}`)
	o.Entries[0].Holder.Resource = objects.Mutating
	o.Rebase()
	o.Mutate = func(r checktest.Review) cases.Outcome {
		annotations, _ := valueAt(r.Object, "metadata.annotations").(map[string]any)
		switch {
		case annotations["op.example/inject"] != "true":
		case annotations["op.example/role"] == nil:
			return cases.Outcome{Verdict: cases.Denied, Message: "no role found"}
		case valueAt(r.Object, "spec.paint.colour") == "":
			return cases.Outcome{Verdict: cases.Panicked, Message: "panic: index out of range"}
		default:
			r.Spec()["sidecar"] = "helper"
			delete(annotations, "op.example/inject")
		}
		return cases.Outcome{}
	}
	o.Explorer().Words = &generate.Words{Keys: []generate.Key{{Name: "op.example/other"}, {Name: "op.example/inject"}, {Name: "op.example/role"}}}
	variations := survey(t, o, scenario.Generate{}).Specimens[0].Variations
	if !slices.ContainsFunc(variations, func(trial *explore.Trial) bool { return trial.Verdict == cases.Panicked }) {
		t.Error("the panic behind the annotations was not reached")
	}
	for _, trial := range variations {
		if len(trial.Lost) > 0 {
			t.Errorf("the injector's own annotation counts as lost: %s", trial.Lost)
		}
	}
}

// line stands for the direct line.
type line struct{ cases.Admitter }

func (l line) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	answers, err := l.Admitter.Admit(ctx, requests...)
	for i := range answers {
		answers[i].Direct = true
	}
	return answers, err
}

func TestOwnFieldsComeFirstAtAnyDepthAndADirectLineReachesThemAll(t *testing.T) {
	deep := "last: {type: integer}"
	for range 12 {
		deep = "next: {type: object, properties: {" + deep + "}}"
	}
	var wide []string
	for i := range 400 {
		wide = append(wide, fmt.Sprintf("n%d: {type: integer}", i))
	}
	const env = "env: {type: object, properties: {name: {type: string}, value: {type: string}, valueFrom: {type: object, properties: {fieldRef: {type: string}}}}}"
	o := withSpec(t, strings.Join(append(wide, deep, env), ", "))
	o.Explorer().Line = func(context.Context, []*explore.Specimen) (cases.Admitter, error) { return line{o}, nil }
	result := survey(t, o, scenario.Generate{})
	if kind := result.Describe(0).Kinds[0]; kind.OwnFields != 415 || kind.FieldsReached != kind.Fields {
		t.Errorf("got %+v", kind)
	}
	// Time can only end the list, and so never decides about an own field.
	edits := sent(result)
	embedded := slices.IndexFunc(edits, func(edit string) bool { return strings.Contains(edit, "fieldRef") })
	if last := slices.IndexFunc(edits, func(edit string) bool { return strings.HasSuffix(edit, ".last: -1") }); last < 0 || embedded < last {
		t.Errorf("the deepest own field came at %d, and an embedded one at %d", last, embedded)
	}
}

// lenientLine stands for the direct line to a built-in kind, which cannot refuse what the API server would.
type lenientLine struct{}

func (lenientLine) Admit(_ context.Context, requests ...cases.Request) (answers []cases.Answer, _ error) {
	for _, request := range requests {
		answers = append(answers, cases.Answer{Outcome: cases.Outcome{Verdict: cases.Accepted, Object: request.Case.Object.Object, Direct: true, Unvalidated: true}})
	}
	return answers, nil
}

func TestOnlyTheAPIServerSaysThatAFieldOfABuiltInKindWasReached(t *testing.T) {
	o := withSpec(t, `size: {type: integer}, retired: {type: object, properties: {since: {type: integer}}},
  mode: {type: string, enum: [plain, fast, tuned]}, tuning: {type: object, properties: {level: {type: integer}}}`)
	o.Verdict = func(request cases.Request) cases.Outcome {
		at := func(path string) any { return valueAt(request.Case.Object.Object, path) }
		switch {
		case at("spec.retired") != nil:
			return cases.Outcome{Verdict: cases.Refused, Message: "spec.retired: Forbidden"}
		case at("spec.tuning") != nil && at("spec.size") != nil:
			return cases.Outcome{Verdict: cases.Refused, Message: "spec.tuning: Forbidden: may not be set with spec.size"}
		case at("spec.tuning") != nil && at("spec.mode") != "tuned":
			return cases.Outcome{Verdict: cases.Refused, Message: "spec.mode: Required value: must be tuned"}
		}
		return cases.Outcome{}
	}
	o.Explorer().Line = func(context.Context, []*explore.Specimen) (cases.Admitter, error) { return lenientLine{}, nil }
	result := survey(t, o, scenario.Generate{})
	if got := result.Describe(0).Kinds[0].NotReached; !result.Direct || !slices.Equal(got, []string{"spec.retired"}) {
		t.Errorf("not reached: %q", got)
	}
}
