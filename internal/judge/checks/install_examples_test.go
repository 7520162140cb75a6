package checks

import (
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func ruleForGroup(group string) func(*operator) {
	return func(o *operator) {
		o.Entries[0].Rules[0].APIGroups, o.Entries[0].Rules[0].Resources = []string{group}, []string{"gadgets"}
	}
}

func noSecret(o *operator) {
	o.Owner.HasSecret, o.Secret, o.Sign = false, nil, webhooks.Sign{}
	o.Rebase()
}

func noMount(o *operator) {
	for _, server := range o.Pods {
		server.Pod.Spec.Volumes, server.Pod.Spec.Containers[0].VolumeMounts = nil, nil
	}
}

func servePlaceholder(o *operator) {
	placeholder, _ := o.CA.Issue([]string{o.Endpoint.DNSName()}, time.Now().AddDate(0, 10, 0))
	o.Serve(placeholder.Cert)
}

// mergeCA has the owner keep another CA in the bundles, which is older than its own by lead.
func mergeCA(o *operator, name string, lead time.Duration) {
	other, _ := pki.NewCA(name, o.CA.Cert.NotAfter.Add(-lead))
	o.Owner.Merging = "merging"
	o.Known.Timeouts.Install = time.Minute
	o.Known.Baseline.Shipped = nil
	o.Publish(other.Cert, o.CA.Cert)
}

func earlierCA(lead time.Duration) func(*operator) {
	return func(o *operator) { mergeCA(o, o.CA.Cert.Subject.CommonName, lead) }
}

func webhooksOff(o *operator) { o.Entries = nil }

// sighted adds a handshake with the first pod, as it is after a script.
func sighted(script func(*operator)) func(*operator) {
	return func(o *operator) {
		known := o.Snapshot().Backends[0].StoredCAs()
		script(o)
		o.Known.Sightings = []webhooks.Sighting{{
			Endpoint: o.Endpoint, Pod: "pod-1", At: time.Now(), Chain: o.Pods[0].Chain, Err: o.Pods[0].Err, Entries: o.Entries, KnownCAs: known,
		}}
	}
}

var installExamples = []example{
	{id: "installs", status: report.Pass, says: "installed by helm"},
	{id: "installs", name: "a pod stays unready", script: after[check.Install](unready), status: report.Fail, says: "to be Ready", hidesCause: true},
	{id: "installs", name: "a pod does not fit", status: report.Error, says: "does not fit this cluster: Insufficient cpu",
		script: after[check.Install](func(o *operator) {
			o.Pods[0].Pod.Status.Conditions = []corev1.PodCondition{{Reason: corev1.PodReasonUnschedulable, Message: "Insufficient cpu"}}
		})},
	{id: "installs", name: "existing", script: func(o *operator) { o.Known.CannotInstall = "not ours" }, status: report.Skip, says: "there already"},

	{id: "webhooks-registered", status: report.Pass, says: "1 entry, leading to 1 Ready pod"},
	{id: "webhooks-registered", name: "none", script: webhooksOff, status: report.Fail, says: "registered none"},
	{id: "webhooks-registered", name: "no Service", script: func(o *operator) { o.Service = nil }, status: report.Fail, says: "does not exist", advises: "Service name"},
	{id: "webhooks-registered", name: "no pod", script: func(o *operator) { o.Pods = nil }, status: report.Fail, says: "no pod with the labels", advises: "selector"},
	{id: "webhooks-registered", name: "a wrong resource", script: ruleForGroup("example.com"), status: report.Fail, says: "does not serve", advises: "plural"},
	{id: "webhooks-registered", name: "never called", status: report.Fail, says: "is never called", advises: "conditions",
		script: func(o *operator) {
			o.Entries[0].MatchConditions = []admissionv1.MatchCondition{{Name: "a", Expression: "request.operation == 'PATCH'"}}
		}},
	{id: "webhooks-registered", name: "another project's kind", script: ruleForGroup("other.io"), status: report.Pass, says: "1 rule is for kinds that are not installed"},
	{id: "webhooks-registered", name: "a shipped CRD that is not served", status: report.Fail, says: "does not serve",
		script: together(ruleForGroup("other.io"), func(o *operator) {
			crd := map[string]any{"kind": "CustomResourceDefinition", "metadata": map[string]any{"name": "things.other.io"}}
			o.Known.Shipped = []*unstructured.Unstructured{{Object: crd}}
		})},

	{id: "secret-valid", status: report.Pass, says: "valid for its Service until"},
	{id: "secret-valid", name: "in the container", script: noSecret, status: report.Pass, says: "valid for its Service"},
	{id: "secret-valid", name: "another name", status: report.Fail, says: "webhook.default.svc", advises: "DNS name",
		script: func(o *operator) { o.IssueFor(o.CA, "webhook.default.svc", time.Now().AddDate(0, 10, 0)) }},
	{id: "secret-valid", name: "expired", status: report.Fail, says: "in date", advises: "has run out",
		script: func(o *operator) { o.IssueFor(o.CA, o.Endpoint.DNSName(), time.Now().Add(-time.Hour)) }},
	{id: "secret-valid", name: "missing", script: func(o *operator) { o.Secret = nil }, status: report.Fail, says: "does not exist"},
	{id: "secret-valid", name: "a wrong owner", status: report.Fail, says: "looks like that of the owner operator", advises: "certificates.owner: operator",
		script: func(o *operator) { o.Known.Scenario.Certificates.Owner = webhooks.OwnerInstaller }},
	{id: "secret-valid", name: "a Secret after all", status: report.Fail, says: "in no Secret", advises: "secret: none",
		script: func(o *operator) { o.Known.Scenario.Certificates.Secret = scenario.NoSecret }},
	{id: "secret-valid", name: "no entry", script: webhooksOff, status: report.NotRun, says: "see webhooks-registered"},

	{id: "secret-mounted", status: report.Pass, says: "1 pod mounts"},
	{id: "secret-mounted", name: "through the API", script: noMount, status: report.Pass, says: "serves its leaf"},
	{id: "secret-mounted", name: "neither", script: together(noMount, servePlaceholder), status: report.Fail, says: "neither"},
	{id: "secret-mounted", name: "subPath", status: report.Fail, says: "subPath",
		script: func(o *operator) { o.Pods[0].Pod.Spec.Containers[0].VolumeMounts[0].SubPath = "tls.crt" }},
	{id: "secret-mounted", name: "in the container", script: noSecret, status: report.Skip, says: "only in the container"},

	{id: "cabundle-matches", status: report.Pass, says: "the owner's CA is in 1 entry"},
	{id: "cabundle-matches", name: "a pinned leaf", script: func(o *operator) { o.Publish(o.Leaf.Cert) }, status: report.Pass, says: "the leaf itself is in 1 entry"},
	{id: "cabundle-matches", name: "no stored CA", script: noSecret, status: report.Pass, says: "no stored CA to compare"},
	{id: "cabundle-matches", name: "the second entry", status: report.Fail, says: "second.example.com",
		script: together(withSecondEntry, func(o *operator) { o.Entries[1].ClientConfig.CABundle = nil })},
	{id: "cabundle-matches", name: "a stray CA", script: func(o *operator) { o.Publish(o.CA.Cert, o.NewCA().Cert) }, status: report.Fail, says: "only the owner's CA", advises: "placeholder"},
	{id: "cabundle-matches", name: "issued twice", script: earlierCA(time.Second), status: report.Pass, notes: "replaced during the install"},
	{id: "cabundle-matches", name: "issued twice in one second", script: earlierCA(0), status: report.Pass, notes: "replaced during the install"},
	{id: "cabundle-matches", name: "a CA of an earlier install", script: earlierCA(time.Hour), status: report.Fail, says: "only the owner's CA"},
	{id: "cabundle-matches", name: "a later CA", script: earlierCA(-time.Second), status: report.Fail, says: "only the owner's CA"},
	{id: "cabundle-matches", name: "an earlier CA that is shipped", status: report.Fail, says: "only the owner's CA",
		script: together(earlierCA(time.Second), func(o *operator) { o.Known.Baseline.Shipped = o.Entries })},
	{id: "cabundle-matches", name: "an earlier CA and no merging", status: report.Fail, says: "only the owner's CA",
		script: together(earlierCA(time.Second), func(o *operator) { o.Owner.Merging = "" })},
	{id: "cabundle-matches", name: "an earlier CA of another name", status: report.Fail, says: "only the owner's CA",
		script: func(o *operator) { mergeCA(o, "placeholder", time.Second) }},

	{id: "served-chain-trusted", status: report.Pass, says: "connected anew through 1 of 1 entry"},
	{id: "served-chain-trusted", name: "no case", status: report.Pass, says: "by the handshake alone",
		script: func(o *operator) { o.Answers.Unreachable = true }},
	{id: "served-chain-trusted", name: "a placeholder", script: servePlaceholder, status: report.Fail, says: "the Secret's leaf", advises: "read the pair"},
	{id: "served-chain-trusted", name: "untrusted", script: trustAnother, status: report.Fail, says: "unknown authority", advises: "current CA"},
	{id: "served-chain-trusted", name: "no tunnel", script: func(o *operator) { o.Pods[0].Err = errors.New("port-forward") }, status: report.Error, says: "port-forward"},

	{id: "rules-as-shipped", status: report.Pass, says: "nothing is missing from the 1 entry"},
	{id: "rules-as-shipped", name: "more", script: func(o *operator) { o.Entries = append(o.Entries, o.Entry("more")) }, status: report.Pass, says: "nothing is missing"},
	{id: "rules-as-shipped", name: "narrowed", script: dropUpdate, status: report.Fail, says: "without UPDATE example.com/v1 widgets"},
	{id: "rules-as-shipped", name: "an older scenario", script: together(dropUpdate, func(o *operator) { o.Known.Scenario.Revision = 0 }), status: report.Warn, says: "without UPDATE"},
	{id: "rules-as-shipped", name: "none shipped", script: func(o *operator) { o.Known.Baseline.Shipped = nil }, status: report.Skip, says: "ships no entry"},

	{id: "ready-implies-serving", script: sighted(func(*operator) {}), status: report.Pass, says: "1 pod served a trusted chain"},
	{id: "ready-implies-serving", name: "a later hook fills the bundle", script: sighted(func(o *operator) { o.Publish() }), status: report.Pass, says: "1 pod"},
	{id: "ready-implies-serving", name: "untrusted", script: sighted(trustAnother), status: report.Fail, says: "unknown authority", advises: "caBundle"},
	{id: "ready-implies-serving", name: "not listening", status: report.Fail, says: "nothing listening", advises: "listens",
		script: sighted(func(o *operator) { o.Pods[0].Err = assert.Wanted("a TLS handshake", "nothing listening") })},

	{id: "service-selects-own-pods/neighbours", status: report.Pass, says: "beyond those that any operator uses"},
	{id: "service-selects-own-pods/neighbours", name: "common", status: report.Fail, says: "component=webhook",
		script: func(o *operator) {
			o.Service.Spec.Selector = map[string]string{"app.kubernetes.io/component": "webhook", "version": "v1"}
		}},

	{id: "disabled-cleanly", script: after[check.Install](together(webhooksOff, noMount)), status: report.Pass, says: "installed"},
	{id: "disabled-cleanly", name: "an entry stays", status: report.Fail, says: "left behind"},
	{id: "disabled-cleanly", name: "the Secret stays mounted", status: report.Fail, says: "mounting " + checktest.SecretName,
		script: together(withEarlierRelease, afterThe(check.Upgrade, webhooksOff))},
	{id: "disabled-cleanly", name: "it crashes on an invalid object", hidesCause: true, status: report.Fail, says: "replaced or restarted",
		script: together(after[check.Install](webhooksOff), func(o *operator) {
			o.Verdict = func(request cases.Request) cases.Outcome {
				if request.Verb == cases.Store {
					o.Pods[0].Pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}}
				}
				return cases.Outcome{}
			}
		})},
}
