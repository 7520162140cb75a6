package probe

import (
	"context"
	"crypto/x509"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Snapshot is the operator's webhooks at one moment. The entries are read before the handshakes.
type Snapshot struct {
	Entries  []Entry
	Backends []*Backend
}

// Backend is everything behind one Service port that entries call.
type Backend struct {
	Endpoint
	Entries []Entry
	Service *corev1.Service     // nil if it does not exist
	Exposed *corev1.ServicePort // nil if the Service lacks the port
	Servers []Server            // oldest first, without terminating pods
	Leaving []*corev1.Pod

	Keys       scenario.Keys
	SecretName string         // empty if none could be found, or there is meant to be none
	Secret     *corev1.Secret // nil if it does not exist
}

// Server is one pod of a backend, with the result of a new handshake.
type Server struct {
	Pod       *corev1.Pod
	Port      int32
	Container *corev1.Container // nil if none declares the port
	Chain     []*x509.Certificate
	Err       error
}

// SecretRef names the backend's Secret.
func (b *Backend) SecretRef() objects.Ref {
	return objects.Ref{Resource: objects.Secrets, Namespace: b.Namespace, Name: b.SecretName}
}

// Stored returns one key of the Secret, or nil.
func (b *Backend) Stored(key string) []byte {
	if b.Secret == nil {
		return nil
	}
	return b.Secret.Data[key]
}

// Chain is the Secret's serving certificate, leaf first.
func (b *Backend) Chain() []*x509.Certificate { return pki.Parse(b.Stored(b.Keys.Cert)) }

// Current is the Secret's chain or, with none there, the first that a pod serves.
func (b *Backend) Current() []*x509.Certificate {
	chain := b.Chain()
	for _, server := range b.Servers {
		if len(chain) == 0 {
			chain = server.Chain
		}
	}
	return chain
}

// CAs are the authorities that the Secret holds, if any.
func (b *Backend) CAs() []*x509.Certificate { return pki.Parse(b.Stored(b.Keys.CA)) }

// Leaves are the Secret's leaf and those that the pods serve.
func (b *Backend) Leaves() (leaves []*x509.Certificate) {
	if chain := b.Chain(); len(chain) > 0 {
		leaves = append(leaves, chain[0])
	}
	for _, server := range b.Servers {
		if server.Err == nil && !pki.Contains(leaves, server.Chain[0]) {
			leaves = append(leaves, server.Chain[0])
		}
	}
	return leaves
}

// Called lists the entries that lead to a backend.
func (s *Snapshot) Called() (entries []Entry) {
	for _, backend := range s.Backends {
		entries = append(entries, backend.Entries...)
	}
	return entries
}

// Pods lists the backends' pods that are not terminating, each once.
func (s *Snapshot) Pods() (pods []*corev1.Pod) {
	for _, backend := range s.Backends {
		for _, server := range backend.Servers {
			if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == server.Pod.UID }) {
				pods = append(pods, server.Pod)
			}
		}
	}
	return pods
}

// BySecret lists one backend for each Secret, since backends may share one.
func (s *Snapshot) BySecret() (backends []*Backend) {
	for _, backend := range s.Backends {
		if !slices.ContainsFunc(backends, func(other *Backend) bool { return other.SecretRef() == backend.SecretRef() }) {
			backends = append(backends, backend)
		}
	}
	return backends
}

// Snapshot reads the entries, follows each to its pods and Secret, and handshakes with every pod.
func (o *Observer) Snapshot(ctx context.Context) (*Snapshot, error) {
	entries, err := o.Entries(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Entries: entries}
	byEndpoint := map[Endpoint]*Backend{}
	for _, entry := range entries {
		endpoint, inCluster := entry.Endpoint()
		if !inCluster || entry.Unused {
			continue
		}
		if byEndpoint[endpoint] == nil {
			byEndpoint[endpoint] = &Backend{Endpoint: endpoint}
			snapshot.Backends = append(snapshot.Backends, byEndpoint[endpoint])
		}
		byEndpoint[endpoint].Entries = append(byEndpoint[endpoint].Entries, entry)
	}
	for _, backend := range snapshot.Backends {
		if err := o.findServers(ctx, backend); err != nil {
			return nil, err
		}
		if err := o.findSecret(ctx, backend); err != nil {
			return nil, err
		}
		o.remember(backend)
	}
	return snapshot, nil
}

func (o *Observer) findServers(ctx context.Context, backend *Backend) error {
	service, err := o.Kube.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	backend.Service = service
	index := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == backend.Port })
	if index < 0 {
		return nil
	}
	backend.Exposed = &service.Spec.Ports[index]
	if len(service.Spec.Selector) == 0 {
		return nil
	}
	pods, err := o.Kube.CoreV1().Pods(backend.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(service.Spec.Selector).String()})
	if err != nil {
		return err
	}
	slices.SortStableFunc(pods.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for i := range pods.Items {
		pod := &pods.Items[i]
		port, container := objects.TargetPort(*backend.Exposed, pod)
		switch {
		case objects.IsFinished(pod), port == 0: // neither is an endpoint
		case pod.DeletionTimestamp != nil:
			backend.Leaving = append(backend.Leaving, pod)
		default:
			backend.Servers = append(backend.Servers, Server{Pod: pod, Port: port, Container: container})
		}
	}
	var handshakes sync.WaitGroup
	for i := range backend.Servers {
		server := &backend.Servers[i]
		handshakes.Go(func() { server.Chain, server.Err = Handshake(ctx, o.Kube, server.Pod, server.Port, backend.DNSName()) })
	}
	handshakes.Wait()
	return nil
}
