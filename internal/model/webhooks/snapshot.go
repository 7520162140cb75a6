package webhooks

import (
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Snapshot is an operator's webhooks at one moment. Where a bundle does not trust what a pod
// served, that bundle was in place before the handshake and still was after it.
type Snapshot struct {
	At      time.Time
	Entries Entries
	// Policies are the operator's own admission policies. They are not among Entries.
	Policies  Entries
	Backends  []*Backend
	Workloads []Workload
	// Leases are those of the backends' namespaces.
	Leases []coordinationv1.Lease
	// Unfinished is what the install path's own machinery has yet to do, or nil.
	Unfinished error
}

// Backend is everything behind one Service port that entries call.
type Backend struct {
	Endpoint
	// Host is set in place of Endpoint's namespace and name, for an entry that has a URL.
	Host string
	// Outside is set if no pod of the cluster stands behind it.
	Outside bool
	Entries Entries

	Service *corev1.Service     // nil if it does not exist
	Exposed *corev1.ServicePort // nil if the Service lacks the port
	Servers []Server            // oldest first, without terminating pods
	Leaving []*corev1.Pod
	// LeftOut counts the endpoints that are not among Servers because they are not ready.
	LeftOut int

	Owner Owner
	// Sign is empty while there is no Secret to show an owner.
	Sign       Sign
	Keys       scenario.Keys
	SecretName string         // empty if none could be found, or there is meant to be none
	Secret     *corev1.Secret // nil if it does not exist
	// CASecret is a second Secret that holds the CA and its key, or nil.
	CASecret *CASecret
	// LeafInMemory is set if each pod signs a leaf of its own with the CA in CASecret. SecretName is then
	// that Secret's name, and Secret is nil.
	LeafInMemory bool
	// Authorities are the CAs that every bundle should hold, or none if they are kept nowhere.
	Authorities []*x509.Certificate
}

// CASecret is a Secret with the names under which it holds a CA and its key.
type CASecret struct {
	*corev1.Secret
	Cert, Key string
}

// Server is one pod or address of a backend, with the result of a new handshake.
type Server struct {
	Pod       *corev1.Pod // nil if there is only an address
	Address   string
	Port      int32
	Container *corev1.Container // nil if none declares the port
	Chain     []*x509.Certificate
	// DemandsClientCert is set if it presented the chain, and then refused a client that had no certificate.
	DemandsClientCert bool
	// At is when the handshake ended.
	At time.Time
	// Err is an *assert.Mismatch if the server itself did not complete the handshake.
	Err error
}

func (s Server) String() string {
	if s.Pod == nil {
		return s.Address
	}
	return "pod " + s.Pod.Name
}

// ServerName is the name that the API server verifies.
func (b *Backend) ServerName() string {
	return cmp.Or(b.Host, b.DNSName())
}

// SecretRef names the backend's Secret.
func (b *Backend) SecretRef() objects.Ref { return objects.SecretRef(b.Namespace, b.SecretName) }

// Stored returns one key of the Secret, or nil.
func (b *Backend) Stored(key string) []byte {
	if b.Secret == nil {
		return nil
	}
	return b.Secret.Data[key]
}

// StoredChain is the Secret's serving certificate, leaf first.
func (b *Backend) StoredChain() []*x509.Certificate { return pki.Parse(b.Stored(b.Keys.Cert)) }

// StoredCAs are the authorities that the Secret holds or, failing that, the CA's own Secret.
func (b *Backend) StoredCAs() []*x509.Certificate {
	authorities := pki.Parse(b.Stored(b.Keys.CA))
	if len(authorities) == 0 && b.CASecret != nil {
		return pki.Parse(b.CASecret.Data[b.CASecret.Cert])
	}
	return authorities
}

// CurrentChain is the Secret's chain or, with none there, the first that a pod serves.
func (b *Backend) CurrentChain() []*x509.Certificate {
	chain := b.StoredChain()
	for _, server := range b.Servers {
		if len(chain) == 0 {
			chain = server.Chain
		}
	}
	return chain
}

// Leaves are the Secret's leaf and those that the pods serve.
func (b *Backend) Leaves() (leaves []*x509.Certificate) {
	if chain := b.StoredChain(); len(chain) > 0 {
		leaves = append(leaves, chain[0])
	}
	for _, server := range b.Servers {
		if server.Err == nil && !pki.Contains(leaves, server.Chain[0]) {
			leaves = append(leaves, server.Chain[0])
		}
	}
	return leaves
}

// HasRunningPod reports whether a pod has got as far as running its containers.
func (b *Backend) HasRunningPod() bool {
	return slices.ContainsFunc(b.Servers, func(server Server) bool {
		return server.Pod != nil && server.Pod.Status.Phase == corev1.PodRunning
	})
}

// Group puts the entries that are in use and lead to a Service under their backends.
func Group(entries Entries) (backends []*Backend) {
	byEndpoint := map[Endpoint]*Backend{}
	for _, entry := range entries.InUse() {
		endpoint, inCluster := entry.Endpoint()
		if !inCluster {
			continue
		}
		if byEndpoint[endpoint] == nil {
			byEndpoint[endpoint] = &Backend{Endpoint: endpoint}
			backends = append(backends, byEndpoint[endpoint])
		}
		byEndpoint[endpoint].Entries = append(byEndpoint[endpoint].Entries, entry)
	}
	return backends
}

// Followed lists the entries that lead to a backend.
func (s *Snapshot) Followed() Entries {
	return lists.Gather(s.Backends, func(backend *Backend) Entries { return backend.Entries })
}

// Backend returns the one at an endpoint, or nil.
func (s *Snapshot) Backend(endpoint Endpoint) *Backend {
	return lists.First(s.Backends, func(backend *Backend) bool { return backend.Endpoint == endpoint })
}

// BackendOf returns the one that an entry leads to, or nil.
func (s *Snapshot) BackendOf(entry Entry) *Backend {
	endpoint, _ := entry.Endpoint()
	return s.Backend(endpoint)
}

// Pods lists the backends' pods that are not terminating, each once.
func (s *Snapshot) Pods() (pods []*corev1.Pod) {
	for _, backend := range s.Backends {
		for _, server := range backend.Servers {
			if !ContainsPod(pods, server.Pod) {
				pods = append(pods, server.Pod)
			}
		}
	}
	return pods
}

// Leaving lists the backends' pods that are terminating.
func (s *Snapshot) Leaving() []*corev1.Pod {
	return lists.Gather(s.Backends, func(backend *Backend) []*corev1.Pod { return backend.Leaving })
}

// BySecret lists one backend for each Secret, since backends may share one.
func (s *Snapshot) BySecret() (backends []*Backend) {
	for _, backend := range s.Backends {
		sharesSecret := func(other *Backend) bool { return other.SecretRef() == backend.SecretRef() }
		if !slices.ContainsFunc(backends, sharesSecret) {
			backends = append(backends, backend)
		}
	}
	return backends
}

// SecretRefs names each Secret that holds a backend's pair or its CA.
func (s *Snapshot) SecretRefs() (refs []objects.Ref) {
	for _, backend := range s.Backends {
		if backend.CASecret != nil {
			refs = lists.With(refs, objects.SecretRef(backend.Namespace, backend.CASecret.Name))
		}
		if backend.Secret != nil {
			refs = lists.With(refs, backend.SecretRef())
		}
	}
	return refs
}

// OwnCertificates are the leaves, and the CAs if each install makes those too.
func (s *Snapshot) OwnCertificates() (own []*x509.Certificate) {
	for _, backend := range s.Backends {
		own = append(own, backend.Leaves()...)
		if backend.Owner.MakesCA {
			own = append(own, backend.StoredCAs()...)
		}
	}
	return own
}

// ContainsPod reports whether the very pod is in the list.
func ContainsPod(pods []*corev1.Pod, wanted *corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == wanted.UID })
}

// SeveralServices reports whether the entries lead to more than one Service.
func SeveralServices(backends []*Backend) bool {
	return slices.ContainsFunc(backends, func(backend *Backend) bool { return backend.DNSName() != backends[0].DNSName() })
}

// Sighting is a handshake with a pod at the moment that it turned Ready, on one port of one Service that selects it.
type Sighting struct {
	// Endpoint is empty if the cluster could not be read.
	Endpoint
	Pod     string
	At      time.Time
	Startup time.Duration // from its first container's start
	Chain   []*x509.Certificate
	Err     error
	Entries Entries // that led to the endpoint at that moment
	// KnownCAs are all that have stood in the backend's Secret or bundles, at any time.
	KnownCAs []*x509.Certificate
	// Logs are the pod's at that moment, if it was not seen to serve a trusted chain.
	Logs *objects.PodLogs
}
