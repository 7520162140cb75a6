package static

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// example is the sound package with some changes.
type example struct {
	edits   []string // pairs of old and new text
	without []string // kinds
	add     string
	applier Applier
	chart   Chart
	owner   string // gives it a scenario
	// want is one finding as "certainty check: words". With an unseen one or none, nothing may be blamed.
	want string
}

func (e example) objects(t *testing.T) []*unstructured.Unstructured {
	text := string(must(os.ReadFile("testdata/sound.yaml")))
	for pair := range slices.Chunk(e.edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("no %q to edit", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	kept := slices.DeleteFunc(must(objects.Parse([]byte(text))), func(object *unstructured.Unstructured) bool { return slices.Contains(e.without, object.GetKind()) })
	return append(kept, must(objects.Parse([]byte(e.add)))...)
}

func (e example) pack(t *testing.T) Package {
	p := Package{Inventory: must(inventory.Read(inventory.Source{Objects: e.objects(t), Namespace: "ops"})), Applier: e.applier, Chart: e.chart, Now: time.Now()}
	if e.owner != "" {
		p.Scenario = &scenario.Scenario{Webhooks: true, Release: scenario.Release{Certificates: scenario.Certificates{Owner: e.owner}}}
	}
	return p
}

func expect(t *testing.T, findings []Finding, want string) {
	t.Helper()
	head, words, _ := strings.Cut(want, ": ")
	isFound := want == ""
	for _, finding := range findings {
		if err := checks.ValidateStep(finding.Check); err != nil {
			t.Error(err)
		}
		got := []string{"fault", "risk", "unseen"}[finding.Certainty] + " " + finding.Check
		isFound = isFound || got == head && strings.Contains(finding.Err.Error(), words)
		if finding.Certainty != Unseen && got != head {
			t.Errorf("also %s: %v", got, finding.Err)
		}
	}
	if !isFound {
		t.Errorf("wanted %q; got %v", want, findings)
	}
}

func judgeAll(t *testing.T, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) { expect(t, Judge(e.pack(t)), e.want) })
	}
}

func rights(account, group, resource, verb string) string {
	return fmt.Sprintf(`
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[3]s}, rules: [{apiGroups: [%[2]q], resources: [%[3]s], verbs: [%[4]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[3]s}, roleRef: {kind: ClusterRole, name: %[3]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: ops}]}
`, account, group, resource, verb)
}

func overEntries(account, verb string) string {
	return rights(account, "admissionregistration.k8s.io", "validatingwebhookconfigurations", verb)
}

const (
	injection = ", annotations: {cert-manager.io/inject-ca-from: ops/serving}"
	ownRule   = "apiGroups: [example.com], apiVersions: [v1], resources: [widgets]"
	onPods    = `apiGroups: [""], apiVersions: [v1], resources: [pods]`
	inEntry   = "sideEffects: None"
	inPod     = "      containers:"
)

var certManager = []string{"Certificate", "Issuer"}

func TestASoundPackageLeavesNothingOpen(t *testing.T) {
	if findings := Judge(example{}.pack(t)); len(findings) > 0 {
		t.Error(findings)
	}
}

func TestRoutes(t *testing.T) {
	const stranger = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: worker}, spec: {template: {metadata: {labels: {app: widgets}}, spec: {containers: [{name: a, readinessProbe: {}, volumeMounts: [{name: a}]}], volumes: [{name: a, secret: {secretName: serving-cert}}]}}}}"
	mayMakeServices := rights("default", "", "services", "create")
	judgeAll(t, map[string]example{
		"no such Service":        {edits: []string{"name: hooks-webhook, path", "name: hook, path"}, add: mayMakeServices, want: "fault webhooks-registered: does not exist"},
		"in another namespace":   {edits: []string{"namespace: ops, name", "namespace: system, name"}, want: "fault webhooks-registered: system/hooks-webhook"},
		"the operator makes it":  {without: []string{"Service"}, add: mayMakeServices, want: "unseen webhooks-registered: not in the package"},
		"a port for UDP":         {edits: []string{"port: 443", "port: 443, protocol: UDP"}, want: "fault webhooks-registered: no such port"},
		"no such port":           {edits: []string{"path: /admit", "port: 9443"}, want: "fault webhooks-registered: no such port"},
		"a wrong selector":       {edits: []string{"selector: {app: widgets}", "selector: {app: gadgets}"}, want: "fault webhooks-registered: app=gadgets"},
		"a wrong port name":      {edits: []string{"targetPort: 9443", "targetPort: https"}, want: "fault webhooks-registered: target port https"},
		"a right port name":      {edits: []string{"targetPort: 9443", "targetPort: webhook"}},
		"a wrong port number":    {edits: []string{"targetPort: 9443", "targetPort: 9444"}, want: "fault served-chain-trusted: to which no Service leads"},
		"no targetPort":          {edits: []string{", targetPort: 9443", ""}, want: "fault served-chain-trusted: listen on 443"},
		"a port in a flag":       {edits: []string{"targetPort: 9443", "targetPort: 9444", "readinessProbe: {}", "readinessProbe: {}\n          args: [--port=9444]"}},
		"an undeclared port":     {edits: []string{"name: webhook, containerPort: 9443", "name: metrics, containerPort: 8080"}, want: "unseen served-chain-trusted: does not declare"},
		"headless":               {edits: []string{"{selector:", "{clusterIP: None, selector:"}, want: "fault served-chain-trusted: headless"},
		"no replicas":            {edits: []string{"replicas: 1", "replicas: 0"}, want: "fault webhooks-registered: 0 replicas"},
		"a stranger is selected": {add: stranger, want: "risk served-chain-trusted: Deployment worker"},
		"no pods in the package": {without: []string{"Deployment"}, want: "unseen webhooks-registered: pods of"},
		"a URL":                  {edits: []string{"service: {namespace: ops, name: hooks-webhook, path: /admit}", "url: https://localhost"}, want: "unseen webhooks-registered: URL"},
		"the API server":         {edits: []string{"namespace: ops, name: hooks-webhook", "namespace: default, name: kubernetes"}, want: "unseen webhooks-registered: APIService"},
		"no configuration":       {without: []string{"ValidatingWebhookConfiguration"}, want: "fault webhooks-registered: at least one"},
		"no sign of a webhook":   {without: []string{"ValidatingWebhookConfiguration", "Service"}, want: "unseen webhooks-registered: nothing was judged"},
		"it registers its own":   {without: []string{"ValidatingWebhookConfiguration"}, add: overEntries("default", "create"), want: "unseen webhooks-registered: themselves"},
		"and has a subPath": {
			without: []string{"ValidatingWebhookConfiguration"}, add: overEntries("default", "create"),
			edits: []string{"mountPath: /pair", "subPath: tls.crt"}, want: "fault secret-mounted: subPath",
		},
		"a common selector": {edits: []string{"app: widgets", "app: webhook"}, want: "fault service-selects-own-pods: app=webhook"},
	})
}

func TestEntries(t *testing.T) {
	mayDefine := rights("default", "apiextensions.k8s.io", "customresourcedefinitions", "create, update")
	judgeAll(t, map[string]example{
		"v1beta1":                    {edits: []string{"admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1"}, want: "fault installs: v1beta1"},
		"side effects":               {edits: []string{inEntry, "sideEffects: Some"}, want: "fault installs: sideEffects"},
		"a long timeout":             {edits: []string{inEntry, inEntry + "\n    timeoutSeconds: 31"}, want: "fault installs: 31"},
		"a policy in lower case":     {edits: []string{inEntry, inEntry + "\n    failurePolicy: fail"}, want: `fault installs: "Fail", "Ignore"`},
		"* among operations":         {edits: []string{"[CREATE, UPDATE]", `["*", CREATE]`}, want: "fault installs: alone"},
		"a relative path":            {edits: []string{"/admit", "admit"}, want: "fault installs: must start with"},
		"a wrong operator":           {edits: []string{inEntry, inEntry + "\n    objectSelector: {matchExpressions: [{key: a, operator: notin}]}"}, want: "fault installs: not a valid selector operator"},
		"another project's template": {add: "{apiVersion: other.io/v1, kind: Thing, metadata: {name: a}, spec: {template: {spec: {containers: {a: b}}}}}"},
		"a short name":               {edits: []string{"v.example.com", "example.com"}, want: "fault installs: three segments"},
		"the singular":               {edits: []string{"[widgets]", "[widget]"}, add: mayDefine, want: "fault webhooks-registered: does not serve"},
		"an unserved version":        {edits: []string{"apiVersions: [v1]", "apiVersions: [v3]"}, want: "fault webhooks-registered: v3"},
		"a kind that it lacks":       {edits: []string{"[widgets]", "[gadgets]"}, want: "fault webhooks-registered: gadgets"},
		"a kind that it may add":     {edits: []string{"[widgets]", "[gadgets]"}, add: mayDefine, want: "unseen webhooks-registered: example.com"},
		"another project's":          {edits: []string{"[example.com]", "[other.io]"}, want: "unseen webhooks-registered: other.io"},
		"a built-in singular":        {edits: []string{ownRule, "apiGroups: [apps], apiVersions: [v1], resources: [deployment]"}, want: "fault webhooks-registered: deployment"},
		"a built-in subresource":     {edits: []string{ownRule, `apiGroups: [""], apiVersions: [v1], resources: [pods/exec]`, "CREATE, UPDATE", "CONNECT"}},
		"no update":                  {edits: []string{"[CREATE, UPDATE]", "[CREATE]"}, want: "risk no-bypass: on an update"},
		"create and delete":          {edits: []string{"[CREATE, UPDATE]", "[CREATE, DELETE]"}, want: "unseen no-bypass: DELETE alone"},
		"scale":                      {edits: []string{"status: {}", "scale: {}"}, want: "risk no-bypass: widgets/scale"},
		"scale is covered":           {edits: []string{"status: {}", "scale: {}", "[widgets]", "[widgets, widgets/scale]"}},
		"an exact version":           {edits: []string{inEntry, inEntry + "\n    matchPolicy: Exact"}, want: "risk no-bypass: version v2"},
		"fails open":                 {edits: []string{inEntry, inEntry + "\n    failurePolicy: Ignore"}, want: "risk outage-fails-closed: Ignore"},
		"a field is pruned":          {edits: []string{"size: {type: integer}", "weight: {}"}, want: "fault conversion-round-trips: spec.weight"},
		"it may convert":             {edits: []string{"size: {type: integer}", "weight: {}"}, add: mayDefine, want: "unseen conversion-round-trips: versions differ"},
		"a widget comes after":       {add: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}", want: "risk installs: must admit it"},
	})
}

func TestWhatAnEntryCatches(t *testing.T) {
	spares := func(namespaces string) []string {
		return []string{inEntry, inEntry + "\n    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [" + namespaces + "]}]}"}
	}
	pods := []string{ownRule, onPods}
	leases := []string{ownRule, "apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases]"}
	with := func(edits []string, line string) []string {
		return append(slices.Clone(edits), inEntry, inEntry+"\n    "+line)
	}
	mutating := []string{"Validating", "Mutating"}
	judgeAll(t, map[string]example{
		"its own pods":        {edits: slices.Concat(pods, spares("kube-system")), want: "fault cold-start-recovers: Deployment manager"},
		"kube-system":         {edits: slices.Concat(pods, spares("ops")), want: "fault cold-start-recovers: kube-system to take"},
		"its own ReplicaSet":  {edits: []string{ownRule, "apiGroups: [apps], apiVersions: [v1], resources: [replicasets]"}, want: "fault cold-start-recovers: Deployment manager"},
		"neither":             {edits: slices.Concat(pods, spares("ops, kube-system"))},
		"pods that opt in":    {edits: with(pods, "objectSelector: {matchLabels: {inject: me}}")},
		"by a condition":      {edits: with(pods, "matchConditions: [{name: a, expression: 'false'}]")},
		"by an unknown field": {edits: with(pods, "matchConditions: [{name: a, expression: 'has(object.spec.overhead)'}]"), want: "unseen cold-start-recovers: matchConditions"},
		"by its creator":      {edits: with(pods, `matchConditions: [{name: a, expression: '!request.userInfo.username.startsWith("system:")'}]`)},
		"by a vain condition": {edits: with(pods, `matchConditions: [{name: a, expression: '!("system:nodes" in request.userInfo.groups)'}]`), want: "fault cold-start-recovers: to start"},
		"pods, failing open":  {edits: slices.Concat(with(pods, "failurePolicy: Ignore"), mutating)},
		"heartbeats":          {edits: slices.Concat(leases, spares("kube-system")), want: "fault spares-control-plane: heartbeat"},
		"no heartbeats":       {edits: slices.Concat(leases, spares("kube-system, kube-node-lease"))},
		"held up":             {edits: slices.Concat(with(leases, "failurePolicy: Ignore"), mutating), want: "fault spares-control-plane: held up"},
		"not for long":        {edits: slices.Concat(with(with(leases, "failurePolicy: Ignore"), "timeoutSeconds: 3"), mutating)},
	})
}

func TestCertManager(t *testing.T) {
	const metrics = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: metrics}, spec: {dnsNames: [metrics.ops.svc], secretName: metrics-cert, issuerRef: {name: self}}}`
	placeholder := []string{"clientConfig: {", "clientConfig: {caBundle: Cg==, "}
	pasted := []string{injection, "", "clientConfig: {", "clientConfig: {caBundle: " + encode(pki.Encode(must(pki.Foreign()).Cert)) + ", "}
	judgeAll(t, map[string]example{
		"a wrong name":             {edits: []string{"webhook.ops.svc", "webhook.default.svc"}, add: metrics, want: "fault secret-valid: a SAN for hooks-webhook.ops.svc"},
		"a wildcard":               {edits: []string{"[hooks-webhook.ops.svc]", `["*.ops.svc"]`}},
		"for clients":              {edits: []string{"dnsNames:", "usages: [client auth], dnsNames:"}, want: "fault secret-valid: server use"},
		"a wrong issuer":           {edits: []string{`"self"`, "other"}, want: "fault secret-valid: ops/other"},
		"the user's issuer":        {without: []string{"Issuer"}, want: "unseen secret-valid: issuer self"},
		"another project's issuer": {edits: []string{`"self"`, "other, group: other.io"}, want: "unseen secret-valid: issuer other"},
		"a CA that is not there":   {edits: []string{"selfSigned: {}", "ca: {secretName: typo}"}, add: strings.Replace(metrics, "dnsNames: [metrics.ops.svc]", "isCA: true", 1), want: "fault secret-valid: Secret typo"},
		"everything twice":         {add: string(must(os.ReadFile("testdata/sound.yaml")))},
		"from its Secret":          {edits: []string{"from: ops/serving", "from-secret: ops/serving-cert"}},
		"from no Secret":           {edits: []string{"from: ops/serving", "from-secret: ops/typo"}, want: "fault cabundle-matches: ops/typo"},
		"injection is off":         {edits: []string{"inject-ca-from: ops/serving", `inject-apiserver-ca: "false"`}, want: "fault cabundle-matches: no injection"},
		"an init container alone":  {edits: []string{"{name: pair, mountPath: /pair}", "", inPod, "      initContainers: [{volumeMounts: [{name: pair}]}]\n" + inPod}, want: "unseen secret-mounted: each new pair"},
		"a wrong annotation":       {edits: []string{"ops/serving", "default/serving"}, add: overEntries("default", "update"), want: "fault cabundle-matches: default/serving"},
		"another certificate":      {edits: []string{"ops/serving", "ops/metrics"}, add: metrics, want: "fault cabundle-matches: has another"},
		"no annotation":            {edits: []string{injection, ""}, want: "fault cabundle-matches: no injection annotation"},
		"the operator fills it":    {edits: []string{injection, ""}, add: overEntries("default", "patch"), want: "unseen cabundle-matches: may fill"},
		"somebody else's rights":   {edits: []string{injection, ""}, add: overEntries("other", "patch"), want: "fault cabundle-matches: no pod that may"},
		"a pasted CA":              {edits: pasted, want: "fault cabundle-matches: a fixed caBundle"},
		"the user's CA":            {edits: pasted, without: []string{"Issuer"}, want: "unseen cabundle-matches: is fixed"},
		"a placeholder":            {edits: placeholder, want: "fault reapply-keeps-trust: conflict"},
		"in a chart":               {edits: placeholder, applier: Helm, want: "fault reapply-keeps-trust: Helm 4's upgrade has a conflict"},
		"a subPath":                {edits: []string{"mountPath: /pair", "subPath: tls.key"}, want: "fault secret-mounted: subPath tls.key"},
		"no mount":                 {edits: []string{"{name: pair, mountPath: /pair}", ""}, want: "fault secret-mounted: neither"},
		"through the API":          {edits: []string{"{name: pair, mountPath: /pair}", ""}, add: rights("default", "", "secrets", "get"), want: "unseen secret-mounted: through the API"},
		"another Secret":           {edits: []string{`"serving-cert"`, "other-cert"}, add: rights("default", "", "secrets", "get"), want: "fault installs: Secret serving-cert"},
	})
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// shipping has the package hold a new pair for a name, and a bundle that trusts it.
func shipping(dnsName string) example {
	end := time.Now().AddDate(1, 0, 0)
	ca := must(pki.NewCA("ca", end))
	leaf := must(ca.Issue([]string{dnsName}, end))
	return example{
		edits: []string{injection, "", "clientConfig: {", "clientConfig: {caBundle: " + encode(pki.Encode(ca.Cert)) + ", "}, without: certManager,
		add: fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: serving-cert}, data: {ca.crt: %s, cert.pem: %s, key.pem: %s}}",
			encode(pki.Encode(ca.Cert)), encode(pki.Encode(leaf.Cert)), encode(must(leaf.KeyPEM()))),
	}
}

func TestAShippedPair(t *testing.T) {
	const name = "hooks-webhook.ops.svc"
	expect(t, Judge(shipping(name).pack(t)), "fault reinstall-works: a fixed private key in key.pem")

	chart := shipping(name).pack(t)
	chart.RenderAgain = func() ([]*unstructured.Unstructured, error) { return shipping(name).objects(t), nil }
	expect(t, Judge(chart), "fault renders-stably/same: another ca.crt")

	misnamed, foreign := shipping("hooks-webhook.default.svc"), shipping(name)
	foreign.edits = shipping(name).edits
	for want, e := range map[string]example{"unseen renders-stably: one render": shipping(name), "fault secret-valid: a SAN for": misnamed, "fault cabundle-matches: unknown authority": foreign} {
		e.applier = HelmOutput
		expect(t, Judge(e.pack(t)), want)
	}
}

func TestWhoMakesTheSecret(t *testing.T) {
	job := func(hook string) string {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: maker, annotations: {helm.sh/hook: %s}}, spec: {template: {spec: {restartPolicy: Never, serviceAccountName: job, containers: [{name: a}]}}}}`, hook) +
			rights("job", "", "secrets", "create") + overEntries("job", "update")
	}
	plain, itself := []string{injection, ""}, rights("default", "", "secrets", "create")+overEntries("default", "update")
	judgeAll(t, map[string]example{
		"a hook before":              {edits: plain, without: certManager, applier: Helm, add: job("pre-install")},
		"a hook after":               {edits: plain, without: certManager, applier: Helm, add: job("post-install"), want: "fault installs-with-wait: Job maker"},
		"before, and a reader after": {edits: plain, without: certManager, applier: Helm, add: job("pre-install") + "---\n" + strings.NewReplacer("maker", "reader", "[{name: a}]", "[{args: [serving-cert]}]").Replace(job("post-install"))},
		"after, but optional":        {edits: append(plain, "secretName: serving-cert", "optional: true, secretName: serving-cert"), without: certManager, applier: Helm, add: job("post-install")},
		"the pod that needs it":      {edits: plain, without: certManager, add: itself, owner: "operator", want: "fault installs: cannot start"},
		"the user, maybe":            {edits: plain, without: certManager, want: "unseen installs: does not make"},
		"the user, as declared":      {edits: plain, without: certManager, add: itself, owner: "user"},
		"another project's kind":     {edits: plain, without: certManager, add: "{apiVersion: vault.io/v1, kind: Copy, metadata: {name: a}, spec: {to: serving-cert}}" + itself, owner: "operator"},
	})
}

func TestPods(t *testing.T) {
	budget := func(name, spec string) string {
		return fmt.Sprintf("\n---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {selector: {matchLabels: {tier: hooks}}, %s}}", name, spec)
	}
	policy := func(ingress string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: fence}, spec: {podSelector: {}, ingress: [" + ingress + "]}}"
	}
	const scaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {name: manager}, minReplicas: 2}}"
	two, onHost := []string{"replicas: 1", "replicas: 2"}, []string{inPod, "      hostNetwork: true\n" + inPod}
	judgeAll(t, map[string]example{
		"no probe":             {edits: []string{"readinessProbe: {}", ""}, want: "risk unready-without-trust: readiness probe"},
		"a startup probe":      {edits: []string{"readinessProbe", "startupProbe"}},
		"one must stay":        {add: budget("a", "minAvailable: 1"), want: "fault drain-completes: no disruption"},
		"one of two":           {edits: two, add: budget("a", "minAvailable: 1")},
		"one of an autoscaler": {add: scaler + budget("a", "minAvailable: 1")},
		"a share, rounded up":  {edits: two, add: budget("a", "minAvailable: 51%"), want: "fault drain-completes: no disruption"},
		"a share may go":       {add: budget("a", "maxUnavailable: 10%")},
		"two budgets":          {edits: two, add: budget("a", "maxUnavailable: 1") + budget("b", "maxUnavailable: 1"), want: "fault drain-completes: a and b"},
		"the host's network":   {edits: onHost, want: "fault rollout-completes/one: port of the host"},
		"with Recreate":        {edits: append(onHost, "replicas: 1", "strategy: {type: Recreate}")},
		"the Service's port":   {add: policy("{ports: [{port: 443}]}"), want: "fault network-admits: other ports"},
		"the pod's port":       {add: policy("{ports: [{port: webhook}]}")},
		"a range":              {add: policy("{from: [{ipBlock: {cidr: 192.0.2.0/24}}]}"), want: "unseen network-admits: 192.0.2.0/24"},
	})
}

func TestABundle(t *testing.T) {
	const csv = `
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: widgets.v1}
spec:
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions: {owned: [{name: "widgets.example.com"}]}
  install:
    spec:
      deployments:
        - name: manager
          spec:
            selector: {matchLabels: {app: widgets}}
            template: {metadata: {labels: {app: widgets}}, spec: {containers: [{name: a, readinessProbe: {}, ports: [{containerPort: 9443}]}]}}
  webhookdefinitions:
    - {type: ConversionWebhook, generateName: c.example.com, deploymentName: manager, targetPort: 9443, conversionCRDs: [widgets.example.com], admissionReviewVersions: [v1beta1]}
    - {type: ValidatingAdmissionWebhook, generateName: v.example.com, deploymentName: "manager", targetPort: 9443, sideEffects: None, admissionReviewVersions: [v1],
       rules: [{operations: [CREATE, UPDATE], ` + ownRule + `}]}
`
	edited := func(want string, edits ...string) example {
		return example{
			without: append([]string{"Service", "Deployment", "ValidatingWebhookConfiguration"}, certManager...), edits: []string{"size: {type: integer}", "weight: {}"},
			add: strings.NewReplacer(edits...).Replace(csv), applier: OLM, want: want,
		}
	}
	judgeAll(t, map[string]example{
		"sound":                   edited(""),
		"no such Deployment":      edited("fault webhooks-registered: other-service", `"manager"`, "other"),
		"the default port":        edited("fault served-chain-trusted: listen on 443", "targetPort: 9443,", ""),
		"pods everywhere":         edited("fault cold-start-recovers: kube-system", ownRule, onPods),
		"OLM's own group":         edited("fault installs: OLM's own group", "[example.com]", "[operators.coreos.com]"),
		"the configurations":      edited("fault installs: leave out the webhook configurations", ownRule, `apiGroups: [admissionregistration.k8s.io], apiVersions: [v1], resources: ["*"]`),
		"a name twice":            edited("fault installs: this one twice", "c.example.com", "v.example.com"),
		"another's CRD":           edited("fault installs: that the CSV owns", `"widgets.example.com"`, "gadgets.example.com"),
		"no review version":       edited("fault installs: conversionReviewVersions", "[v1beta1]", "[v2]"),
		"a refused entry":         edited("fault installs: webhook v.example.com: ", "sideEffects: None", "sideEffects: Some"),
		"a kind that OLM refuses": edited("fault installs: the kind Job", "apiVersion: operators", "{apiVersion: batch/v1, kind: Job, metadata: {name: a}}\n---\napiVersion: operators"),
		"a kind that it takes":    edited("", "apiVersion: operators", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\napiVersion: operators"),
		"converts in two modes":   edited("fault installs: only install mode", "installModes: [", "installModes: [{type: OwnNamespace, supported: true}, "),
	})
}

func TestConditionsOpenAWayRound(t *testing.T) {
	when := func(expression string) []string {
		return []string{inEntry, fmt.Sprintf("%s\n    matchConditions: [{name: a, expression: %q}]", inEntry, expression)}
	}
	judgeAll(t, map[string]example{
		"only on creation": {edits: when("request.operation == 'CREATE'"), want: "risk no-bypass: on an update"},
		"in one namespace": {edits: when("request.namespace == 'shop'"), want: "unseen no-bypass: could not be decided"},
	})
}

func TestJobsAndVariables(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: patch}, spec: {template: {metadata: {labels: {app: widgets}}, spec: {restartPolicy: Never, containers: [{name: a}]}}}}"
	inVariable := func(key string) []string {
		return []string{"volumeMounts: [{name: pair, mountPath: /pair}]", "env: [{name: PEM, valueFrom: {secretKeyRef: {name: serving-cert, key: " + key + "}}}]"}
	}
	judgeAll(t, map[string]example{
		"a Job is selected":       {add: job, want: "fault service-selects-own-pods/jobs: Job patch"},
		"it lacks the named port": {add: job, edits: []string{"targetPort: 9443", "targetPort: webhook"}},
		"the key in a variable":   {edits: inVariable("tls.key"), want: "fault secret-mounted: secretKeyRef"},
		"the CA in a variable":    {edits: inVariable("ca.crt"), want: "unseen secret-mounted: does not mount"},
	})
}
