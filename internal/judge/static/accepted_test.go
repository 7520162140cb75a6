package static

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func inTheEntry(line string) []string { return []string{inEntry, inEntry + "\n    " + line} }

func onCondition(expression string) []string {
	return inTheEntry(fmt.Sprintf("matchConditions: [{name: a, expression: %q}]", expression))
}

func TestWhatTheAPIServerRefuses(t *testing.T) {
	converts := func(conversion string) []string {
		return []string{"  scope: Namespaced", "  scope: Namespaced\n  conversion: " + conversion}
	}
	const toURL = "clientConfig: {url: 'https://localhost'}"
	judgeAll(t, map[string]example{
		"* before a resource":      {edits: []string{"[widgets]", `["*", widgets]`}, want: "fault installs: webhooks[0].rules[0].resources"},
		"* after a resource":       {edits: []string{"[widgets]", `[widgets, "*"]`}},
		"a covered subresource":    {edits: []string{"[widgets]", "[widgets, widgets/*, widgets/status]"}, want: "fault installs: covers it already"},
		"a scope in lower case":    {edits: []string{"[widgets]", "[widgets], scope: namespaced"}, want: "fault installs: scope"},
		"a capital in the path":    {edits: []string{"/admit", "/Admit"}, want: "fault installs: segment[0]"},
		"a version twice":          {edits: []string{"ReviewVersions: [v1]", "ReviewVersions: [v1, v1]"}, want: "fault installs: Duplicate"},
		"a label with a plus":      {edits: []string{"{name: widgets,", "{name: widgets, labels: {chart: 1.0+a},"}, want: "fault installs: metadata.labels"},
		"a namespace of its own":   {edits: []string{"{name: widgets,", "{name: widgets, namespace: ops,"}},
		"a misspelt field":         {edits: inTheEntry("timeout: 5"), want: `fault installs: unknown field "webhooks[0].timeout"`},
		"a validator is reinvoked": {edits: inTheEntry("reinvocationPolicy: Never"), want: "fault installs: unknown field"},
		"a mutator is reinvoked":   {edits: append(inTheEntry("reinvocationPolicy: Always"), "Validating", "Mutating"), want: "fault installs: IfNeeded"},
		"a broken condition":       {edits: onCondition("request.user == 'a'"), want: "fault installs: undefined field 'user'"},
		"an unknown review": {
			edits: converts("{strategy: Webhook, webhook: {conversionReviewVersions: [v1alpha1], " + toURL + "}}"),
			want:  "fault installs: spec.conversion.webhook.conversionReviewVersions",
		},
		"a converter with no webhook": {edits: converts("{strategy: Webhook}"), want: "fault installs: spec.conversion.webhook.clientConfig"},
		"a sound converter":           {edits: converts("{strategy: Webhook, webhook: {conversionReviewVersions: [v1], " + toURL + "}}")},
	})
}

func TestAConditionIsCompiledForTheVersion(t *testing.T) {
	for kubernetes, want := range map[string]string{"1.34": "fault installs: later Kubernetes than 1.34", "1.35": "", "": ""} {
		p := example{edits: onCondition("[2, 1].sort() == [1, 2]")}.pack(t)
		p.Kubernetes = kubernetes
		expect(t, Judge(p), want)
	}
}

func TestHelm3DropsAnUnknownField(t *testing.T) {
	p := example{edits: inTheEntry("timeout: 5"), applier: Helm, owner: "cert-manager"}.pack(t)
	p.Scenario.Install.Helm = &scenario.Helm{HelmVersion: 3}
	expect(t, Judge(p), "risk installs: drops such a field")
}

func TestARefusedURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"https://me:hunter2@localhost", "https://localhost/?token=hunter2", "https://localhost/#hunter2", "https://me:hunter2/@localhost"} {
		findings := Judge(example{edits: []string{"service: {namespace: ops, name: hooks-webhook, path: /admit}", "url: '" + url + "'"}}.pack(t))
		expect(t, findings, "fault installs: clientConfig.url")
		if strings.Contains(fmt.Sprint(findings), "hunter2") {
			t.Error(findings)
		}
	}
}

func TestWhatIsNeverCalled(t *testing.T) {
	const never = "fault webhooks-registered: "
	const contradiction = "{matchLabels: {a: b}, matchExpressions: [{key: a, operator: NotIn, values: [b]}]}"
	clusterScope := []string{"[widgets]", "[widgets], scope: Cluster"}
	on := func(operation, group, resource, more string) []string {
		rule := fmt.Sprintf("[%s], apiGroups: [%q], apiVersions: [v1], resources: [%s]%s", operation, group, resource, more)
		return []string{"[CREATE, UPDATE], " + ownRule, rule}
	}
	judgeAll(t, map[string]example{
		"the wrong scope":       {edits: clusterScope, want: never + "the scope Cluster"},
		"the right scope":       {edits: []string{"[widgets]", "[widgets], scope: Namespaced"}},
		"its pods may mend it":  {edits: clusterScope, add: overEntries("default", "update"), want: "risk webhooks-registered: never called"},
		"one rule of two":       {edits: []string{"rules: [", "rules: [{operations: [CONNECT], " + ownRule + "}, "}, want: "risk webhooks-registered: does nothing"},
		"one resource of two":   {edits: on("DELETE", "", "secrets, namespaces", ", scope: Cluster")},
		"namespaces":            {edits: on("DELETE", "", "namespaces", ", scope: Namespaced"), want: never + "in no namespace"},
		"an unknown resource":   {edits: on("CONNECT", "other.io", "things", ", scope: Cluster")},
		"exec as CREATE":        {edits: on("CREATE", "", "pods/exec", ""), want: never + "[CONNECT]"},
		"exec by labels":        {edits: append(on("CONNECT", "", "pods/exec", ""), inTheEntry("objectSelector: {matchLabels: {a: b}}")...), want: never + "CONNECT request"},
		"exec with no labels":   {edits: append(on("CONNECT", "", "pods/exec", ""), inTheEntry("objectSelector: {}")...)},
		"status as CREATE":      {edits: on("CREATE", "example.com", "widgets/status", ""), want: never + "[UPDATE]"},
		"the configurations":    {edits: on("DELETE", "admissionregistration.k8s.io", "validatingwebhookconfigurations", ""), want: never + "never sends"},
		"no object":             {edits: inTheEntry("objectSelector: " + contradiction), want: never + "objectSelector"},
		"no namespace":          {edits: inTheEntry("namespaceSelector: " + contradiction), want: never + "namespaceSelector"},
		"it needs no namespace": {edits: append(on("DELETE", "", "persistentvolumes", ""), inTheEntry("namespaceSelector: "+contradiction)...)},
		"another operation":     {edits: onCondition("request.operation == 'DELETE'"), want: never + "matchConditions"},
	})
}
