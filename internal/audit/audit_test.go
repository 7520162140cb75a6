package audit

import (
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testcluster"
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
			audit := Run(t.Context(), cluster.Client, false)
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
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(testcluster.Manifests)
	// The operator keeps only the bundles of configurations, so this one stays empty.
	cluster.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com}, spec: {versions: [{name: v1}, {name: v2}],
  conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: widgets, name: webhook}}}}}}`)
	audit := Run(t.Context(), cluster.Client, false)
	if got := audit.Entries[1]; audit.Entries[0].Status != Sound || got.Status != Broken || got.Pods != 0 || !strings.Contains(got.Cause, "an empty one") {
		t.Errorf("got %+v", audit)
	}
}

func TestAnAddressThatCannotBeDialledIsNotBroken(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.Replace(testcluster.Manifests, "service: {namespace: widgets, name: webhook, path: /admit}", `url: "https://127.0.0.1:1"`, 1))
	if got := Run(t.Context(), cluster.Client, true).Entries[0]; got.Status != Unjudged {
		t.Errorf("got %+v", got)
	}
}
