package scaffold

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func baseNames(files []string) string {
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file))
	}
	return strings.Join(names, " ")
}

func TestFilesThatAreNoManifestsOfThePackageArePassedOver(t *testing.T) {
	dir := repository(t, map[string]string{
		"deploy/a.yaml":      deployments("image: op"),
		"deploy/script.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {run: "echo ${HOME} {{ .A }}"}}`,
		"deploy/kind.yaml":   "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n",
		"deploy/values.yaml": "replicas: 2",
		"deploy/hook.yaml":   configuration("caBundle: ${CA_BUNDLE}"),
		"deploy/go.yaml":     "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Name }}\n{{ end }}",
		"more/b.yaml":        crd("Thing"),
	})
	text, s := initIn(t, dir, "deploy,more")
	if got := baseNames(s.Install.Manifests); got != "a.yaml script.yaml more" {
		t.Errorf("got %s", got)
	}
	for _, want := range []string{"kind.yaml configures a tool", "values.yaml holds no manifest", "hook.yaml is a template", "go.yaml is a template"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	testfiles.WriteInto(t, dir, map[string]string{"deploy/typo.yaml": "apiVersion: v1\nkind: Service\nmetadata: [\n"})
	if err := Write(t.Context(), io.Discard, Request{Paths: []string{"deploy"}}); err == nil || !strings.Contains(err.Error(), "typo.yaml") {
		t.Errorf("a manifest with a mistake gave %v", err)
	}
}

func TestAChartWithValuesFilesAndManifestsBesideIt(t *testing.T) {
	files := offByDefault(".Values.webhook.enabled")
	files["on.yaml"], files["crds/a.yaml"] = "webhook: {enabled: true}", crd("Other")
	t.Chdir(testfiles.Write(t, files))
	var out strings.Builder
	err := Write(t.Context(), &out, Request{Paths: []string{"crds", "chart"}, ValuesFiles: []string{"on.yaml"}})
	if text := out.String(); err != nil || !strings.Contains(text, "valuesFiles:\n      - ./on.yaml\n") || !strings.Contains(text, "  - ./crds\n") || strings.Contains(text, "set:") {
		t.Errorf("%v, with\n%s", err, text)
	}
	if err := Write(t.Context(), io.Discard, Request{Paths: []string{"chart", "config/samples"}}); err == nil || !strings.Contains(err.Error(), "both packages") {
		t.Errorf("two packages gave %v", err)
	}
}

// The parts of a sound webhook.
const (
	soundEntry = `---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: a, annotations: {cert-manager.io/inject-ca-from: "{{ .Release.Namespace }}/a"}}
webhooks:
  - name: a.op.test
    sideEffects: None
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    clientConfig: {service: {name: a, namespace: "{{ .Release.Namespace }}"}}
`
	soundService     = "---\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {app: a}, ports: [{port: 443, targetPort: 9443}]}}\n"
	soundCertificate = "---\n{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: a}, spec: {selfSigned: {}}}\n" +
		"---\n{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: serving, issuerRef: {name: a}, dnsNames: ['a.{{ .Release.Namespace }}.svc']}}\n"
	soundPods = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers: [{name: a, image: x.io/op, command: [/op], ports: [{containerPort: 9443}], volumeMounts: [{name: cert, mountPath: /certs}]}]
      volumes: [{name: cert, secret: {secretName: serving}}]
`
	sound = soundEntry + soundService + soundCertificate + soundPods
)

func when(condition, templates string) string {
	return "{{ if " + condition + " }}\n" + templates + "{{ end }}\n"
}

func TestAWebhookThatNeedsThreeValues(t *testing.T) {
	const values = "{webhook: {enabled: false, service: {create: false}, debug: false}, certManager: {enabled: false}}"
	for _, templates := range []string{
		when("and .Values.webhook.enabled .Values.webhook.service.create .Values.certManager.enabled", soundEntry+soundService+soundCertificate),
		when(".Values.webhook.enabled", soundEntry) + when(".Values.webhook.service.create", soundService) + when(".Values.certManager.enabled", soundCertificate),
	} {
		if text, s := initChart(t, values, templates+soundPods, nil); len(s.Install.Helm.Set) != 3 || strings.Contains(text, "debug=") || strings.Contains(text, "finds this") {
			t.Error(text)
		}
	}
}

func TestAFaultUnderTheDefaultsIsMarkedAndNotHidden(t *testing.T) {
	text, s := initChart(t, "webhook: {service: false}", soundEntry+when(".Values.webhook.service", soundService)+soundCertificate+soundPods, nil)
	if len(s.Install.Helm.Set) > 0 || !strings.Contains(text, "`hookproof lint` finds this") {
		t.Error(text)
	}
}

func TestACAValueWhoseDefaultIsTheMaintainersOwn(t *testing.T) {
	text, s := initChart(t, "tls: {caBundle: b2xk}", configuration("caBundle: {{ quote .Values.tls.caBundle }}")+needsSecret, nil)
	if got := fmt.Sprint(s.Certificates.Values); got != "&{tls.caBundle   [ca]}" {
		t.Error(text)
	}
}

func hook(phase, container string) string {
	return "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: h, annotations: {helm.sh/hook: " + phase + "}}, spec: {template: {spec: {containers: [{" + container + "}]}}}}\n"
}

func TestAHookThatRunsAProgramFromElsewhere(t *testing.T) {
	files := map[string]string{"Dockerfile": bare + "RUN go build -o /op .\nCOPY --from=x.io/tools /migrate /migrate"}
	text, s := initChart(t, "", sound+hook("pre-upgrade", "image: x.io/op, command: [/migrate]"), files)
	if s.Images[0].Go == "" || !strings.Contains(text, "the hook Job h runs /migrate") || !strings.Contains(text, "The real build is {dockerfile: ./Dockerfile") {
		t.Error(text)
	}
	text, s = initChart(t, "", sound+hook("pre-install", "image: x.io/op, command: [/migrate]"), files)
	if s.Images[0].Dockerfile == "" || !strings.Contains(text, "since a container runs /migrate") {
		t.Error(text)
	}
}

func TestAJobThatMakesTheCertificateGetsAStandIn(t *testing.T) {
	templates := configuration("{}") + deployments("image: op") + when(".Values.job.enabled", hook("pre-install", "image: x.io/maker, args: [--secret-name=serving]"))
	if text, _ := initChart(t, "job: {enabled: true}", templates, nil); strings.Contains(text, "does without") || !strings.Contains(text, "Job h sets up the certificate") {
		t.Error(text)
	}
}

func TestTheSamplesThatTogetherSetTheMostFieldsAreKept(t *testing.T) {
	thing := func(spec string) string {
		return "{apiVersion: op.test/v1, kind: Thing, metadata: {name: a}, spec: {" + spec + "}}"
	}
	files := map[string]string{
		"examples/wide.yaml": thing("a: 1, b: 1, c: 1"), "examples/deep.yaml": thing("a: 1, d: [{e: {f: 1}}], labels: {x: a}"), "examples/rare.yaml": thing("d: [{g: 1}]"),
	}
	for i := range 20 {
		files[fmt.Sprintf("config/samples/a%d.yaml", i)] = thing(fmt.Sprintf("a: 1, labels: {key%d: a}", i))
	}
	if text, s := initChart(t, "", configuration("{}")+crd("Thing"), files); baseNames(s.Cases) != "a0.yaml deep.yaml rare.yaml wide.yaml" {
		t.Error(text)
	}
}

func TestAnInjectorsPodsComeFromWorkloads(t *testing.T) {
	workload := func(annotation string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {metadata: {annotations: {" + annotation + ": a}}, spec: {containers: [{name: a}]}}}}"
	}
	files := map[string]string{"examples/a.yaml": workload("inject"), "examples/b.yaml": workload("inject"), "examples/c.yaml": workload("other"), "config/d.yaml": workload("third")}
	if text, s := initChart(t, "", sound, files); baseNames(s.PodsFrom) != "a.yaml c.yaml" || len(s.Cases) > 0 || !s.UnverifiedCases {
		t.Error(text)
	}
}

func TestTheReleaseToUpgradeFrom(t *testing.T) {
	for tags, want := range map[string]string{
		"":                                   "",
		"v1.9.0 v1.10.0 v1.11.0-rc.1":        "v1.10.0",
		"v0.0.0 chart/v0.9.0 chart/v0.15.1":  "chart/v0.15.1",
		"api/v3.0.0 deploy-1.0.0 sdk/v2.0.0": "deploy-1.0.0",
		"20260313v2":                         "20260313v2",
	} {
		dir := repository(t, map[string]string{"deploy/a.yaml": deployments("image: op")})
		git := func(line string) {
			args := strings.Fields("-c user.name=a -c user.email=a@a.test -c commit.gpgsign=false -c tag.gpgsign=false " + line)
			if _, err := (command.Command{Program: "git", Args: args, Dir: dir}).Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		git("add .")
		git("commit -m a")
		for tag := range strings.FieldsSeq(tags) {
			git("tag " + tag)
		}
		git("commit --allow-empty -m b")
		text, s := initIn(t, dir, "deploy")
		if (s.UpgradeFrom != nil) != (want != "") || want != "" && s.UpgradeFrom.Tag != want {
			t.Errorf("with %q:\n%s", tags, text)
		}
		testfiles.WriteInto(t, dir, map[string]string{"deploy/new.yaml": deployments("image: op")})
		if text, s := initIn(t, dir, "deploy/new.yaml"); s.UpgradeFrom != nil || want != "" && !strings.Contains(text, "has no ./deploy/new.yaml") {
			t.Errorf("with a package that is newer than %q:\n%s", tags, text)
		}
	}
}

func TestWhatThePreflightSuppliesIsWrittenDown(t *testing.T) {
	entry := strings.Replace(soundEntry, "inject-ca-from:", "inject-ca-from-secret:", 1)
	const more = "---\n{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a, namespace: metrics}}\n"
	text, s := initChart(t, "", entry+soundService+soundPods+more, nil)
	if fmt.Sprint(s.Addons) != "[cert-manager]" || !strings.Contains(text, "stand-in CRD") || strings.Contains(text, "their-crds") || !strings.Contains(text, "does not ship: metrics") {
		t.Error(text)
	}
}

func TestWhatThePreflightRefusesIsMarked(t *testing.T) {
	needy := strings.Replace(soundPods, "command: [/op],", "envFrom: [{secretRef: {name: licence}}],", 1)
	text, _ := initChart(t, "", soundEntry+soundService+soundCertificate+needy, nil)
	if !strings.Contains(text, "refuses this scenario") || !strings.Contains(text, "licence") || strings.Contains(text, "hookproof-init-") {
		t.Error(text)
	}
}
