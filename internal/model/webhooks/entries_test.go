package webhooks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
)

var widgets = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

func parse(t *testing.T, manifests string) Entries {
	t.Helper()
	holders, err := objects.Parse([]byte(manifests))
	entries, entriesErr := EntriesOf(holders...)
	if err := errors.Join(err, entriesErr); err != nil {
		t.Fatal(err)
	}
	return entries
}

// validating reads entries that are given as the items of a YAML list.
func validating(t *testing.T, items ...string) Entries {
	t.Helper()
	return parse(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}, webhooks: ["+strings.Join(items, ", ")+"]}")
}

func rules(operations, resources string) string {
	return fmt.Sprintf(`rules: [{operations: [%s], apiGroups: [example.com], apiVersions: [v1], resources: [%s]}]`, operations, resources)
}

func entry(name, path, more string) string {
	return fmt.Sprintf("{name: %s, clientConfig: {service: {namespace: ns, name: svc, path: %s}}, %s}", name, path, more)
}

func TestWhatCountsAsALoss(t *testing.T) {
	both := rules("CREATE, UPDATE", "widgets")
	baseline := Baseline{Installed: validating(t, entry("a", "/a", both), entry("b", "/b", both))}
	for name, test := range map[string]struct{ b, lost string }{
		"nothing":                  {entry("b", "/b", both), ""},
		"wildcards":                {entry("b", "/b", rules(`"*"`, `"*"`)), ""},
		"another order, and more":  {entry("b", "/b", rules("DELETE, UPDATE, CREATE", "gadgets, widgets")), ""},
		"renamed with the release": {entry("c", "/b", both), ""},
		"another entry":            {entry("c", "/c", both), "validating entry b gone"},
		"an operation":             {entry("b", "/b", rules("CREATE", "widgets")), "validating entry b without UPDATE example.com/v1 widgets"},
		"only the subresources":    {entry("b", "/b", rules("CREATE, UPDATE", "widgets/status")), "b without CREATE"},
		"a scope":                  {entry("b", "/b", strings.Replace(both, "{", "{scope: Cluster, ", 1)), "b without CREATE"},
	} {
		err := baseline.KeepsInstalled(&Snapshot{Entries: validating(t, entry("a", "/a", both), test.b)})
		if (err == nil) != (test.lost == "") || !strings.Contains(fmt.Sprint(err), test.lost) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAWildcardIsKeptOnlyByAllItsOperations(t *testing.T) {
	baseline := Baseline{Shipped: validating(t, entry("a", "/", rules(`"*"`, "widgets")))}
	for operations, kept := range map[string]bool{"CREATE, UPDATE, DELETE, CONNECT": true, "CREATE, UPDATE, DELETE": false} {
		if err := baseline.KeepsShipped(&Snapshot{Entries: validating(t, entry("a", "/", rules(operations, "widgets")))}); (err == nil) != kept {
			t.Errorf("%s: got %v", operations, err)
		}
	}
}

func TestNarrowKeepsOnlyWhatLasts(t *testing.T) {
	baseline := Baseline{Installed: validating(t, entry("a", "/a", rules("CREATE, UPDATE", "widgets")), entry("for-a-case", "/b", ""))}
	later := &Snapshot{Entries: validating(t, entry("a", "/a", rules("UPDATE, DELETE", "widgets")))}
	baseline.Narrow(later)
	if got := fmt.Sprint(len(baseline.Installed), baseline.Installed[0].Triggers()); got != "1 [UPDATE example.com/v1 widgets]" {
		t.Errorf("got %s", got)
	}
}

func TestASelectionSaysHowNearARequestGets(t *testing.T) {
	create := Request{Operation: admissionv1.Create, Resource: widgets, Namespace: "ns", NamespaceLabels: map[string]string{"team": "a"}}
	update := Request{Operation: admissionv1.Update, Resource: widgets, OldLabels: map[string]string{"checked": "always"}}
	otherVersion := create
	otherVersion.Resource.Version = "v2"
	all := rules(`"*"`, "widgets")
	for name, test := range map[string]struct {
		entry   string
		request Request
		want    Match
	}{
		"plain":                    {all, create, Selected},
		"another kind":             {rules(`"*"`, "gadgets"), create, OtherResource},
		"another operation":        {rules("UPDATE", "widgets"), create, OtherOperation},
		"an equivalent version":    {all, otherVersion, Selected},
		"an exact version":         {all + ", matchPolicy: Exact", otherVersion, OtherResource},
		"cluster scope":            {strings.Replace(all, "{", "{scope: Cluster, ", 1), create, OtherResource},
		"a namespace's labels":     {all + ", namespaceSelector: {matchLabels: {team: b}}", create, OtherNamespace},
		"no namespace to select":   {all + ", namespaceSelector: {matchLabels: {team: b}}", update, Selected},
		"the object's labels":      {all + ", objectSelector: {matchLabels: {checked: always}}", create, OtherLabels},
		"the old object's suffice": {all + ", objectSelector: {matchLabels: {checked: always}}", update, Selected},
	} {
		selection := validating(t, entry("a", "/", test.entry)).Select(test.request)
		if selection.Match != test.want || (selection.WhyNot() == "") != selection.Reaches() || (selection.Advice() == "") != selection.Reaches() {
			t.Errorf("%s: got %d, %q", name, selection.Match, selection.WhyNot())
		}
	}
}

func TestAConversionEntryIsCalledForTheVersionsThatAreNotStored(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {versions: [%s], conversion: {strategy: Webhook, webhook: {clientConfig: {url: "https://example.com/convert"}}}}}`
	for versions, want := range map[string]Match{
		"{name: v1}, {name: v2, storage: true}": Selected,
		"{name: v1, storage: true}, {name: v2}": OtherResource,
		"{name: v1, storage: true}":             OtherResource,
	} {
		conversion := parse(t, fmt.Sprintf(crd, versions))[0]
		if got := conversion.Match(Request{Resource: widgets}); got != want || conversion.Path() != "/convert" || conversion.Unused == strings.Contains(versions, "v2") {
			t.Errorf("%s: got %d for %+v", versions, got, conversion)
		}
	}
}

func TestChooseNamespace(t *testing.T) {
	expression := func(key, operator, values string) string {
		return fmt.Sprintf("{matchExpressions: [{key: %s, operator: %s, values: [%s]}]}", key, operator, values)
	}
	const name = "kubernetes.io/metadata.name"
	for selector, want := range map[string]string{
		"{}":                                      "usual ",
		expression(name, "NotIn", "kube-system"):  "usual ",
		"{matchLabels: {inject: always}}":         "usual always",
		expression("inject", "Exists", ""):        "usual true",
		expression(name, "In", "theirs, default"): "default ",
		expression(name, "In", "theirs"):          "usual ",
		expression(name, "In", "kube-system"):     "usual ",
	} {
		entries := validating(t, entry("a", "/", rules("CREATE", "widgets")+", namespaceSelector: "+selector))
		got := ChooseNamespace(entries, []Request{{Operation: admissionv1.Create, Resource: widgets, Namespace: "usual"}}, "usual",
			func(name string) (map[string]string, bool) { return nil, name != "theirs" })
		if got.Name+" "+got.Labels["inject"] != want {
			t.Errorf("%s: got %v", selector, got)
		}
	}
}

func TestCoverageCountsOnlyNewAnswers(t *testing.T) {
	entries := validating(t, entry("a", "/", rules("UPDATE, CREATE", "widgets")), entry("b", "/", rules(`"*"`, "gadgets")))
	a, b := Call{Validating, "a", "CREATE"}, Call{Validating, "b", "CREATE"}
	calls := Coverage{Answered: map[Call]int{a: 5, b: 2, {Mutating, "b", "CREATE"}: 1}}.Since(Coverage{Answered: map[Call]int{a: 2, b: 2}})
	if got := fmt.Sprint(calls.Describe(entries)); got != "[{validating a map[CREATE:3 UPDATE:0]} {validating b map[CONNECT:0 CREATE:0 DELETE:0 UPDATE:0]}]" {
		t.Errorf("got %s", got)
	}
	if called := calls.Called(entries); len(called) != 1 || !slices.Equal(called[0].Operations(), []string{"CREATE", "UPDATE"}) {
		t.Errorf("got %v", called)
	}
}

func TestBeyondKinds(t *testing.T) {
	own := []objects.Ref{{Resource: objects.CRDs, Name: "widgets.example.com"}}
	for rule, isBeyond := range map[[2]string]bool{
		{"example.com", "widgets"}: false, {"example.com", "widgets/scale"}: false,
		{"example.com", "gadgets"}: true, {"example.com", "*"}: true, {"*", "widgets"}: true, {"", "pods"}: true,
	} {
		var entry Entry
		entry.Rules = []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: rule[:1], APIVersions: []string{"v1"}, Resources: rule[1:]},
		}}
		if got := (Entries{entry}).BeyondKinds(own); (got != "") != isBeyond {
			t.Errorf("%q: got %q", rule, got)
		}
	}
}
