package webhookcert

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func mount(t *testing.T, dir string, data map[string][]byte) {
	t.Helper()
	for _, key := range []string{certKey, keyKey, caKey} {
		if err := os.WriteFile(filepath.Join(dir, key), data[key], 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestInitNamesTheFaultInAUsersSecret(t *testing.T) {
	good, other := fresh(dnsName, time.Now()), fresh(dnsName, time.Now())
	with := func(key string, value []byte) map[string][]byte {
		data := maps.Clone(good)
		data[key] = value
		return data
	}
	for want, data := range map[string]map[string][]byte{
		"<nil>":                good,
		"is out of date":       fresh(dnsName, time.Now().Add(-100*day)),
		"has the wrong names":  fresh("other.svc", time.Now()),
		"does not fit":         with(keyKey, other[keyKey]),
		"by another CA":        with(caKey, other[caKey]),
		"holds no certificate": with(caKey, nil),
	} {
		config := Config{Source: UserSecret, Service: "hook", Namespace: "ops", Dir: t.TempDir()}
		mount(t, config.Dir, data)
		// With no client, a write to the Secret would panic.
		if err := Init(t.Context(), nil, config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReloadKeepsTheLastGoodPair(t *testing.T) {
	server := NewServer(Config{Service: "hook", Namespace: "ops", Dir: t.TempDir()})
	first, second := fresh(dnsName, start), fresh(dnsName, start)
	for i, test := range []struct {
		mounted, served map[string][]byte
		renewed         bool
	}{
		{first, first, false},
		{nil, first, false},
		{fresh("other.svc", start), first, false},
		{second, second, true},
		{second, second, false},
	} {
		mount(t, server.config.Dir, test.mounted)
		renewed, _ := server.reload(start)
		if renewed != test.renewed || !bytes.Equal(encode(must(server.served()).Leaf), test.served[certKey]) {
			t.Errorf("step %d: renewed is %t, or the wrong pair is served", i, renewed)
		}
	}
}

func TestReadyNeedsEveryEntryToTrustThePair(t *testing.T) {
	ours, theirs := fresh(dnsName, time.Now()), fresh(dnsName, time.Now())
	config := Config{Service: "hook", Namespace: "ops", Hooks: []Hook{{Name: "a"}, {Name: "b"}}}
	entry := func(name, service string, trusts map[string][]byte) admissionv1.ValidatingWebhook {
		made := Hook{Name: name}.Entry("ops", service)
		made.ClientConfig.CABundle = trusts[caKey]
		return made
	}
	a := entry("a", "hook", ours)
	for want, entries := range map[string][]admissionv1.ValidatingWebhook{
		"<nil>":                        {a, entry("b", "hook", ours), entry("b", "another-release", theirs)},
		"no entry a":                   nil,
		"no entry b":                   {a, entry("b", "another-release", ours)},
		"caBundle of b does not trust": {a, entry("b", "hook", theirs)},
		"holds no certificate":         {a, entry("b", "hook", nil)},
	} {
		var reader client.Reader = fakeclient.NewFakeClient(&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "any"}, Webhooks: entries})
		if err := trusted(t.Context(), reader, config, must(validate(ours, dnsName, time.Now()))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnExplicitSourceOverridesTheDetection(t *testing.T) {
	for _, test := range []struct {
		set       Source
		openShift bool
		want      Source
	}{{"", true, ServiceCA}, {Auto, true, ServiceCA}, {Auto, false, SelfSigned}, {SelfSigned, true, SelfSigned}, {ServiceCA, false, ServiceCA}} {
		cluster := fake.NewClientset()
		if test.openShift {
			cluster.Resources = []*metav1.APIResourceList{{GroupVersion: "operator.openshift.io/v1", APIResources: []metav1.APIResource{{Name: "servicecas"}}}}
		}
		config := Config{Source: test.set, Namespace: "n", Service: "s", Secret: "s", Configuration: "c", OwnerSelector: "a=b"}
		if err := config.Complete(cluster.Discovery()); err != nil || config.Source != test.want {
			t.Errorf("%+v: got %s and %v", test, config.Source, err)
		}
	}
}
