//go:build cluster

package test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hookproof/hookproof/internal/command/inspect"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
)

// copyEntry registers a changed copy of the operator's entry, which selects no object.
func (c theirs) copyEntry(name string, change func(*admissionv1.WebhookClientConfig)) {
	api := c.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	entry := must(api.Get(c.t.Context(), "widget-main", metav1.GetOptions{})).Webhooks[0]
	entry.Name, entry.FailurePolicy, entry.Rules = name+".hookproof.test", new(admissionv1.Ignore), nil
	change(&entry.ClientConfig)
	must(api.Create(c.t.Context(), &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}, Webhooks: []admissionv1.ValidatingWebhook{entry}}, metav1.CreateOptions{}))
}

func (c theirs) addService(name, app string, target int) {
	err := c.Apply(c.t.Context(), must(objects.Parse(fmt.Appendf(nil,
		"{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %s}, ports: [{port: 443, targetPort: %d}]}}", name, app, target))), "operator-system")
	if err != nil {
		c.t.Fatal(err)
	}
}

func TestInspect(t *testing.T) {
	c := upWith(t, widgetChart("set: [conversion=used]"), widgetImage, widgetCases, selfSigned)
	audit := func(flags ...string) *process {
		return c.run(append([]string{"inspect", "--kubeconfig", c.kubeconfig}, flags...)...)
	}
	var dialled atomic.Int32
	outside := httptest.NewUnstartedServer(nil)
	outside.Config.ConnState = func(net.Conn, http.ConnState) { dialled.Add(1) }
	outside.StartTLS()
	defer outside.Close()
	c.copyEntry("outside", func(to *admissionv1.WebhookClientConfig) { to.Service, to.URL = nil, new(outside.URL+"/a-token") })
	if output := audit().expect(0, `ok +conversion`, `ok +validating .* 1 +\d+\n`, "listed: .*outside").output(); dialled.Load() > 0 || strings.Contains(output, "a-token") {
		t.Errorf("%d connections, and\n%s", dialled.Load(), output)
	}
	audit("--dial").expect(1, "broken: .*outside.*unknown authority")

	// A reader who may not forward ports, and who could not write either.
	err := c.Apply(t.Context(), must(objects.Parse([]byte(`{apiVersion: v1, kind: List, items: [
  {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [list]}]},
  {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader}, roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]}]}`))), "")
	for user, want := range map[string]string{"reader": "could not be judged: validating entry main.hookproof.test.*forbidden", "nobody": "validatingwebhookconfigurations could not be judged"} {
		config := must(clientcmd.LoadFromFile(c.kubeconfig))
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = user
		if err := errors.Join(err, clientcmd.WriteToFile(*config, c.dir+"/limited")); err != nil {
			t.Fatal(err)
		}
		c.run("inspect", "--kubeconfig", "limited").expect(3, want, " 0 ok")
	}

	c.addService("no-pods", "nothing", 9443)
	c.addService("other-name", "widget-main", 9443)
	c.addService("wrong-target", "widget-main", 9444)
	causes := map[string]string{}
	broken := func(name, cause string, change func(*admissionv1.WebhookClientConfig)) {
		causes[name] = cause
		c.copyEntry(name, change)
	}
	for name, cause := range map[string]string{"no-service": "does not exist", "no-pods": "a ready endpoint", "other-name": "a SAN for other-name", "wrong-target": "nothing listening on port 9444"} {
		broken(name, cause, func(to *admissionv1.WebhookClientConfig) { to.Service.Name = name })
	}
	broken("no-port", "no such port", func(to *admissionv1.WebhookClientConfig) { to.Service.Port = new(int32(444)) })
	broken("empty", "an empty one", func(to *admissionv1.WebhookClientConfig) { to.CABundle = nil })
	broken("foreign", "unknown authority", func(to *admissionv1.WebhookClientConfig) { to.CABundle = pki.Encode(must(pki.Foreign()).Cert) })
	broken("expired", "expired on", func(to *admissionv1.WebhookClientConfig) {
		to.CABundle = pki.Encode(must(pki.NewCA("old", time.Now().Add(-time.Hour))).Cert)
	})
	var result inspect.Audit
	if err := json.Unmarshal([]byte(audit("--output", "json").expect(1).output()), &result); err != nil || result.Count(inspect.Broken) != len(causes) || result.Count(inspect.Sound) != 2 {
		t.Fatalf("got %+v and %v", result, err)
	}
	for _, finding := range result.Entries {
		if cause := causes[finding.Holder]; cause != "" && (!strings.Contains(finding.Cause, cause) || !strings.Contains(finding.Cause, "Ignore hides it")) {
			t.Errorf("%s: got %q", finding.Holder, finding.Cause)
		}
	}
}

// Each entry has a Service of its own, and so a handshake of its own.
func BenchmarkInspect(b *testing.B) {
	c, made := upWith(b, widgetChart(""), widgetImage, widgetCases, selfSigned), 1
	for _, n := range []int{20, 200} {
		for ; made < n; made++ {
			c.addService(fmt.Sprint("s", made), "widget-main", 9443)
			c.copyEntry(fmt.Sprint("s", made), func(to *admissionv1.WebhookClientConfig) { to.Service.Name = fmt.Sprint("s", made) })
		}
		// Until the last Service has its endpoint.
		for want := fmt.Sprint("a SAN for s", n-1, "."); !strings.Contains(c.run("inspect", "--kubeconfig", c.kubeconfig).output(), want); {
			b.Log("waiting for the endpoints")
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				c.run("inspect", "--kubeconfig", c.kubeconfig).expect(1, fmt.Sprint(n, " entries"))
			}
		})
	}
}

func BenchmarkCases(b *testing.B) {
	c := upWith(b, widgetChart(""), widgetImage, widgetCases, selfSigned)
	c.scenario("install: {existing: {}, namespace: operator-system}\ncases: [cases.yaml]\n", selfSigned)
	for _, n := range []int{100, 1000} {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "---\n{apiVersion: hookproof.test/v1, kind: Widget, metadata: {name: w%d}, spec: {size: 1}}\n", i)
		}
		c.write(map[string]string{"cases.yaml": text.String()})
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				c.run("run", "hookproof.yaml", "--kubeconfig", c.kubeconfig, "--only", "accepts-valid").expect(0)
			}
			b.ReportMetric(c.report().Checks[6].Seconds, "s/check")
		})
	}
}

// A handshake through a port-forward succeeds for each of these.
func TestInspectSeesWhatAHandshakeHides(t *testing.T) {
	c := upWith(t, widgetChart(""), widgetImage, widgetCases, selfSigned)
	audit := func(flags ...string) *process {
		return c.run(append([]string{"inspect", "--kubeconfig", c.kubeconfig}, flags...)...)
	}
	apply := func(manifests string) {
		if err := c.Apply(t.Context(), must(objects.Parse([]byte(manifests))), "operator-system"); err != nil {
			t.Fatal(err)
		}
	}
	audit().expect(0, "1 ok, 0 broken")
	audit("--min-days", "10000").expect(1, "due: expiry-renewed", "1 ok, 0 broken")

	apply(`
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: self}, webhooks: [{name: self.hookproof.test,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: kubernetes, path: /apis/hookproof.test/v1/widgets}}}]}`)
	audit().expect(0, "risk: drain-completes", "2 ok, 0 broken")

	// Each call goes to a path that nothing serves, and failurePolicy Ignore hides that.
	c.copyEntry("lost", func(to *admissionv1.WebhookClientConfig) { to.Service.Path = new("/lost") })
	must(c.AdmissionregistrationV1().ValidatingWebhookConfigurations().Patch(t.Context(), "lost", types.JSONPatchType, []byte(
		`[{"op": "add", "path": "/webhooks/0/rules", "value": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["podtemplates"]}]}]`), metav1.PatchOptions{}))
	sending, stop := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	sender.Go(func() {
		template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		template.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: "a"}}
		wait.UntilWithContext(sending, func(context.Context) {
			_, _ = c.CoreV1().PodTemplates("default").Create(t.Context(), template, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}) // inspect shows what became of it
		}, 200*time.Millisecond)
	})
	audit("--interval", "5s").expect(1, `broken: validating entry lost.*\d+ failed calls.*Ignore hides it`, "2 ok, 1 broken")
	stop()
	sender.Wait()
	audit().expect(0, `risk: entries-answer: validating entry lost.*\d+ failed calls`, "3 ok, 0 broken")

	deployment := must(c.AppsV1().Deployments("operator-system").Get(t.Context(), "widget-main", metav1.GetOptions{}))
	variables := deployment.Spec.Template.Spec.Containers[0].Env
	settings := &variables[slices.IndexFunc(variables, func(variable corev1.EnvVar) bool { return variable.Name == "SETTINGS" })]
	settings.Value = strings.TrimSuffix(settings.Value, "}") + `,"fault":"listens-on-loopback"}`
	must(c.AppsV1().Deployments("operator-system").Update(t.Context(), deployment, metav1.UpdateOptions{}))
	apply(`
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: widget-main}, ports: [{port: 443, targetPort: 9443}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.gone.hookproof.test},
  spec: {group: gone.hookproof.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: operator-system, name: gone}}}`)
	c.copyEntry("headless", func(to *admissionv1.WebhookClientConfig) { to.Service.Name = "headless" })
	// Until the new pod is Ready.
	_ = wait.PollUntilContextTimeout(t.Context(), time.Second, time.Minute, true, func(context.Context) (bool, error) {
		return strings.Contains(audit("--interval", "1ms").output(), "loopback alone"), nil
	})
	audit().expect(1, "broken: validating entry main.*loopback alone", "broken: validating entry headless.*a headless one", "broken: apiservice entry v1.gone.*left over")
}
