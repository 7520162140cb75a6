package checktest

import (
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The names of the healthy operator's parts.
const (
	Namespace  = "widgets"
	SecretName = "serving"
	EntryName  = "widgets.example.com"
)

// Widgets is the resource that its entry selects.
var Widgets = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

var (
	served = []schema.GroupVersionResource{Widgets, objects.Pods}
	keys   = scenario.Keys{Cert: "tls.crt", Key: "tls.key", CA: "ca.crt", CAKey: "ca.key"}
)

// State is all that a snapshot shows.
type State struct {
	Endpoint webhooks.Endpoint
	Entries  webhooks.Entries
	// Policies are the operator's own admission policies.
	Policies webhooks.Entries
	Service  *corev1.Service
	Pods     []webhooks.Server
	// Secret is its data, or nil if it does not exist.
	Secret map[string][]byte
	Owner  webhooks.Owner
	Sign   webhooks.Sign
	// Workload is Deployments by default.
	Workload schema.GroupVersionResource
	Strategy appsv1.DeploymentStrategy
	Leases   []coordinationv1.Lease

	// CA and Leaf are the pairs that the operator last made.
	CA, Leaf *pki.Pair

	t          testing.TB
	podsMade   int
	changeover *webhooks.Changeover
}

func newState(t testing.TB) State {
	s := State{
		t:        t,
		Endpoint: webhooks.Endpoint{Namespace: Namespace, Name: "webhook", Port: 443},
		Owner:    webhooks.Owner{Name: webhooks.OwnerOperator, HasSecret: true, MakesCA: true},
		Sign:     webhooks.Sign{Owners: []string{webhooks.OwnerOperator}},
		Workload: objects.Deployments,
		Service: &corev1.Service{Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "widgets"}, Ports: []corev1.ServicePort{{Port: 443}},
		}},
	}
	s.Entries = webhooks.Entries{s.Entry(EntryName)}
	s.Issue(s.NewCA())
	s.Publish(s.CA.Cert)
	s.ReplacePods(1)
	return s
}

// Entry makes a validating entry for the creation and update of widgets. It trusts the present CA.
func (s *State) Entry(name string) webhooks.Entry {
	entry := webhooks.Entry{Holder: objects.Ref{Resource: objects.Validating, Name: "widgets"}}
	entry.Name = name
	entry.ClientConfig.Service = &admissionv1.ServiceReference{Namespace: s.Endpoint.Namespace, Name: s.Endpoint.Name, Path: new("/" + name)}
	entry.Rules = []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{Widgets.Group}, APIVersions: []string{Widgets.Version}, Resources: []string{Widgets.Resource}},
	}}
	if s.CA != nil {
		entry.ClientConfig.CABundle = pki.Encode(s.CA.Cert)
	}
	return entry
}

// Policy makes a validating admission policy for the creation and update of widgets.
func (s *State) Policy(name string) webhooks.Entry {
	policy := webhooks.Entry{Holder: objects.Ref{Resource: objects.Policies, Name: name}, Policy: &webhooks.Policy{Kind: webhooks.ValidatingPolicyKind, Binding: name}}
	policy.Name, policy.Rules = name, s.Entry(name).Rules
	return policy
}

func (s *State) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

// NewCA makes one that nothing trusts yet.
func (s *State) NewCA() *pki.Pair {
	ca, err := pki.NewCA("test-ca", time.Now().AddDate(0, 11, 0))
	s.must(err)
	return ca
}

// Issue puts a new leaf of a CA into the Secret.
func (s *State) Issue(ca *pki.Pair) {
	s.IssueFor(ca, s.Endpoint.DNSName(), time.Now().AddDate(0, 10, 0))
}

// IssueFor is Issue with any name and end.
func (s *State) IssueFor(ca *pki.Pair, dnsName string, notAfter time.Time) {
	leaf, err := ca.Issue([]string{dnsName}, notAfter)
	s.must(err)
	key, err := leaf.KeyPEM()
	s.must(err)
	s.CA, s.Leaf = ca, leaf
	s.Secret = map[string][]byte{keys.Cert: pki.Encode(leaf.Cert), keys.Key: key, keys.CA: pki.Encode(ca.Cert)}
}

// Publish sets every entry's bundle.
func (s *State) Publish(trusted ...*x509.Certificate) {
	for i := range s.Entries {
		s.Entries[i].ClientConfig.CABundle = pki.Encode(trusted...)
	}
}

// Serve has every pod present a leaf.
func (s *State) Serve(leaf *x509.Certificate) {
	for i := range s.Pods {
		s.Pods[i].Chain = []*x509.Certificate{leaf}
	}
}

// SetReady sets every pod's condition.
func (s *State) SetReady(ready bool) {
	for _, server := range s.Pods {
		server.Pod.Status.Conditions[0].Status = map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
	}
}

// ReplacePods leaves so many new ones, which are Ready, mount the Secret and serve the last leaf.
func (s *State) ReplacePods(replicas int) {
	s.Pods = nil
	for range replicas {
		s.podsMade++
		name := fmt.Sprint("pod-", s.podsMade)
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.Endpoint.Namespace, Labels: map[string]string{"app": "widgets"}, UID: types.UID(name)},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "manager", VolumeMounts: []corev1.VolumeMount{{Name: "pair", MountPath: "/pair"}}}},
				Volumes:    []corev1.Volume{{Name: "pair", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: SecretName}}}},
			},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		s.Pods = append(s.Pods, webhooks.Server{Pod: pod, Port: 9443, Chain: []*x509.Certificate{s.Leaf.Cert}})
	}
}

// Snapshot is a copy of the state, which later changes leave alone.
func (s *State) Snapshot() *webhooks.Snapshot {
	snapshot := &webhooks.Snapshot{At: time.Now(), Leases: s.Leases, Policies: slices.Clone(s.Policies)}
	for _, entry := range s.Entries {
		entry.ValidatingWebhook = *entry.DeepCopy()
		snapshot.Entries = append(snapshot.Entries, entry)
	}
	servers := slices.Clone(s.Pods)
	workload := webhooks.Workload{Ref: objects.Ref{Resource: s.Workload, Namespace: s.Endpoint.Namespace, Name: "manager"}, Labels: map[string]string{"app": "widgets"}}
	for i := range servers {
		servers[i].Pod = servers[i].Pod.DeepCopy()
		workload.Pods = append(workload.Pods, servers[i].Pod)
	}
	workload.Replicas, workload.Strategy = int32(len(servers)), s.Strategy
	if workload.UnreadyPod() != nil {
		workload.Pending = "a pod is not Ready"
	}
	snapshot.Workloads = []webhooks.Workload{workload}
	snapshot.Backends = webhooks.Group(snapshot.Entries)
	for _, backend := range snapshot.Backends {
		backend.Owner, backend.Sign, backend.Keys = s.Owner, s.Sign, keys
		if s.Service != nil {
			backend.Service, backend.Exposed, backend.Servers = s.Service, &s.Service.Spec.Ports[0], servers
		}
		if s.Owner.HasSecret {
			backend.SecretName = SecretName
		}
		if s.Secret != nil {
			backend.Secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: SecretName}, Data: maps.Clone(s.Secret)}
		}
		backend.Authorities = backend.StoredCAs()
	}
	return snapshot
}
