package webhooks

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func schemasOf(t *testing.T, version, text string) Schemas {
	var schema map[string]any
	if err := yaml.Unmarshal([]byte(text), &schema); err != nil {
		t.Fatal(err)
	}
	schemas := Schemas{}
	schemas.Add("widgets.example.com", version, schema)
	return schemas
}

func TestSchemasAgreeOnWhatTheyAsk(t *testing.T) {
	const first = "{required: [a, b], properties: {a: {items: {type: string}}, description: {default: {description: one}}}}"
	for edit, want := range map[[2]string]string{
		{"{required", "{description: any, nullable: false, allOf: [], required"}: "",
		{"{type: string", "{description: any, type: string"}:                     "",
		{"[a, b]", "[b, a]"}:                               "",
		{"[a, b]", "[a]"}:                                  "first at required",
		{"string", "integer"}:                              "first at properties.a.items.type",
		{"description: one", "description: two"}:           "first at properties.description.default.description",
		{"{type: string", "{default: false, type: string"}: "first at properties.a.items.default",
		{"{required", "{x-kubernetes-preserve-unknown-fields: true, required"}: "first at x-kubernetes-preserve-unknown-fields",
	} {
		a, b := schemasOf(t, "v1", first), schemasOf(t, "v1", strings.Replace(first, edit[0], edit[1], 1))
		var whole, stored Agreement
		whole.AddSchemas("a", a)
		stored.AddSchemas("a", SchemasOfDigests(a.Digests()))
		got := whole.AddSchemas("b", b)
		if (len(got) == 0) != (want == "") || len(got) > 0 && !strings.HasSuffix(got[0].Text, want) {
			t.Errorf("%q: got %v", edit, got)
		}
		if byDigest := stored.AddSchemas("b", SchemasOfDigests(b.Digests())); len(byDigest) != len(got) {
			t.Errorf("%q: the digests give %v", edit, byDigest)
		}
	}
}

func TestACRDIsComparedWhereverItIsShipped(t *testing.T) {
	var agreement Agreement
	agreement.AddSchemas("bare", Schemas{})
	if got := agreement.AddSchemas("a", schemasOf(t, "v1", "{}")); len(got) > 0 {
		t.Error(got)
	}
	if got := agreement.AddSchemas("b", schemasOf(t, "v2", "{}")); len(got) != 1 || !strings.Contains(got[0].Text, "serves [v2] in b and [v1] in a") {
		t.Error(got)
	}
}
