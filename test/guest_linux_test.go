//go:build cluster

package test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// theirs is a kept cluster that stands for somebody else's.
type theirs struct {
	*project
	*kube.Client
	kubeconfig string
}

func upWith(t testing.TB, parts ...string) theirs {
	p := newProject(t).withOwnCache().scenario(parts...)
	if p.run("up", "hookproof.yaml", "--kubeconfig", "kubeconfig").expect(0); t.Failed() {
		t.FailNow()
	}
	return theirs{p, must(kube.Open(p.dir + "/kubeconfig")), p.dir + "/kubeconfig"}
}

// serveRegistry answers at one loopback address, on this host and inside the node. That needs root.
func (c theirs) serveRegistry() string {
	store := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	c.t.Cleanup(store.Close)
	network := must(os.Open("/proc/" + must(onEngine("inspect", "--format", "{{.State.Pid}}", c.nodes()[0])) + "/ns/net"))
	defer network.Close()
	inside := make(chan net.Listener)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		inside <- must(must(net.Listen, unix.Setns(int(network.Fd()), unix.CLONE_NEWNET))("tcp", store.Listener.Addr().String()))
	}()
	listener := <-inside
	go func() { _ = store.Config.Serve(listener) }() // until the clean-up
	return store.Listener.Addr().String() + "/team"
}

// inventory lists every object but those that Kubernetes keeps making, with the content of those that a check may change.
func (c theirs) inventory() (lines []string) {
	lists, _ := c.Discovery().ServerPreferredResources() // a group that has just gone lists nothing
	for resource := range must(discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))) {
		if slices.Contains([]string{"events", "pods", "replicasets", "leases", "certificatesigningrequests"}, resource.Resource) {
			continue
		}
		list, err := c.Dynamic.Resource(resource).List(c.t.Context(), metav1.ListOptions{})
		for i := 0; err == nil && i < len(list.Items); i++ {
			object, content := list.Items[i], []any{}
			if slices.Contains([]schema.GroupVersionResource{objects.Secrets, objects.Validating, objects.Mutating, objects.Deployments}, resource) {
				content = []any{object.Object["data"], object.Object["webhooks"], object.Object["spec"], object.GetAnnotations()[kube.TouchedAnnotation]}
			}
			lines = append(lines, fmt.Sprintf("%s %s/%s %.4x", resource.Resource, object.GetNamespace(), object.GetName(), sha256.Sum256(must(json.Marshal(content)))))
		}
	}
	return lines
}

// expectAsBefore gives the cluster time to finish the deletions that were asked for.
func (c theirs) expectAsBefore(before []string) {
	c.t.Helper()
	err := c.Await(c.t.Context(), "the cluster to be as before", time.Minute, func(context.Context) error {
		now, was := sets.New(c.inventory()...), sets.New(before...)
		if !now.Equal(was) {
			return fmt.Errorf("it gained %q and lost %q", sets.List(now.Difference(was)), sets.List(was.Difference(now)))
		}
		return nil
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

func TestRunsOnSomebodyElsesCluster(t *testing.T) {
	// Their own operator, which no run may take for its own or remove.
	c := upWith(t, widgetChart(""), "  namespace: theirs\n", widgetImage, widgetCases, selfSigned)
	before := c.inventory()
	run := []string{"run", "hookproof.yaml", "--kubeconfig", c.kubeconfig, "--registry", c.serveRegistry()}

	c.scenario(widgetChart(""), widgetImage, widgetCases, selfSigned).run(run...).expect(2, "is on the cluster already")
	c.expectAsBefore(before)

	c.scenario("install: {kustomize: {path: \"$repo/reference-operator/deploy/kustomize\"}}\n", nimOperator, "certificates: {owner: cert-manager}\n")
	c.run(append(run, "--disrupt")...).expect(0, "19 pass, 1 skip", "3 entries")
	c.expectChanges("the image 127.0.0.1:.*/team/nim-operator@sha256")
	c.expectAsBefore(before)

	c.scenario("install: {olm: {bundle: \"$repo/reference-operator/deploy/bundle\"}}\n", nimOperator, "certificates: {owner: olm}\n")
	c.start(run...).untilPrinted("rejects-invalid").signal(syscall.SIGINT).expect(4, "pass +installs")
	c.expectAsBefore(before)

	c.scenario("install: {helm: {chart: \"$repo/reference-operator/deploy/helm\"}}\n", nimOperator, selfSigned)
	live := c.start(run...).untilPrinted("installs")
	c.run("down", "--kubeconfig", c.kubeconfig).expect(3, "another run is using this cluster")
	live.signal(syscall.SIGKILL)
	c.run(run...).expect(2, "hookproof down --kubeconfig")
	c.run("down", "--kubeconfig", c.kubeconfig).expect(0, "removed")
	c.expectAsBefore(before)

	// Helm would wait three minutes for this hook.
	c.write(map[string]string{
		"chart/Chart.yaml":          "{apiVersion: v2, name: op, version: 1.0.0}",
		"chart/templates/hook.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: pre-install}}, spec: {containers: [{name: a, image: \"" + run[5] + "/none:v1\"}]}}",
	})
	c.scenario("install: {helm: {chart: chart}}\n", selfSigned).run(run[:4]...).expect(3, "the node cannot get the image .*/team/none:v1")
	c.expectAsBefore(before)
}

func TestAnExistingOperator(t *testing.T) {
	c := upWith(t, "install: {helm: {chart: \"$repo/reference-operator/deploy/helm\"}}\n", nimOperator, selfSigned)
	c.scenario("install: {existing: {}, namespace: operator-system}\ncases: [\"$repo/fixtures/nim\"]\ncaseNamespace: for-cases\n", selfSigned)
	before := c.inventory()
	run := func(flags string) *process {
		return c.start(append([]string{"run", "hookproof.yaml", "--kubeconfig", c.kubeconfig}, strings.Fields(flags)...)...)
	}
	stopped := func() bool {
		return *must(c.AppsV1().Deployments("operator-system").Get(t.Context(), "nim-operator", metav1.GetOptions{})).Spec.Replicas == 0
	}
	frozen := func() bool {
		return len(must(c.Metadata.Resource(objects.PolicyBindings).List(t.Context(), metav1.ListOptions{})).Items) > 0 && c.run("inspect", "--kubeconfig", c.kubeconfig).cmd.ProcessState.ExitCode() == 1
	}

	run("").expect(0, "8 pass, 9 skip, 3 not-run", "--disrupt runs them")
	c.expectAsBefore(before)
	run("--disrupt --only objects-manageable,finalizer-removable,rotation-converges,ready-implies-serving,secret-loss-heals,uninstall-clean").expect(0, "5 pass, 2 skip")
	c.expectAsBefore(before)
	run("--disrupt --only expiry-renewed").until("it stopped the operator", stopped).signal(syscall.SIGINT).expect(4)
	c.expectAsBefore(before)
	run("--disrupt --only unready-without-trust").until("it planted a foreign CA", frozen).signal(syscall.SIGKILL)
	// A host that never saw the run has no ledger.
	if err := os.Rename(c.dir+"/cache/ledgers", c.dir+"/lost-ledgers"); err != nil {
		t.Fatal(err)
	}
	run("").expect(2, "hookproof down --kubeconfig")
	c.run("down", "--kubeconfig", c.kubeconfig).expect(0, "put back")
	c.expectAsBefore(before)
	run("").expect(0, "8 pass")
}

func TestTheInjectorFillsAnAPIService(t *testing.T) {
	c := upWith(t, widgetChart("release: w, values: {maker: cert-manager, operator: {renews: false, publishes: false}}"), widgetImage, "certificates: {owner: cert-manager}\n")
	service := must(objects.Parse([]byte(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.extra.hookproof.test, annotations: {cert-manager.io/inject-ca-from: operator-system/w-main}}
spec: {group: extra.hookproof.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: operator-system, name: w-main-webhook}}`)))
	ref := must(c.Locate(t.Context(), service[0], ""))
	err := errors.Join(c.Apply(t.Context(), service, ""), c.Await(t.Context(), "a bundle", time.Minute, func(ctx context.Context) error {
		if bundle, _, _ := unstructured.NestedString(must(c.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})).Object, "spec", "caBundle"); bundle == "" {
			return errors.New("it has none")
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPodWebhookOnSomebodyElsesClusterFailsNoneOfTheirRequests(t *testing.T) {
	c := upWith(t, "install: {helm: {chart: \"$repo/reference-operator/deploy/helm\"}}\n", nimOperator, selfSigned)
	before := c.inventory()
	// The operator registers itself, so that it would register again while it is removed.
	const injector = `values: {registrar: operator, entry: {group: "", resource: configmaps, operations: [CREATE],
    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [widgets, kube-system]}]}}}`
	c.scenario(widgetChart(injector), "  namespace: widgets\n", widgetImage, selfSigned)
	run := c.start("run", "hookproof.yaml", "--kubeconfig", c.kubeconfig, "--registry", c.serveRegistry(), "--profile", "full").untilPrinted("installed by")

	ctx, stop := context.WithCancel(t.Context())
	var sent int
	var failures []error
	var neighbour sync.WaitGroup
	neighbour.Go(func() {
		for ; await.Pause(ctx, 50*time.Millisecond) == nil; sent++ {
			object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}}
			if _, err := c.CoreV1().ConfigMaps("default").Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
				failures = append(failures, err)
			}
		}
	})
	run.expect(0, "called for other people's configmaps")
	stop()
	neighbour.Wait()
	if len(failures) > 0 || sent == 0 {
		t.Errorf("%d of %d requests failed: %v", len(failures), sent, failures)
	}
	c.expectAsBefore(before)
}
