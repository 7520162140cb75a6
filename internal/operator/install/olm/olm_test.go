package olm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func csv(version string) string {
	return fmt.Sprintf(`apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: widgets.v%[1]s}
spec:
  version: %[1]s
  installModes: [{type: OwnNamespace, supported: true}, {type: SingleNamespace, supported: true}, {type: AllNamespaces, supported: false}]
  install: {strategy: deployment, spec: {deployments: [{name: manager, spec: {template: {spec: {containers: [{name: a, image: widgets}]}}}}]}}
  webhookdefinitions:
    - {type: MutatingAdmissionWebhook, generateName: m.example.com, webhookPath: /m, rules: [{operations: [CREATE], apiGroups: [a], apiVersions: [v1], resources: [b]}]}
    - {type: ConversionWebhook, generateName: c.example.com, conversionCRDs: [widgets.example.com]}
`, version)
}

func crd(plural, group, version, kind string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {names: {kind: %s}, versions: [{name: %s}]}}\n---\n",
		plural, group, kind, version)
}

// load makes a path of two bundles, with some files replaced.
func load(t *testing.T, mode string, replaced map[string]string) (*path, error) {
	const metadata = "annotations: {operators.operatorframework.io.bundle.package.v1: widgets}"
	dir := testfiles.Write(t, map[string]string{
		"new/metadata/annotations.yaml": metadata, "new/manifests/csv.yaml": csv("2.0.0"), "new/manifests/crd.yaml": crd("widgets", "example.com", "v1", "Widget"),
		"old/metadata/annotations.yaml": metadata, "old/manifests/csv.yaml": csv("1.0.0"),
		"s.yaml": `{apiVersion: hookproof/v1, kind: Scenario, name: s, certificates: {owner: olm},
  install: {olm: {bundle: new` + mode + `}}, upgradeFrom: {install: {olm: {bundle: old}}}}`,
	})
	testfiles.WriteInto(t, dir, replaced)
	s, err := scenario.Load(filepath.Join(dir, "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := New(t.Context(), s, install.Setting{Edits: &install.Edits{}})
	p, _ := loaded.(*path)
	return p, err
}

func TestBundlesThatCannotBeInstalled(t *testing.T) {
	for want, replaced := range map[string]map[string]string{
		"names no package":         {"new/metadata/annotations.yaml": "annotations: {}"},
		"no ClusterServiceVersion": {"new/manifests/csv.yaml": ""},
		"another name and version": {"old/manifests/csv.yaml": csv("2.0.0")},
		"supports no install mode": {"new/manifests/csv.yaml": strings.ReplaceAll(csv("2.0.0"), "true", "false")},
	} {
		if _, err := load(t, "", replaced); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheCasesNamespaceIsAlwaysWatched(t *testing.T) {
	for mode, want := range map[string]string{
		"":                            "[hookproof-cases] false",
		", installMode: OwnNamespace": "[operator-system] true",
	} {
		p, err := load(t, mode, nil)
		if got := fmt.Sprint(p.targetNamespaces(), p.Describe().WatchesOwnNamespace); err != nil || got != want {
			t.Errorf("%q: got %s, %v", mode, got, err)
		}
	}
	if _, err := load(t, ", installMode: AllNamespaces", nil); !strings.Contains(fmt.Sprint(err), "only SingleNamespace, OwnNamespace") {
		t.Errorf("got %v", err)
	}
}

func TestEntriesAreTheWebhookDefinitions(t *testing.T) {
	p, err := load(t, "", nil)
	entries, entriesErr := p.Entries()
	got := fmt.Sprintln(entries, entries[0].Path(), entries[0].Triggers(), entries[1].Unused)
	if errors.Join(err, entriesErr) != nil || got != "[mutating entry m.example.com conversion entry widgets.example.com] /m [CREATE a/v1 b] true\n" {
		t.Errorf("got %s, %v", got, err)
	}
}

// onCluster has OLM's kinds, and the test plays OLM.
type onCluster struct {
	*testing.T
	*testcluster.Cluster
	*path
}

func newCluster(t *testing.T) onCluster {
	p, err := load(t, "", nil)
	c := onCluster{t, testcluster.New(t, testcluster.Operator{}), p}
	c.must(errors.Join(err, c.Client.EnsureNamespace(t.Context(), p.namespace, nil)))
	const group = "operators.coreos.com"
	c.Apply(crd("operatorgroups", group, "v1", "OperatorGroup") + crd("subscriptions", group, "v1alpha1", "Subscription") + crd("catalogsources", group, "v1alpha1", "CatalogSource") +
		crd("installplans", group, "v1alpha1", "InstallPlan") + crd("clusterserviceversions", group, "v1alpha1", "ClusterServiceVersion"))
	return c
}

func (c onCluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c onCluster) offerPlan(version, status string) {
	c.Apply(fmt.Sprintf(`{apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan, metadata: {name: plan, namespace: %s}, spec: {clusterServiceVersionNames: [widgets.v%s]}, status: %s}`,
		c.namespace, version, status))
	c.must(c.Client.Patch(c.Context(), c.ref("subscriptions", "widgets"), types.MergePatchType, kube.Nested("plan", "status", "installPlanRef", "name")))
}

func (c onCluster) installCSV(version, phase string) {
	c.Apply(strings.Replace(csv(version), "metadata: {", "metadata: {namespace: "+c.namespace+", ", 1) + "status: {phase: " + phase + "}")
}

func (c onCluster) lacks(want string) error {
	c.Helper()
	err := c.Done(c.Context(), c.Client)
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		c.Errorf("got %v, want %q", err, want)
	}
	return err
}

func TestAnInstallIsDoneOnlyWhenItsOwnCSVStandsAlone(t *testing.T) {
	c := newCluster(t)
	c.must(c.Install(t.Context(), c.Client))
	if spec := fmt.Sprint(c.Get(c.ref("subscriptions", "widgets")).Object["spec"]); !strings.Contains(spec, "Automatic") || !strings.Contains(spec, "startingCSV:widgets.v2.0.0") {
		t.Errorf("the Subscription: %s", spec)
	}
	_ = c.lacks("an InstallPlan for widgets.v2.0.0; found none")
	c.offerPlan("2.0.0", `{phase: Failed, conditions: [{type: Installed, status: "False", message: a bad CRD}]}`)
	if err := c.lacks("a bad CRD"); !errors.As(err, &await.Final{}) {
		t.Error("a failed plan must end the wait")
	}
	c.offerPlan("2.0.0", "{phase: Complete}")
	c.installCSV("1.0.0", "Succeeded")
	_ = c.lacks("no CSV")
	c.installCSV("2.0.0", "Installing")
	_ = c.lacks("in phase Installing")
	c.installCSV("2.0.0", "Succeeded")
	_ = c.lacks("the earlier CSV to be removed")
	c.must(c.Client.Delete(t.Context(), CSV("widgets.v1.0.0").Ref(c.namespace)))
	_ = c.lacks("")

	c.must(c.Uninstall(t.Context(), c.Client))
	if left := strings.Join(c.Inventory(), " "); strings.Contains(left, " subscriptions/") || strings.Contains(left, " clusterserviceversions/") {
		t.Errorf("left: %s", left)
	}
}

func TestTheEarlierReleaseIsApprovedByItself(t *testing.T) {
	c := newCluster(t)
	c.must(c.subscribe(t.Context(), c.Client, c.earlier, "Manual"))
	c.offerPlan("1.0.0", "{}")
	c.must(c.InstallEarlier(t.Context(), c.Client))
	if plan := fmt.Sprint(c.Get(c.ref("installplans", "plan")).Object["spec"]); !strings.Contains(plan, "approved:true") {
		t.Errorf("got %s", plan)
	}
	c.timeout = 1
	if err := c.Upgrade(t.Context(), c.Client); !strings.Contains(fmt.Sprint(err), "an InstallPlan for widgets.v2.0.0") {
		t.Errorf("the earlier plan must not count for the upgrade: got %v", err)
	}
}

func TestScalingAndRestartingGoThroughTheCSV(t *testing.T) {
	c := newCluster(t)
	c.installCSV("2.0.0", "Succeeded")
	workload := objects.Ref{Resource: objects.Deployments, Namespace: c.namespace, Name: "manager"}
	c.must(errors.Join(c.Scale(t.Context(), c.Client, workload, 3), c.Restart(t.Context(), c.Client, workload)))
	if spec := fmt.Sprint(c.Get(CSV("widgets.v2.0.0").Ref(c.namespace))); !strings.Contains(spec, "replicas:3") || !strings.Contains(spec, "restartedAt") {
		t.Errorf("got %s", spec)
	}
	workload.Name = "other"
	if err := c.Restart(t.Context(), c.Client, workload); !strings.Contains(fmt.Sprint(err), "not in the CSV") {
		t.Errorf("got %v", err)
	}
}

// delivered is a destination that counts what it is given.
type delivered struct{ archives int }

func (d *delivered) Deliver(context.Context, images.Archive) error {
	d.archives++
	return nil
}
func (*delivered) Reference(image string) string { return image }
func (*delivered) Pinned(_ context.Context, image string) (string, error) {
	return image + "@pinned", nil
}

func TestABundleThatIsEditedBecomesAnotherImage(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	p, err := load(t, "", nil)
	destination := &delivered{}
	cluster := addons.Cluster{Arch: "amd64", Images: destination}
	plain, plainErr := p.current.deliver(t.Context(), cluster, p.edits)
	p.edits.UseImage(scenario.Image{Name: "widgets"}, "registry.test/widgets:v2")
	edited, editedErr := p.current.deliver(t.Context(), cluster, p.edits)
	if err := errors.Join(err, plainErr, editedErr); err != nil || plain == edited || !strings.HasSuffix(edited, "@pinned") || destination.archives != 2 {
		t.Errorf("got %s and %s, %v", plain, edited, err)
	}
}
