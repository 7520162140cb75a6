//go:build cluster

package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func parsed(manifests string) []*unstructured.Unstructured {
	return must(objects.Parse([]byte("---\n" + manifests))) // without the dashes, a leading brace would mean JSON
}

func pick[T any](random *rand.Rand, list ...T) T { return list[random.IntN(len(list))] }

// part is a piece of a manifest, with the texts that it may have. The first is sound, and the others are not sorted by verdict.
type part struct {
	name  string
	texts []string
}

func partOf(name string, texts ...string) part { return part{"$" + name + ";", texts} }

// field is a part that may also be left out.
func field(name string, values ...string) part {
	var texts []string
	for _, value := range append(values, "null") {
		texts = append(texts, name+": "+value+",")
	}
	return partOf(name, append(texts, "")...)
}

func listsOf(items ...string) []string {
	all := []string{"[" + items[0] + "]", "[]"}
	for _, first := range items {
		all = append(all, "["+first+"]")
		for _, second := range items {
			all = append(all, "["+first+", "+second+"]")
		}
	}
	return all
}

func conditionsOf(expressions ...string) (all []string) {
	for _, expression := range expressions {
		all = append(all, fmt.Sprintf("[{name: a, expression: %q}]", expression))
	}
	return all
}

func manyConditions(count int) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprintf("{name: c%d, expression: 'true'}", i))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// clientParts make a clientConfig. Its objects are only dry-run, so no address is ever called.
var clientParts = []part{
	field("clientConfig", "{$service; $caBundle;}", "{}", "{$service; url: 'https://localhost'}", "{url: 'https://localhost:9443/a/'}", "{url: 'http://localhost'}",
		"{url: 'https://localhost/?a=b'}", "{url: 'https://localhost/#a'}", "{url: 'https://me@localhost'}", "{url: 'https:///a'}", "{url: 'https://local host'}", "{url: ''}"),
	field("service", "{name: hooks, $namespace; $port; $path;}", "{$namespace;}", "{name: Not_A_Label, namespace: ops}", "{name: hooks, namespace: ops, host: a}"),
	field("namespace", "ops", "''", "Not_A_Label", "5"),
	field("port", "443", "0", "1", "65535", "65536", "-1", "'443'", "https"),
	field("path", "/a", "/", "''", "//", "a", "/a/", "/a//b", "/A", "/a_b", "/a.b-c/v1", "'/a?b=c'", "/-a"),
	field("caBundle", "''", "Cg==", "'not base64'", "5"),
}

var (
	reviewVersions = listsOf("v1", "v1beta1", "v2", "V1", "''")
	selectors      = []string{
		"{}", "{matchLabels: {a: b}}", "{matchLabels: {a: ''}}", "{matchLabels: {a: 'b c'}}", "{matchLabels: {a/b/c: d}}", "{matchLabels: {a: true}}", "{a: b}",
		"{matchExpressions: [{key: a, operator: In, values: [b]}]}", "{matchExpressions: [{key: a, operator: NotIn}]}", "{matchExpressions: [{key: a, operator: in, values: [b]}]}",
		"{matchExpressions: [{key: a, operator: Exists}]}", "{matchExpressions: [{key: a, operator: Exists, values: [b]}]}", "{matchExpressions: [{key: a, operator: In, values: ['*']}]}",
	}
)

const configurationTemplate = `{apiVersion: admissionregistration.k8s.io/v1, $kind; metadata: {$metadata;}, webhooks: [$entries;]}`

const entryTemplate = `{$name; $clientConfig; $admissionReviewVersions; $sideEffects; $failurePolicy; $matchPolicy; $timeoutSeconds;
  $namespaceSelector; $objectSelector; $matchConditions; $rules; $further;}`

var configurationParts = slices.Concat([]part{
	partOf("kind", "kind: ValidatingWebhookConfiguration,", "kind: MutatingWebhookConfiguration,"),
	partOf("metadata", "name: a", "name: a.b-c", "name: A", "name: 'system:a'", "name: a, namespace: ops", "name: a, labels: {a: 1.0+b}", "name: a, annotations: {a/b/c: d}", "name: a, creationTimestamp: null"),
	partOf("entries", entryTemplate, "", entryTemplate+", "+entryTemplate, entryTemplate+", "+strings.Replace(entryTemplate, "$name;", "name: b.example.com,", 1)),
	field("name", "a.example.com", "example.com", "a.b.c.d-e", "A.example.com", "a_b.example.com", "a..com", "a.example.com.", "''"),
	field("admissionReviewVersions", reviewVersions...),
	field("sideEffects", "None", "NoneOnDryRun", "Some", "Unknown", "none", "''"),
	field("failurePolicy", "Fail", "Ignore", "fail", "''"),
	field("matchPolicy", "Exact", "Equivalent", "exact", "''"),
	field("timeoutSeconds", "10", "0", "1", "30", "31", "-1", "'10'", "1.5"),
	field("namespaceSelector", selectors...),
	field("objectSelector", selectors...),
	field("matchConditions", slices.Concat(
		[]string{"[]", "[{expression: 'true'}]", "[{name: a}]", "[{name: 'a b', expression: 'true'}]", "[{name: example.com/A_b, expression: 'true'}]"},
		[]string{"[{name: a, expression: 'true'}, {name: a, expression: 'false'}]", manyConditions(64), manyConditions(65)},
		conditionsOf(" ", "true", "1", "1 +", "object.spec.on", "object.spec.size > 1", "request.nothing == 1", "request.userInfo.username != 'a'", "params.a == 1",
			"authorizer.group('').resource('pods').check('get').allowed()", "namespaceObject.metadata.name == 'a'", "variables.a == 1", "'a'.matches('(')",
			"isSemver('1.0.0')", "[2, 1].sort() == [1, 2]", "isIP('a')", "[1, 'a'].size() == 2"))...),
	field("rules", "[{$operations; $apiGroups; $apiVersions; $resources; $scope;}]", "[]", "[{}]"),
	field("operations", listsOf("CREATE", "CONNECT", "'*'", "PATCH", "create")...),
	field("apiGroups", listsOf("example.com", "''", "'*'")...),
	field("apiVersions", listsOf("v1", "''", "'*'")...),
	field("resources", append(listsOf("widgets", "'*'", "'*/*'", "widgets/*", "'*/status'", "widgets/status", "''"), "[widgets, '*', gadgets]", "['*', widgets, '*']")...),
	field("scope", "'*'", "Cluster", "Namespaced", "cluster", "''"),
	partOf("further", "", "reinvocationPolicy: IfNeeded", "reinvocationPolicy: Always", "timeout: 5", "FailurePolicy: Fail", "unknown: null"),
}, clientParts)

const crdTemplate = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.hookproof.test}, spec: {
  group: hookproof.test, scope: Namespaced, names: {kind: Thing, plural: things}, $conversion;
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

var crdParts = slices.Concat([]part{
	field("conversion", "{$strategy; $webhook;}", "{}", "{$strategy;}", "{strategy: None}", "{$strategy; webhookClientConfig: {}}"),
	field("strategy", "Webhook", "None", "webhook", "''"),
	field("webhook", "{$clientConfig; $conversionReviewVersions;}", "{}"),
	field("conversionReviewVersions", reviewVersions...),
}, clientParts)

// fill gives each part its chosen text, or else its first. A part's text names only later parts.
func fill(template string, parts []part, chosen map[string]string) *unstructured.Unstructured {
	for _, p := range parts {
		text, isChosen := chosen[p.name]
		if !isChosen {
			text = p.texts[0]
		}
		template = strings.ReplaceAll(template, p.name, text)
	}
	return parsed(template)[0]
}

// holdersToTry has each text of each part by itself, since one mistake hides another, and then random combinations.
func holdersToTry(random *rand.Rand, count int) (holders []*unstructured.Unstructured) {
	shapes := map[string][]part{configurationTemplate: configurationParts, crdTemplate: crdParts}
	for _, template := range slices.Sorted(maps.Keys(shapes)) {
		for _, p := range shapes[template] {
			for _, text := range p.texts {
				holders = append(holders, fill(template, shapes[template], map[string]string{p.name: text}))
			}
		}
	}
	for len(holders) < count {
		template := pick(random, configurationTemplate, configurationTemplate, crdTemplate)
		kind := configurationParts[0]
		chosen := map[string]string{kind.name: pick(random, kind.texts...)}
		for range 1 + random.IntN(3) {
			p := pick(random, shapes[template]...)
			chosen[p.name] = pick(random, p.texts...)
		}
		holders = append(holders, fill(template, shapes[template], chosen))
	}
	return holders
}

func crdOf(kind, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.hookproof.test}, spec: {
  group: hookproof.test, scope: %[3]s, names: {kind: %[2]s, plural: %[1]ss},
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object}}}]}}`, strings.ToLower(kind), kind, scope)
}

const oneOfEachKind = `{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Namespace, metadata: {name: $name, labels: $labels}},
  {apiVersion: v1, kind: ConfigMap, metadata: {name: $name, namespace: $name, labels: $labels}},
  {apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: $name, namespace: $name, labels: $labels}},
  {apiVersion: hookproof.test/v1, kind: Gadget, metadata: {name: $name, labels: $labels}},
  {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $name, labels: $labels}},
  {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $name, labels: $labels}}]}`

const failingOpen = "sideEffects: None, admissionReviewVersions: [v1], failurePolicy: Ignore, timeoutSeconds: 1, clientConfig: {service: {namespace: default, name: none}}"

const sentinelEntry = "{name: sentinel.hookproof.test, " + failingOpen + ", rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [namespaces]}]}"

func entryName(index int) string { return fmt.Sprintf("e%d.hookproof.test", index) }

func configurationOf(entries []string) *unstructured.Unstructured {
	return parsed("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: all}, webhooks: [" + strings.Join(entries, ",\n") + "]}")[0]
}

// entriesToCall are valid. Each that can be called at all is called for some operation on the objects of oneOfEachKind.
func entriesToCall(random *rand.Rand, count int) (entries []string) {
	rule := func() string {
		resource := pick(random, "''/namespaces", "''/namespaces/status", "''/configmaps", "''/pods/exec", "hookproof.test/widgets", "hookproof.test/widgets/status",
			"hookproof.test/gadgets", "rbac.authorization.k8s.io/clusterroles", "admissionregistration.k8s.io/mutatingwebhookconfigurations")
		group, name, _ := strings.Cut(resource, "/")
		return fmt.Sprintf("{apiGroups: [%s], apiVersions: [v1], resources: [%s], operations: [%s], scope: %s}", group, name,
			pick(random, "'*'", "'*'", "CREATE", "UPDATE", "DELETE", "CONNECT", "CREATE, UPDATE"), pick(random, "'*'", "'*'", "Cluster", "Namespaced"))
	}
	term := func() string {
		return "{key: a, operator: " + pick(random, "Exists", "DoesNotExist", "In, values: [one]", "In, values: [one, two]", "NotIn, values: [one]", "NotIn, values: [one, two]") + "}"
	}
	for i := range count {
		filter := pick(random, "",
			"namespaceSelector: {matchExpressions: ["+term()+", "+term()+"]}",
			"objectSelector: {matchExpressions: ["+term()+", "+term()+"]}",
			"matchConditions: "+pick(random, conditionsOf("request.operation == 'DELETE'", "request.operation != 'UPDATE'", "1 == 2", "request.userInfo.username != ''")...))
		entries = append(entries, fmt.Sprintf("{name: %s, %s, rules: [%s], %s}", entryName(i), failingOpen, pick(random, rule(), rule()+", "+rule()), filter))
	}
	return entries
}
