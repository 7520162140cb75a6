package cases

import (
	"strings"
	"testing"
)

func TestADenialAboutTheNamespaceNamesTheScenariosField(t *testing.T) {
	for message, want := range map[string]string{
		"the namespace has no example.com/policy.* annotations; define one":   `caseNamespaceAnnotations: {KEY: "VALUE"}`,
		`Namespace "a" lacks the annotation "example.com/team"`:               `caseNamespaceAnnotations: {example.com/team: "VALUE"}`,
		"missing example.com/tier label on the namespace":                     `caseNamespaceLabels: {example.com/tier: "VALUE"}`,
		"namespace hookproof-cases is not labelled as a root":                 `caseNamespaceLabels: {KEY: "VALUE"}`,
		"metadata.namespace: must be an RFC 1123 label":                       "",
		"spec.namespaceSelector: a label is required":                         "",
		"the label app is required; the namespace does not exist":             "",
		"metadata.annotations: example.com/team is required for every widget": "",
	} {
		got := Outcome{Verdict: Denied, Message: message}.NamespaceAdvice()
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
	if got := (Outcome{Verdict: Refused, Message: "the namespace has no label"}).NamespaceAdvice(); got != "" {
		t.Errorf("a refusal by the schema got %q", got)
	}
}
