package owners

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testcluster"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// fixture is a backend whose Secrets are on a cluster where nothing answers a change.
type fixture struct {
	*testing.T
	cluster *testcluster.Cluster
	backend *webhooks.Backend
	env     Env
	asked   []string
}

// Where the CA's key is kept.
const (
	keyBeside = iota
	keyInSecondSecret
	keyNowhere
)

// reapplied is an install path that can only be applied again.
type reapplied struct {
	install.Path
	f *fixture
}

func (r reapplied) Reapply(context.Context, *kube.Client) error {
	r.f.asked = append(r.f.asked, "reapply")
	return nil
}

func newFixture(t *testing.T, caKey int) *fixture {
	o := checktest.New(t)
	f := &fixture{T: t, cluster: testcluster.New(t, testcluster.Operator{}), backend: o.Snapshot().Backends[0]}
	f.env = Env{Kube: f.cluster.Client, Path: reapplied{f: f}, Converge: time.Millisecond, Restart: func(context.Context) error {
		f.asked = append(f.asked, "restart")
		return nil
	}}
	key, err := o.CA.KeyPEM()
	f.must(errors.Join(err, f.env.Kube.EnsureNamespace(t.Context(), checktest.Namespace, nil)))
	switch caKey {
	case keyBeside:
		f.backend.Secret.Data["ca.key"] = key
	case keyInSecondSecret:
		second := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string][]byte{"crt": f.backend.Stored("ca.crt"), "key": key}}
		f.backend.CASecret = &webhooks.CASecret{Secret: f.create(second), Cert: "crt", Key: "key"}
		delete(f.backend.Secret.Data, "ca.crt")
	}
	f.backend.Secret.Annotations = map[string]string{"expires": time.Now().AddDate(1, 0, 0).Format(time.RFC3339), "issued": "2020-01-01"}
	f.create(f.backend.Secret)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) create(secret *corev1.Secret) *corev1.Secret {
	created, err := f.env.Kube.CoreV1().Secrets(checktest.Namespace).Create(f.Context(), secret, metav1.CreateOptions{})
	f.must(err)
	return created
}

// secret returns an empty one if it is gone.
func (f *fixture) secret(name string) *corev1.Secret {
	secret, _ := f.env.Kube.CoreV1().Secrets(checktest.Namespace).Get(f.Context(), name, metav1.GetOptions{})
	return secret
}

func (f *fixture) owner(certificates scenario.Certificates) Owner {
	set, err := NewSet(certificates, false)
	f.must(err)
	return set.Declared
}

func endsWithin(pem []byte, period time.Duration) bool {
	return time.Until(pki.Parse(pem)[0].NotAfter) < period
}

func TestAgeingKeepsTheChainValid(t *testing.T) {
	for _, caKey := range []int{keyBeside, keyInSecondSecret} {
		for _, newCA := range []bool{false, true} {
			f := newFixture(t, caKey)
			renewal, err := f.owner(scenario.Certificates{Owner: "operator"}).Renew(t.Context(), f.env, f.backend, newCA)
			f.must(err)
			data := f.secret(checktest.SecretName).Data
			ca := data["ca.crt"]
			if caKey == keyInSecondSecret {
				ca = f.secret("ca").Data["crt"]
			}
			if !endsWithin(data["tls.crt"], time.Hour) || endsWithin(ca, time.Hour) != newCA || renewal.NewCA != newCA || len(data) != len(f.backend.Secret.Data) {
				t.Errorf("key %d, new CA %t: got %+v", caKey, newCA, renewal)
			}
			if err := f.backend.Trusts(pki.Parse(data["tls.crt"]), time.Now()); err != nil || !pki.Contains(renewal.Planted, pki.Parse(data["tls.crt"])[0]) {
				t.Errorf("key %d, new CA %t: the planted leaf: %v", caKey, newCA, err)
			}
		}
	}
}

func TestWithNoCAKeyThereIsNoWayToAsk(t *testing.T) {
	f := newFixture(t, keyNowhere)
	writes := f.cluster.Writes()
	if _, err := f.owner(scenario.Certificates{Owner: "operator"}).Renew(t.Context(), f.env, f.backend, false); !errors.As(err, new(check.NotRun)) || f.cluster.Writes() != writes {
		t.Errorf("got %v", err)
	}
}

func TestRenewalRequests(t *testing.T) {
	triggered := func(trigger scenario.Trigger) scenario.Certificates {
		return scenario.Certificates{Owner: "operator", Renew: &trigger}
	}
	for name, test := range map[string]struct {
		certificates scenario.Certificates
		// want is the Secret's keys that hold something, its annotations' number, and what else was asked for.
		want string
	}{
		"delete":         {triggered(scenario.Trigger{Secret: "delete", Restart: true}), "[] 0 [restart]"},
		"empty":          {triggered(scenario.Trigger{Secret: "empty"}), "[] 2 []"},
		"patch":          {triggered(scenario.Trigger{Patch: kube.Nested("now", "metadata", "annotations", "renew")}), "[ca.crt tls.crt tls.key] 3 []"},
		"no Secret":      {scenario.Certificates{Owner: "operator", Secret: scenario.NoSecret}, "[ca.crt tls.crt tls.key] 2 [restart]"},
		"the installer":  {scenario.Certificates{Owner: "installer"}, "[] 0 [reapply restart]"},
		"OLM":            {scenario.Certificates{Owner: "olm"}, "[tls.crt tls.key] 2 []"},
		"the service CA": {scenario.Certificates{Owner: "service-ca"}, "[ca.crt tls.crt tls.key] 3 []"},
	} {
		f := newFixture(t, keyNowhere)
		_, err := f.owner(test.certificates).Renew(t.Context(), f.env, f.backend, false)
		secret := f.secret(checktest.SecretName)
		filled := slices.DeleteFunc(slices.Sorted(maps.Keys(secret.Data)), func(key string) bool { return len(secret.Data[key]) == 0 })
		if got := fmt.Sprint(filled, len(secret.Annotations), f.asked); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestExpiryWritesNoTriggerButARecordedDate(t *testing.T) {
	f := newFixture(t, keyNowhere)
	patch := kube.Nested(map[string]any{"expires": "2000-01-01T00:00:00Z", "issued": "2000-01-01", "renew": "now", "renew-at": "2000-01-01"}, "metadata", "annotations")
	patch["data"] = map[string]any{"tls.key": ""}
	backdated, err := f.owner(scenario.Certificates{Owner: "operator", Renew: &scenario.Trigger{Patch: patch, Restart: true}}).Expire(t.Context(), f.env, f.backend, true)
	f.must(err)
	secret := f.secret(checktest.SecretName)
	if got := fmt.Sprint(backdated, secret.Annotations, f.asked); got != "[expires] map[expires:2000-01-01T00:00:00Z issued:2020-01-01] []" {
		t.Errorf("got %s", got)
	}
	if !endsWithin(secret.Data["tls.crt"], 0) || !endsWithin(secret.Data["ca.crt"], 0) || pki.FindPair(pki.Parse(secret.Data["tls.crt"]), secret.Data["tls.key"]) == nil {
		t.Error("the chain has not run out, or the key no longer fits")
	}
}

func TestCertManagerIsAskedThroughAnIdleCertificate(t *testing.T) {
	f := newFixture(t, keyNowhere)
	renew := func() error {
		_, err := f.owner(scenario.Certificates{Owner: "cert-manager"}).Renew(t.Context(), f.env, f.backend, false)
		return err
	}
	f.cluster.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io}, spec: {names: {kind: Certificate}, versions: [{name: v1}]}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a, namespace: widgets}, spec: {secretName: other}}`)
	if err := renew(); !strings.Contains(fmt.Sprint(err), "nothing will renew it") {
		t.Errorf("with no Certificate: %v", err)
	}
	ref := objects.Ref{Resource: certificatesResource, Namespace: checktest.Namespace, Name: "a"}
	f.must(f.env.Kube.Patch(t.Context(), ref, types.MergePatchType, kube.Nested(checktest.SecretName, "spec", "secretName")))
	f.must(renew())
	if err := renew(); objects.Conditions(f.cluster.Get(ref))["Issuing"]["status"] != "True" || !strings.Contains(fmt.Sprint(err), "finished issuing") {
		t.Errorf("while it is issuing: %v", err)
	}
}

func TestEachServiceHasItsOwnOwner(t *testing.T) {
	backend := func(name string, signs ...string) *webhooks.Backend {
		made := checktest.New(t).Snapshot().Backends[0]
		made.Name, made.Sign.Owners = name, signs
		return made
	}
	set, err := NewSet(scenario.Certificates{Owner: "installer"}, false)
	if err != nil {
		t.Fatal(err)
	}
	ownersOf := func(backends ...*webhooks.Backend) (names []string) {
		set.Assign(backends)
		for _, backend := range backends {
			names = append(names, backend.Owner.Name)
		}
		return names
	}
	if got := ownersOf(backend("a", "cert-manager")); !slices.Equal(got, []string{"installer"}) {
		t.Errorf("a single Service has the scenario's owner, for secret-valid to judge: got %q", got)
	}
	want := []string{"installer", "cert-manager"}
	if got := ownersOf(backend("a", "operator", "installer"), backend("b", "cert-manager")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := ownersOf(backend("a", "operator"), backend("b", "operator")); !slices.Equal(got, want) {
		t.Errorf("a damaged Secret must not change its owner: got %q", got)
	}
}

func TestSettingsThatDoNotFitTheOwner(t *testing.T) {
	for want, certificates := range map[string]scenario.Certificates{
		`did you mean "cert-manager"`: {Owner: "certmanager"},
		"only for the owner operator": {Owner: "olm", Renew: &scenario.Trigger{}},
		"needs certificates.secret":   {Owner: "user"},
		"only run a command":          {Owner: "operator", Secret: scenario.NoSecret, Renew: &scenario.Trigger{Secret: "age"}},
	} {
		if _, err := NewSet(certificates, false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnExistingInstallersCertificateIsOnlyObserved(t *testing.T) {
	set, err := NewSet(scenario.Certificates{Owner: "installer"}, true)
	if err != nil || set.Declared.Traits().Lacks[webhooks.RenewsOnRequest] == "" || set.Declared.Traits().Name != "installer" {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestALeafInMemoryNeedsNoWordInTheScenario(t *testing.T) {
	for declared, want := range map[string]string{"operator": "<nil>", "cert-manager": "with which the pods sign their own"} {
		o := checktest.New(t)
		backend := o.Snapshot().Backends[0]
		key, err := o.CA.KeyPEM()
		if err != nil {
			t.Fatal(err)
		}
		backend.Secret.Data = map[string][]byte{"crt": pki.Encode(o.CA.Cert), "key": key}
		backend.LeafInMemory, backend.CASecret, backend.Secret = true, &webhooks.CASecret{Secret: backend.Secret, Cert: "crt", Key: "key"}, nil
		set, err := NewSet(scenario.Certificates{Owner: declared}, false)
		if err != nil {
			t.Fatal(err)
		}
		set.Assign([]*webhooks.Backend{backend})
		if err := webhooks.Walk(backend, time.Now()).First(webhooks.Stored); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", declared, err)
		}
	}
}
