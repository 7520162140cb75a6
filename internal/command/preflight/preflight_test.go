package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/operator/release"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// attempt is the sound package of the static rules, with some changes.
type attempt struct {
	// edits are pairs of old and new text, and more is added at the end.
	edits []string
	more  string
	// values make it a chart.
	values string
	// install is added to the scenario's, and owner replaces its certificates.
	install, owner string
	options        Options
}

func (a attempt) hold(t *testing.T) (*release.Definition, Supplies, error) {
	t.Helper()
	sound, err := os.ReadFile("../../judge/static/testdata/sound.yaml")
	if err != nil {
		t.Fatal(err)
	}
	path := "  manifests: [chart/templates/all.yaml]\n"
	if a.values != "" {
		path = "  namespace: ops\n  helm:\n    chart: chart\n"
	}
	dir := testfiles.Write(t, map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: widgets, version: 1.0.0}",
		"chart/values.yaml":        a.values,
		"chart/templates/all.yaml": strings.NewReplacer(a.edits...).Replace(string(sound)) + "---\n" + a.more,
		"s.yaml":                   "apiVersion: hookproof/v1\nkind: Scenario\nname: s\ncertificates: " + cmp.Or(a.owner, "{owner: cert-manager}") + "\ninstall:\n" + path + a.install,
	})
	loaded, err := scenario.Load(filepath.Join(dir, "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	definition, err := release.Define(t.Context(), loaded, "")
	if err := cmp.Or(err, definition.LoadPackage(t.Context(), false)); err != nil {
		t.Fatal(err)
	}
	supplies, err := Hold(t.Context(), &definition, a.options)
	return &definition, supplies, err
}

func describe(supplies Supplies) string {
	words := supplies.Namespaces
	for _, addon := range supplies.Addons {
		words = append(words, addon.Name)
	}
	for _, crd := range supplies.StandIns {
		words = append(words, crd.GetName())
	}
	if values := supplies.Values; values != nil {
		words = append(words, fmt.Sprint(values.CA, values.Base64))
	}
	return strings.Join(words, " ")
}

const (
	injection = "cert-manager.io/inject-ca-from: ops/serving"
	user      = "{owner: user, secret: serving-cert}"
	mayCreate = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [''], resources: [secrets], verbs: [create]}]}\n---\n" +
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: default}]}\n"
)

// uncertified takes cert-manager out of the package, and makes further edits.
func uncertified(edits ...string) []string {
	return append(edits, "{apiVersion: cert-manager.io", "# ", injection, "")
}

func withBundle(template string) []string {
	return uncertified("clientConfig: {", "clientConfig: {caBundle: "+template+", ")
}

func withEnv(source string) []string {
	return []string{"readinessProbe: {}", "env: [{name: A, valueFrom: " + source + "}]"}
}

func object(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, %s}}\n---\n", apiVersion, kind, metadata)
}

func TestWhatIsSupplied(t *testing.T) {
	asksOpenShift := []string{"name: hooks-webhook}", "name: hooks-webhook, annotations: {service.beta.openshift.io/serving-cert-secret-name: serving-cert}}"}
	for name, test := range map[string]struct {
		attempt
		want string
	}{
		"nothing":              {attempt{}, ""},
		"a namespace":          {attempt{more: object("v1", "ConfigMap", "namespace: other") + object("v1", "Secret", "namespace: kube-system")}, "other"},
		"no shipped namespace": {attempt{more: object("v1", "Namespace", "") + object("v1", "ConfigMap", "namespace: x")}, ""},
		"another's kind":       {attempt{more: object("monitoring.example.org/v1", "ServiceMonitor", "") + object("monitoring.example.org/v2", "ServiceMonitor", "")}, "servicemonitors.monitoring.example.org"},
		"no misspelt kind": {attempt{more: object("apps/v1", "Deploymnt", "") + object("example.com/v1", "Widgit", "") + object("app/v1", "Gadget", "") +
			object("example.org/v1", "Widget", "") + object("networking.k8.io/v1", "NetworkPolicy", "") + object("cert-manager.io/v1", "Isuer", "")}, ""},
		"cert-manager":             {attempt{edits: uncertified(injection, "cert-manager.io/inject-ca-from-secret: ops/ca"), owner: user}, "cert-manager"},
		"the service CA":           {attempt{edits: uncertified(asksOpenShift...), owner: "{owner: operator}"}, "service-ca"},
		"no rival of cert-manager": {attempt{edits: append(asksOpenShift, injection, injection+", service.beta.openshift.io/inject-cabundle: 'true'")}, ""},
		"a CA in base64":           {attempt{edits: withBundle("{{ .Values.a.anchor | quote }}"), values: "{caBundle: '', a: {anchor: b2xk}}", owner: user}, "a.anchor[ca]"},
		"a CA as PEM":              {attempt{edits: withBundle("{{ .Values.root | default \"\" | b64enc | quote }}"), values: "{}", owner: user}, "root[]"},
		"a required CA":            {attempt{edits: withBundle(`{{ required "give it" .Values.root | quote }}`), values: "{}", owner: user}, "root[ca]"},
		"no CA beside an injector": {attempt{edits: withBundle("{{ .Values.root | quote }}")[:4], values: "{root: ''}", owner: user}, "cert-manager"},
	} {
		t.Run(name, func(t *testing.T) {
			_, supplies, err := test.hold(t)
			if got := describe(supplies); err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}

func TestTheInstallGoesWhereTheEntriesCall(t *testing.T) {
	definition, _, err := attempt{}.hold(t)
	if got := definition.Path.Describe().Namespace; err != nil || got != "ops" || len(definition.Edits.Changes()) != 1 {
		t.Errorf("got %s, %v and the changes %q", got, err, definition.Edits.Changes())
	}
}

func TestTheFoundValueTakesTheHarnesssCA(t *testing.T) {
	definition, _, err := attempt{edits: withBundle("{{ .Values.root | quote }}"), values: "{root: b2xk}", owner: user}.hold(t)
	entries, entriesErr := definition.Path.Entries()
	if err := cmp.Or(err, entriesErr); err != nil || !strings.HasPrefix(string(entries[0].Bundle()), "-----BEGIN CERTIFICATE") {
		t.Errorf("got %v and %v", entries, err)
	}
}

func onlyIf(condition string) []string {
	return []string{"apiVersion: admissionregistration", "{{ if " + condition + " }}\napiVersion: admissionregistration", "resources: [widgets]}]", "resources: [widgets]}]\n{{ end }}"}
}

func TestWhatIsLacking(t *testing.T) {
	license := withEnv("{secretKeyRef: {name: license, key: token}}")
	for name, test := range map[string]struct {
		attempt
		// want is a part of the message, or nothing if the scenario is to run.
		want string
	}{
		"required values":       {attempt{values: "{}", more: `# {{ required "a" .Values.a }} {{ .Values.b | required "b" }}`}, "- \"a=VALUE\"\n          - \"b=VALUE\""},
		"refused values":        {attempt{values: "{}", more: `# {{ fail "choose a mode" }}`}, "choose a mode"},
		"only a cluster":        {attempt{values: "{}", more: `# {{ if not (lookup "v1" "Namespace" "" "default") }}{{ fail "no cluster" }}{{ end }}`}, ""},
		"a broken template":     {attempt{values: "{}", more: `# {{ .Values.a.b.c }}`}, ""},
		"a switch":              {attempt{edits: onlyIf(".Values.webhook.enabled"), values: "{webhook: {enabled: false, debug: false}}"}, "set:\n          - \"webhook.enabled=true\""},
		"three switches":        {attempt{edits: onlyIf("and .Values.tls .Values.webhook (not .Values.disableAdmission)"), values: "{tls: false, webhook: false, disableAdmission: true}"}, "disableAdmission=false"},
		"no switch helps":       {attempt{edits: onlyIf("false"), values: "{webhook: false}"}, ""},
		"a Secret":              {attempt{edits: license, more: mayCreate}, "stringData:\n      \"token\": VALUE"},
		"an optional Secret":    {attempt{edits: withEnv("{secretKeyRef: {name: license, key: token, optional: true}}")}, ""},
		"a suite's own set-up":  {attempt{edits: license, options: Options{HasOwnSetUp: true}}, ""},
		"a stand-in's Secret":   {attempt{edits: license, more: "{apiVersion: vault.example.org/v1, kind: Fetched, metadata: {name: license}}"}, "Secret license"},
		"a Job's Secret":        {attempt{edits: license, more: mayCreate + "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {containers: [{name: c}]}}}}"}, ""},
		"a ConfigMap":           {attempt{edits: withEnv("{configMapKeyRef: {name: settings, key: mode}}")}, "kind: ConfigMap"},
		"the wrong owner":       {attempt{edits: uncertified(), owner: "{owner: operator}"}, "owner: user\n      secret: \"serving-cert\""},
		"the user's other name": {attempt{edits: uncertified(), owner: "{owner: user, secret: other}"}, "secret: \"serving-cert\""},
		"the operator's fault":  {attempt{edits: uncertified(), more: mayCreate, owner: "{owner: operator}"}, ""},
		"a misnamed Secret":     {attempt{edits: []string{`"serving-cert"`, "other-cert"}}, ""},
		"a placeholder":         {attempt{edits: []string{"clientConfig: {", "clientConfig: {caBundle: '${CA_BUNDLE}', "}}, `{op: remove, path: "/webhooks/0/clientConfig/caBundle"}`},
		"a script's variable":   {attempt{edits: []string{"readinessProbe: {}", "args: ['${HOME}']"}}, ""},
		"its own kind's CRD":    {attempt{edits: []string{"apiGroups: [example.com]", "apiGroups: [other.org]"}, more: object("other.org/v1", "Widget", "")}, "prerequisites: [PATH]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := test.hold(t)
			if test.want == "" && err != nil || test.want != "" && (!errors.As(err, &Lacks{}) || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestThePastedLinesMendTheScenario(t *testing.T) {
	for name, a := range map[string]attempt{
		"a placeholder": {edits: []string{"clientConfig: {service: {namespace: ops", "clientConfig: {caBundle: '${CA}', service: {namespace: '${NAMESPACE}'"}},
		"a switch":      {edits: onlyIf(".Values.webhook"), values: "{webhook: false}"},
	} {
		var lacks Lacks
		if _, _, err := a.hold(t); !errors.As(err, &lacks) {
			t.Fatalf("%s: got %v", name, err)
		}
		a.install = strings.TrimPrefix(strings.TrimPrefix(lacks[0].Paste, "install:\n"), "  helm:\n")
		if _, _, err := a.hold(t); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
