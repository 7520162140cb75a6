package inspect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/testing/testcluster"
)

func TestEachEntryGetsItsOwnFinding(t *testing.T) {
	const service = "clientConfig: {service: {namespace: widgets, name: webhook, path: /admit}}"
	for name, test := range map[string]struct {
		edits  []string
		status Status
		cause  string
	}{
		"sound":           {nil, Sound, ""},
		"no Service":      {[]string{"name: webhook, path", "name: other, path"}, Broken, "does not exist"},
		"no such port":    {[]string{"path: /admit", "port: 8443"}, Broken, "no such port"},
		"no pods":         {[]string{"replicas: 1", "replicas: 0"}, Broken, "a ready endpoint"},
		"a wrong target":  {[]string{"9443", "9444"}, Broken, "nothing listening on port 9444"},
		"hidden":          {[]string{"9443", "9444", "Policy: Fail", "Policy: Ignore"}, Broken, "failurePolicy Ignore hides it"},
		"outside":         {[]string{service, `clientConfig: {url: "https://127.0.0.1:1/a-token"}`}, Listed, "only --dial"},
		"an ExternalName": {[]string{"spec: {selector: {app: widgets},", "spec: {type: ExternalName, externalName: localhost, selector: {app: widgets},"}, Listed, "only --dial"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := testcluster.New(t, testcluster.Operator{})
			cluster.Apply(strings.NewReplacer(test.edits...).Replace(testcluster.Manifests))
			writes := cluster.Writes()
			audit := Run(t.Context(), cluster.Client, Options{})
			got := audit.Entries[0]
			if audit.Count(test.status) != 1 || !strings.Contains(got.Cause, test.cause) || strings.Contains(got.Target+got.Cause, "a-token") {
				t.Errorf("got %+v", audit)
			}
			if test.status == Sound && (got.Pods != 1 || *got.DaysLeft < 300) {
				t.Errorf("got %d pods and %d days", got.Pods, *got.DaysLeft)
			}
			if cluster.Writes() != writes {
				t.Error("it wrote to the cluster")
			}
		})
	}
}

func TestAStaleBundleIsBroken(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{IgnoresCRDs: true})
	cluster.Apply(testcluster.Manifests)
	// The operator keeps only the bundles of configurations, so this one stays empty.
	cluster.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com}, spec: {versions: [{name: v1}, {name: v2}],
  conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: widgets, name: webhook}}}}}}`)
	audit := Run(t.Context(), cluster.Client, Options{})
	if got := audit.Entries[1]; audit.Entries[0].Status != Sound || got.Status != Broken || got.Pods != 0 || !strings.Contains(got.Cause, "an empty one") {
		t.Errorf("got %+v", audit)
	}
}

func TestAnAddressThatCannotBeDialledIsNotBroken(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.Replace(testcluster.Manifests, "service: {namespace: widgets, name: webhook, path: /admit}", `url: "https://127.0.0.1:1"`, 1))
	if got := Run(t.Context(), cluster.Client, Options{Dial: true}).Entries[0]; got.Status != Unjudged {
		t.Errorf("got %+v", got)
	}
}

// run leaves no time between the readings of the metrics.
func run(t *testing.T, cluster *testcluster.Cluster, options Options) Audit {
	options.Interval = time.Nanosecond
	return Run(t.Context(), cluster.Client, options)
}

func installed(t *testing.T, operator testcluster.Operator, edits ...string) *testcluster.Cluster {
	cluster := testcluster.New(t, operator)
	cluster.Apply(strings.NewReplacer(edits...).Replace(testcluster.Manifests))
	return cluster
}

func expect(t *testing.T, got Finding, status Status, cause string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Cause, cause) {
		t.Errorf("wanted %s and %q; got %+v", status, cause, got)
	}
}

func TestAServerOnLoopbackIsBroken(t *testing.T) {
	cluster := installed(t, testcluster.Operator{ListensOnLoopback: true})
	expect(t, run(t, cluster, Options{}).Entries[0], Broken, "loopback alone")
}

const (
	series   = `{name="widgets.example.com",type="validating"`
	open     = "apiserver_admission_webhook_fail_open_count" + series + "}"
	closed   = "apiserver_admission_webhook_rejection_count" + series + `,operation="CREATE",error_type="calling_webhook_error"}`
	denied   = "apiserver_admission_webhook_rejection_count" + series + `,operation="CREATE",error_type="no_error"}`
	started  = "process_start_time_seconds"
	headless = "spec: {clusterIP: None, selector: {app: widgets},"
)

func TestTheAPIServersCounts(t *testing.T) {
	for name, test := range map[string]struct {
		counts  map[string][2]int
		service string
		status  Status
		says    string // in the cause, a risk, or what was left out
	}{
		"a rise that Ignore hides":    {counts: map[string][2]int{open: {0, 2}}, status: Broken, says: "2 failed calls"},
		"a rise that fails closed":    {counts: map[string][2]int{closed: {7, 1}}, status: Broken, says: "1 failed call"},
		"an earlier count":            {counts: map[string][2]int{open: {3, 0}}, status: Sound, says: "has counted 3 failed calls"},
		"a patch that does not apply": {counts: map[string][2]int{strings.Replace(closed, "calling_webhook", "apiserver_internal", 1): {0, 1}}, status: Broken, says: "1 failed call"},
		"denials":                     {counts: map[string][2]int{denied: {3, 5}}, status: Sound},
		"another API server":          {counts: map[string][2]int{open: {0, 9}, started: {1000, 60}}, status: Sound, says: "different API servers"},
		"headless":                    {service: headless, status: Broken, says: "a headless one"},
		"headless since it answered":  {service: headless, counts: map[string][2]int{denied: {3, 0}, started: {1000, 0}}, status: Broken, says: "a headless one"},
		"headless, and still answers": {service: headless, counts: map[string][2]int{denied: {3, 1}}, status: Sound},
	} {
		t.Run(name, func(t *testing.T) {
			var edits []string
			if test.service != "" {
				edits = []string{"spec: {selector: {app: widgets},", test.service}
			}
			cluster := installed(t, testcluster.Operator{}, edits...)
			for series, count := range test.counts {
				cluster.Count(series, count[0], count[1])
			}
			audit := run(t, cluster, Options{})
			said := fmt.Sprint(audit.Entries[0].Cause, audit.Risks, audit.LeftOut)
			if audit.Entries[0].Status != test.status || !strings.Contains(said, test.says) || test.says == "" && strings.Contains(said, "failed") {
				t.Errorf("got %+v", audit)
			}
		})
	}
}

func TestARiseIsNotHeldAgainstTheNamesakeOfABrokenEntry(t *testing.T) {
	cluster := installed(t, testcluster.Operator{})
	cluster.Apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: z},
  webhooks: [{name: widgets.example.com, clientConfig: {service: {namespace: widgets, name: gone}}}]}`)
	cluster.Count(open, 0, 1)
	audit := run(t, cluster, Options{})
	expect(t, audit.Entries[0], Sound, "")
	expect(t, audit.Entries[1], Broken, "does not exist")
}

func TestAPIServices(t *testing.T) {
	for name, test := range map[string]struct {
		spec, condition string
		status          Status
		cause           string
	}{
		"available":    {"insecureSkipTLSVerify: true", `status: "True"`, Sound, ""},
		"unavailable":  {"insecureSkipTLSVerify: true", `status: "False", reason: MissingEndpoints, message: no addresses`, Broken, "unavailable: no addresses"},
		"left over":    {"insecureSkipTLSVerify: true", `status: "False", reason: ServiceNotFound`, Broken, "left over"},
		"not verified": {"caBundle: Cg==", `status: "True"`, Broken, "no certificate in it"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := installed(t, testcluster.Operator{})
			cluster.Apply(fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.reviews.example.com},
  spec: {service: {namespace: widgets, name: webhook}, %s}, status: {conditions: [{type: Available, %s}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.apps}, spec: {}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: z}, webhooks: [
  {name: a.example.com, clientConfig: {service: {namespace: default, name: kubernetes, path: /apis/reviews.example.com/v1/reviews}}},
  {name: b.example.com, clientConfig: {service: {namespace: default, name: kubernetes, path: /apis/gone.example.com/v1/reviews}}}]}`, test.spec, test.condition))
			audit := run(t, cluster, Options{})
			if len(audit.Entries) != 4 || audit.Entries[3].Type != "apiservice" {
				t.Fatalf("got %+v", audit)
			}
			expect(t, audit.Entries[3], test.status, test.cause)
			expect(t, audit.Entries[1], test.status, test.cause)
			expect(t, audit.Entries[2], Broken, "v1.gone.example.com")
			cluster.Forbid("apiservices")
			expect(t, run(t, cluster, Options{}).Entries[2], Listed, "was not read")
		})
	}
}

func TestRisksLeaveTheStatusAlone(t *testing.T) {
	cluster := installed(t, testcluster.Operator{}, "apiGroups: [example.com], apiVersions: [v1], resources: [widgets]", `apiGroups: [""], apiVersions: [v1], resources: [pods]`)
	cluster.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one, namespace: widgets}, spec: {minAvailable: 1, selector: {}}}`)
	audit := run(t, cluster, Options{})
	for _, wanted := range []string{"cold-start-recovers ValidatingWebhookConfiguration widgets", "drain-completes PodDisruptionBudget widgets/one", "unready-without-trust Deployment widgets/manager"} {
		if !strings.Contains(fmt.Sprint(audit.Risks), wanted) {
			t.Errorf("no %s in %v", wanted, audit.Risks)
		}
	}
	if audit.Count(Sound) != 1 || audit.HasDue() || len(audit.LeftOut) > 0 {
		t.Errorf("got %+v", audit)
	}

	cluster.Forbid("metrics", "apiservices", "proxy", "namespaces", "deployments", "poddisruptionbudgets", "networkpolicies")
	audit = run(t, cluster, Options{})
	if audit.Count(Sound) != 1 || len(audit.Unread) > 0 || strings.Contains(fmt.Sprint(audit.Risks), "cold-start") || len(audit.LeftOut) != 7 {
		t.Errorf("with few permissions, got %+v", audit)
	}
}

func TestARiskNamesItsObjectOnce(t *testing.T) {
	cluster := installed(t, testcluster.Operator{}, "app: widgets", "app: webhook")
	risks := run(t, cluster, Options{}).Risks
	want := Risk{
		Check: "service-selects-own-pods", Object: "Service widgets/webhook",
		Message: "wanted a selector that only this operator's pods match; found app=webhook, in which no word is this operator's own",
	}
	if !slices.Contains(risks, want) {
		t.Errorf("no %+v in %+v", want, risks)
	}
}

func TestACertificateIsDueOnlyBelowTheThreshold(t *testing.T) {
	cluster := installed(t, testcluster.Operator{})
	days := *run(t, cluster, Options{}).Entries[0].DaysLeft
	for threshold, isDue := range map[int]bool{0: false, days: false, days + 1: true} {
		if audit := run(t, cluster, Options{MinDays: threshold}); audit.HasDue() != isDue || audit.Count(Sound) != 1 {
			t.Errorf("with %d of %d days, got %+v", threshold, days, audit)
		}
	}
}
