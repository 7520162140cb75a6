//go:build cluster

package test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Each of these tests has one cluster, which --keep takes up from run to run.

const upToCases = "webhooks-registered,served-chain-trusted,accepts-valid,rejects-invalid"

func TestCharts(t *testing.T) {
	p := newProject(t).withOwnCache()
	// A digest that no image has.
	pinned := "dev@" + install.Digest(nil)
	p.write(map[string]string{
		"chart/Chart.yaml": `{apiVersion: v2, name: widget, version: 1.0.0, dependencies: [
  {name: widget, alias: op, version: "*", repository: "file://$repo/fixtures/widget-operator/chart"},
  {name: dashboards, version: 1.0.0, repository: "@theirs", condition: dashboards.enabled}]}`,
		"chart/values.yaml":         "{dashboards: {enabled: false}, op: {tag: \"" + pinned + "\", pullPolicy: Always}}",
		"chart/crds/gadgets.yaml":   crd("Gadget"),
		"chart/templates/own.yaml":  "{apiVersion: hookproof.test/v1, kind: Gadget, metadata: {name: {{ (lookup \"v1\" \"Secret\" .Release.Namespace \"licence\").metadata.name }} }}\n---\n{apiVersion: hookproof.test/v1, kind: Monitor, metadata: {name: a}}",
		"chart/templates/hook.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: dropped, annotations: {helm.sh/hook: pre-install}}, spec: {containers: [{name: a, image: none.test/none}]}}",
		"first.yaml":                crd("Monitor") + "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: licence}}",
		"values.yaml":               "op: {maker: job, optionalVolume: false, operator: {renews: false, publishes: false, readiness: listening}}",
	})
	for _, version := range []string{"3", "4"} {
		p.scenario(`install:
  helm: {chart: ./chart, valuesFiles: [values.yaml], set: [op.targetPort=https], helmVersion: `+version+`}
  patches: [{kind: Job, patch: "[{op: add, path: /spec/activeDeadlineSeconds, value: 100}]"}, {kind: Pod, patch: "$patch: delete"}]
prerequisites: [first.yaml]
certificates: {owner: installer}
`, widgetImage, widgetCases)
		p.run("run", "hookproof.yaml", "--keep", "--only", upToCases+",reapply-keeps-trust").expect(0, "6 pass")
		p.expectChanges("added the missing dependency widget", "without the missing dependency dashboards", "patched Job",
			"of Job .*: the image example.com/widget-operator:dev in place of .*@", "of Job .*IfNotPresent in place of Always", "of Deployment .*IfNotPresent")
	}
	if got := p.report().Environment.Cluster; got != report.ReusedCluster {
		t.Errorf("the second run's cluster is %s", got)
	}

	// The chart ships a placeholder for the bundle that the operator then writes.
	for version, want := range map[string]int{"3": 0, "4": 1} {
		p.scenario(widgetChart("set: [entry.caBundle=Cg==], helmVersion: "+version), widgetImage, widgetCases, selfSigned)
		p.run("run", "hookproof.yaml", "--keep", "--only", "reapply-keeps-trust").expect(want, []string{"2 pass", "conflict.*caBundle"}[want])
	}
	p.scenario(widgetChart("set: [maker=template, operator.renews=false, operator.publishes=false], helmVersion: 4"), widgetImage, widgetCases, "certificates: {owner: installer}\n")
	p.run("run", "hookproof.yaml", "--keep", "--only", "reapply-keeps-trust,uninstall-clean").expect(0, "3 pass")

	p.scenario(widgetChart(""), "  patches: [{kind: Deployment, name: misspelt, patch: \"spec: {}\"}]\n", widgetImage, widgetCases, selfSigned)
	p.run("run", "hookproof.yaml", "--keep").expect(3, "the patch for Deployment misspelt matches no rendered object")
}

func crd(kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.hookproof.test}, spec: {group: hookproof.test, scope: Namespaced,
  names: {kind: %s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, strings.ToLower(kind)+"s", kind)
}

func TestKindsOfCases(t *testing.T) {
	p := newProject(t).withOwnCache()
	const denied = "annotations: {hookproof/expect: denied, hookproof/fields: %s}"
	p.write(map[string]string{
		"parent.yaml": "{apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: parent}, spec: {size: 1}}",
		"cases.yaml": fmt.Sprintf(`{apiVersion: v1, kind: List, items: [
  {apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: parent}, spec: {size: 1}},
  {apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: child}, spec: {parent: parent}},
  {apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: orphan, `+denied+`}, spec: {parent: nobody}},
  {apiVersion: v1, kind: ConfigMap, metadata: {name: small}, data: {size: "1"}},
  {apiVersion: v1, kind: ConfigMap, metadata: {name: large, `+denied+`}, data: {size: "11"}}]}`, "spec.parent", "data.size"),
	})
	p.scenario(widgetChart("values: {scope: Cluster, conversion: used, entry: {configMaps: true, namespaceSelector: {matchLabels: {checked: \"yes\"}}}}"), widgetImage, selfSigned,
		"cases: [cases.yaml, \"$repo/fixtures/widget-operator/cases\"]\ncasePrerequisites: [parent.yaml]\ncaseNamespaceLabels: {checked: \"yes\"}\ntimeouts: {idle: 2s}\n")
	// The case `parent` must not take the prerequisite of its name along when quiet-at-rest clears up.
	p.run("run", "hookproof.yaml", "--only", upToCases+",quiet-at-rest,reapply-keeps-trust,uninstall-clean").expect(0, "8 pass", "6 valid cases", "5 denied by the webhook")
}

func TestAnOperatorThatTakesMinutesToStart(t *testing.T) {
	t.Parallel()
	// Longer than the time that is given to get back to working admission.
	p := newProject(t).scenario(widgetChart("set: [operator.startSeconds=125]"), widgetImage, widgetCases, selfSigned, "timeouts: {install: 5m}\n")
	p.run("run", "hookproof.yaml", "--only", "restart-keeps-trust,ready-implies-serving").expect(0, `installed by helm in 1[2-9]\d`, "3 pass")
}

func TestPlainManifestsAndEachSourceOfImages(t *testing.T) {
	p := newProject(t).withOwnCache()
	chart := must(helm.New(t.Context(), &scenario.Scenario{Release: scenario.Release{Install: scenario.Install{
		Helm: &scenario.Helm{Chart: "../fixtures/widget-operator/chart"},
	}}}, install.Setting{Edits: &install.Edits{}}))
	manifests := strings.Replace(string(must(objects.Format(must(chart.Objects())...))), "      containers:\n", "      containers:\n      - {name: proxy, image: \"sidecar.test/proxy:v1\"}\n", 1)
	p.write(map[string]string{"all.yaml": strings.Replace(manifests, "cpu: 100m", `cpu: "900"`, 1), "Dockerfile": "FROM scratch\nCOPY manager /\nENTRYPOINT [\"/manager\"]\n"})
	if err := images.GoBuild(t.Context(), "../fixtures/widget-operator/manager", runtime.GOARCH, p.dir+"/manager", "", "."); err != nil {
		t.Fatal(err)
	}
	const local = "localhost/hookproof-test/widget:1"
	must(onEngine("build", "--tag", local, p.dir))
	t.Cleanup(func() { must(onEngine("rmi", local)) })
	must(onEngine("save", "--output", p.dir+"/saved.tar", local))

	const plain = "install:\n  manifests: [all.yaml]\n"
	const fitted = plain + "  patches: [{kind: Deployment, patch: \"spec: {template: {spec: {containers: [{name: proxy, $patch: delete}]}}}\"}]\n"
	from := func(source string) string {
		return "images: [{name: \"example.com/widget-operator:dev\", " + source + "}]\n"
	}
	p.scenario(plain, from("archive: saved.tar"), widgetCases, selfSigned).run("run", "hookproof.yaml").expect(3, "needs the image sidecar.test/proxy:v1", "{op: remove, path: /spec/template/spec/containers/0}")
	p.scenario(fitted, from("local: localhost/hookproof-test/none"), widgetCases, selfSigned).run("run", "hookproof.yaml").expect(3, "has no image localhost/hookproof-test/none")
	for _, source := range []string{"dockerfile: Dockerfile", "local: \"" + local + "\"", "archive: saved.tar"} {
		p.scenario(fitted, from(source), widgetCases, selfSigned).run("run", "hookproof.yaml", "--keep", "--only", "accepts-valid,relocatable").expect(0, "2 pass, 1 skip")
		p.expectChanges("patched Deployment widget-main", "in place of 900, to fit the node")
	}
}

func TestBundles(t *testing.T) {
	p := newProject(t).withOwnCache()
	store := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer store.Close()
	files, reference := map[string]images.File{}, store.Listener.Addr().String()+"/bundle:v1"
	for _, file := range must(filepath.Glob("../reference-operator/deploy/bundle/*/*")) {
		files[strings.TrimPrefix(file, "../reference-operator/deploy/bundle")] = images.File{Source: file}
	}
	if err := remote.Write(must(name.NewTag(reference)), must(must(images.FromFiles(t.Context(), reference, runtime.GOARCH, files, nil)).Image(reference))); err != nil {
		t.Fatal(err)
	}
	p.scenario("install:\n  olm: {image: \""+reference+"\", installMode: OwnNamespace}\n", nimOperator, "certificates: {owner: olm}\n")
	p.run("run", "hookproof.yaml").expect(2, `does not support the install mode "OwnNamespace", only AllNamespaces`)
	for _, mode := range []string{"AllNamespaces", "OwnNamespace", "SingleNamespace", "MultiNamespace"} {
		p.scenario("install:\n  olm: {image: \""+reference+"\"}\n  patches: [{kind: ClusterServiceVersion, patch: \"spec: {installModes: [{type: "+mode+", supported: true}]}\"}]\n", nimOperator, "certificates: {owner: olm}\n")
		p.run("run", "hookproof.yaml", "--keep", "--only", upToCases).expect(0, "5 pass")
	}
}

func TestABundleThatNeedsOthers(t *testing.T) {
	p := newProject(t).withOwnCache()
	if err := os.CopyFS(p.dir+"/bundle", os.DirFS("../reference-operator/deploy/bundle")); err != nil {
		t.Fatal(err)
	}
	p.write(map[string]string{
		"bundle/metadata/dependencies.yaml": `dependencies: [{type: olm.package, value: {packageName: other, version: ">=1.0.0"}}]`,
		"gadgets.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.other.test}, spec: {group: other.test, scope: Namespaced,
  names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
	})
	const needy = `revision: 2
install:
  olm: {bundle: bundle}
  patches: [{kind: ClusterServiceVersion, patch: "spec: {customresourcedefinitions: {required: [{name: gadgets.other.test, version: v1, kind: Gadget}]}}"}]
certificates: {owner: olm}
`
	p.scenario(needy, nimOperator).run("run", "hookproof.yaml", "--keep", "--only", upToCases).expect(3, "Gadget")
	p.scenario(needy, nimOperator, "prerequisites: [gadgets.yaml]\n").run("run", "hookproof.yaml", "--keep", "--only", upToCases).expect(0, "5 pass")
	p.expectChanges("need for Gadget of other.test/v1 as met", "went without the other operators")
}

func TestAnotherModuleRunsTheChecks(t *testing.T) {
	p := newProject(t).scenario(widgetChart(""), widgetImage, widgetCases, selfSigned)
	run := consumer(t)
	if output, err := run("test", "-v", "-run", "TestWebhooks", ".", "-scenario", p.dir+"/hookproof.yaml"); err != nil || !strings.Contains(output, "--- PASS: TestWebhooks/rotation-converges") {
		t.Errorf("got %v and\n%s", err, output)
	}
	if output, err := run("run", "./alone", images.DefaultKubernetes()); err != nil || !strings.Contains(output, "kube-apiserver") {
		t.Errorf("got %v and\n%s", err, output)
	}
}

func TestAnotherModuleExtendsTheSuite(t *testing.T) {
	p := newProject(t)
	widgets := must(filepath.Abs("../fixtures/widget-operator"))
	output, err := consumer(t)("test", "-v", "-run", "TestSuite", ".", "-widgets", widgets, "-reports", p.dir+"/artifacts")
	if err != nil || !strings.Contains(output, "--- PASS: TestSuite/x-large") || !strings.Contains(output, "--- PASS: TestSuite/own") {
		t.Fatalf("got %v and\n%s", err, output)
	}
	p.run("gate", "artifacts").expect(0, "x-small failed under a waiver")
	p.write(map[string]string{"policy.yaml": "{apiVersion: hookproof/v1, kind: Policy, checks: [x-large, x-other]}"})
	p.run("gate", "artifacts", "--policy", "policy.yaml").expect(1, "missing from the report: x-other", "x-small failed under a waiver that the policy does not allow")
}
