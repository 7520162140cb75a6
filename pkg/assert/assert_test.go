package assert_test

import (
	"crypto/x509"
	"errors"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/pkg/assert"
)

const name = "hook.ops.svc"

// must is for making certificates, which fails only if the machine has no randomness.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type judgment struct {
	name  string
	err   error
	found string // empty if it holds
}

func check(t *testing.T, judgments []judgment) {
	t.Helper()
	for _, j := range judgments {
		var mismatch *assert.Mismatch
		switch {
		case j.found == "" && j.err != nil:
			t.Errorf("%s: should hold, got %v", j.name, j.err)
		case j.found != "" && (!errors.As(j.err, &mismatch) || mismatch.Wanted == "" || !strings.Contains(mismatch.Found, j.found)):
			t.Errorf("%s: should fail and find %q, got %v", j.name, j.found, j.err)
		}
	}
}

func TestCertificates(t *testing.T) {
	now := time.Now()
	end := now.Add(time.Hour)
	ca, other := must(pki.NewCA("ours", end)), must(pki.NewCA("theirs", end))
	leaf, second := must(ca.Issue([]string{name}, end)), must(ca.Issue([]string{name}, end))
	changed := func(change func(*x509.Certificate)) *x509.Certificate {
		certificate := *leaf.Cert
		change(&certificate)
		return &certificate
	}
	intermediate := &pki.Pair{Cert: must(ca.Redate(other.Cert, end)), Key: other.Key}
	below := must(intermediate.Issue([]string{name}, end)).Cert
	chain := func(certificates ...*x509.Certificate) []*x509.Certificate { return certificates }
	ours, theirs, both := pki.Encode(ca.Cert), pki.Encode(other.Cert), pki.Encode(other.Cert, ca.Cert)

	check(t, []judgment{
		{"key fits", assert.KeyFits(pki.Encode(leaf.Cert), must(leaf.KeyPEM())), ""},
		{"another key", assert.KeyFits(pki.Encode(leaf.Cert), must(second.KeyPEM())), "does not match"},
		{"no key", assert.KeyFits(pki.Encode(leaf.Cert), nil), "one that does not"},
		{"no certificate", assert.KeyFits([]byte("text"), must(leaf.KeyPEM())), "4 bytes"},

		{"serves", assert.ServesName(leaf.Cert, name, now), ""},
		{"wildcard", assert.ServesName(changed(func(c *x509.Certificate) { c.DNSNames = []string{"*.ops.svc"} }), name, now), ""},
		{"any usage", assert.ServesName(changed(func(c *x509.Certificate) { c.ExtKeyUsage = nil }), name, now), ""},
		{"another namespace", assert.ServesName(leaf.Cert, "hook.dev.svc", now), name},
		{"only the long name", assert.ServesName(changed(func(c *x509.Certificate) { c.DNSNames = []string{name + ".cluster.local"} }), name, now), "cluster.local"},
		{"no SAN", assert.ServesName(changed(func(c *x509.Certificate) { c.DNSNames = nil }), name, now), "no DNS names"},
		{"expired", assert.ServesName(leaf.Cert, name, end.Add(time.Second)), "valid from"},
		{"not yet valid", assert.ServesName(leaf.Cert, name, now.AddDate(-2, 0, 0)), "valid from"},
		{"for clients", assert.ServesName(changed(func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} }), name, now), "serverAuth"},

		{"trusted", assert.Trusted(chain(leaf.Cert), ours, name, now), ""},
		{"trusted among others", assert.Trusted(chain(leaf.Cert), append([]byte("# text\n"), both...), name, now), ""},
		{"pinned leaf", assert.Trusted(chain(leaf.Cert), pki.Encode(leaf.Cert), name, now), ""},
		{"with intermediate", assert.Trusted(chain(below, intermediate.Cert), ours, name, now), ""},
		{"without intermediate", assert.Trusted(chain(below), ours, name, now), "unknown authority"},
		{"the chain's own root does not count", assert.Trusted(chain(leaf.Cert, ca.Cert), theirs, name, now), "unknown authority"},
		{"trusted for another name", assert.Trusted(chain(leaf.Cert), ours, "other.ops.svc", now), "not other.ops.svc"},
		{"empty bundle", assert.Trusted(chain(leaf.Cert), nil, name, now), "an empty caBundle"},
		{"placeholder bundle", assert.Trusted(chain(leaf.Cert), []byte("\n"), name, now), "no certificate in it"},
		{"no chain", assert.Trusted(nil, ours, name, now), "none"},

		{"same leaf", assert.SameLeaf(leaf.Cert, pki.Parse(pki.Encode(leaf.Cert))[0]), ""},
		{"same key, other dates", assert.SameLeaf(must(ca.Redate(leaf.Cert, now)), leaf.Cert), "being served"},

		{"holds", assert.BundleHolds(both, chain(ca.Cert)), ""},
		{"holds one of two", assert.BundleHolds(ours, chain(ca.Cert, other.Cert)), "(ours)"},
		{"equal in another order", assert.BundleEquals(both, chain(ca.Cert, other.Cert)), ""},
		{"one too many", assert.BundleEquals(both, chain(ca.Cert)), "(theirs)"},
		{"foreign", assert.BundleEquals(theirs, chain(ca.Cert)), "(theirs)"},
	})
}

func TestObjects(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{
		{Name: "plain", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "tls"}}},
		{Name: "projected", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "tls"}}},
		}}}},
	}}}
	mounts := func(mount corev1.VolumeMount, paths ...string) error {
		return assert.SecretMounted(pod, &corev1.Container{VolumeMounts: []corev1.VolumeMount{mount}}, "tls", paths...)
	}
	ready := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
	crashed := &corev1.Pod{Status: corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{{
		Name: "init", LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "starting\nwrong names\n"}},
	}}}}
	ignores := func(selector map[string]string) error {
		service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{TargetPort: intstr.FromInt32(1)}}}}
		return assert.ServiceIgnores(service, map[string]string{"control-plane": "controller-manager"})
	}
	served := func(group, version string, resources ...string) error {
		return assert.RuleServed(admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: resources},
			[]schema.GroupVersionResource{{Group: "g", Version: "v1", Resource: "things"}, {Group: "g", Version: "v1", Resource: "things/status"}})
	}
	check(t, []judgment{
		{"mounted", mounts(corev1.VolumeMount{Name: "plain", MountPath: "/a"}, "/a"), ""},
		{"projected", mounts(corev1.VolumeMount{Name: "projected"}), ""},
		{"not mounted", mounts(corev1.VolumeMount{Name: "other"}), "no such mount"},
		{"subPath", mounts(corev1.VolumeMount{Name: "plain", SubPath: "tls.crt"}), "subPath tls.crt"},
		{"subPathExpr", mounts(corev1.VolumeMount{Name: "plain", SubPathExpr: "$(FILE)"}), "subPath $(FILE)"},
		{"one path of two", mounts(corev1.VolumeMount{Name: "plain", MountPath: "/a"}, "/a", "/b"), "/a"},

		{"ready", assert.PodReady(ready), ""},
		{"crashing", assert.PodReady(crashed), "init exited with status 1: wrong names"},

		{"own label", ignores(map[string]string{"control-plane": "controller-manager", "app": "mine"}), ""},
		{"no selector", ignores(nil), ""},
		{"scaffold label", ignores(map[string]string{"control-plane": "controller-manager"}), "also matches"},

		{"served", served("g", "v1", "things"), ""},
		{"wildcards", served("*", "*", "*"), ""},
		{"subresource", served("g", "v1", "*/status"), ""},
		{"singular", served("g", "v1", "thing"), "does not serve"},
		{"old version", served("g", "v1beta1", "things"), "v1beta1"},
		{"no such subresource", served("g", "v1", "things/scale"), "things/scale"},
	})
}
