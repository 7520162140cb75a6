package vary

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

type values = map[string]any

func TestChoose(t *testing.T) {
	empty := []any{}
	for name, test := range map[string]struct {
		values  values
		choices map[string][]string
		want    string
	}{
		"switches":           {values: values{"webhook.enabled": true, "enableCertManager": false, "debug": false}, want: "enableCertManager=true webhook.enabled=false"},
		"an unset switch":    {values: values{"webhook.disabled": nil, "webhook.config": nil}, want: "webhook.disabled=true"},
		"the user's objects": {values: values{"webhook.rbac.create": true, "webhook.serviceAccount.create": true, "certManager.issuerRef.name": ""}},
		"a part that is off": {values: values{"ui.enabled": false, "ui.service.name": "", "ui.replicas": 1.0}},
		"modes": {
			values:  values{"maker": "job", "logs": "json", "webhook.service.type": "ClusterIP"},
			choices: map[string][]string{"maker": {"job", "cert-manager"}, "logs": {"text"}, "webhook.service.type": {"NodePort"}}, want: "maker=cert-manager",
		},
		"a failure policy":    {values: values{"webhook.failurePolicy": "Ignore"}, want: "webhook.failurePolicy=Fail"},
		"names":               {values: values{"fullnameOverride": "", "namespace": nil, "clusterName": ""}, want: "fullnameOverride=my-fullname namespace=my-namespace"},
		"names that are one":  {values: values{"tls.secretName": "pair", "webhook.secretName": "pair"}, want: "tls.secretName=my-tls,webhook.secretName=my-tls"},
		"ports that are one":  {values: values{"service.targetPort": 9443.0, "webhook.port": int64(9443), "healthPort": 8081.0}, want: "service.targetPort=29443,webhook.port=29443"},
		"a lone targetPort":   {values: values{"webhook.targetPort": 9443.0}},
		"a port in a flag":    {values: values{"webhook.port": 9443.0, "flags": []any{"--port=9443"}}},
		"a list of ports":     {values: values{"webhook.ports": []any{values{"port": 443.0, "targetPort": "https"}}}, want: "webhook.ports[0].port=20443,webhook.ports[0].targetPort=https"},
		"a budget":            {values: values{"a.pdb.enabled": false, "a.replicas": 1.0, "b.replicas": 3.0}, want: "a.pdb.enabled=true,a.replicas=2 a.replicas=2 b.replicas=4"},
		"the host's network":  {values: values{"hostNetwork": false}, want: "hostNetwork=true"},
		"and a rollout to it": {values: values{"hostNetwork": false, "updateStrategy": values{}}},
		"lists":               {values: values{"webhook.args": empty, "webhook.volumes": []any{"its own"}, "podLabels": values{}}, want: "webhook.args[0]=--my-flag podLabels.my-key=mine"},
		"a key with a comma":  {values: values{"webhook.a,b": true}},
	} {
		listed := lists.Map(slices.Sorted(maps.Keys(test.values)), func(name string) helm.Value { return helm.Value{Name: name, Value: test.values[name]} })
		got := lists.Map(Choose(listed, test.choices), func(change Change) string { return strings.Join(change.Set, ",") })
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFlagIsOneWordForAShell(t *testing.T) {
	if got := Flag([]string{"a[0].b=c", "d=e"}); got != "--set 'a[0].b=c,d=e'" {
		t.Errorf("got %s", got)
	}
}
