package observe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Survey follows any entry of a cluster, whoever made it. It goes by EndpointSlices, and reads no
// Secret. It reads each namespace once and handshakes with each Service's pods once.
type Survey struct {
	Client *kube.Client
	// Dial lets it connect from this host to what lies outside the cluster.
	Dial bool

	// Holders are the configurations and CRDs that Entries has read, less the CRDs' schemas.
	Holders []*unstructured.Unstructured

	namespaces sync.Map
	backends   sync.Map
	addresses  sync.Map
	unprobed   sync.Map
}

// NotDialled is the error of an entry that leads to an address outside the cluster.
type NotDialled struct{ Address string }

func (n NotDialled) Error() string {
	return "it leads to " + n.Address + ", which only --dial connects to"
}

// Entries lists those of all holders of a resource. It goes page by page, since a cluster's CRDs can
// run to hundreds of megabytes.
func (s *Survey) Entries(ctx context.Context, resource schema.GroupVersionResource) (entries webhooks.Entries, err error) {
	options := metav1.ListOptions{Limit: 50, LabelSelector: kube.OwnLabel + "!=shadow"}
	for {
		page, err := s.Client.Dynamic.Resource(resource).List(ctx, options)
		if err != nil {
			return entries, err
		}
		for i := range page.Items {
			found, err := webhooks.EntriesOf(&page.Items[i])
			if err != nil {
				return entries, err
			}
			entries = append(entries, found...)
			s.Holders = append(s.Holders, withoutSchemas(page.Items[i]))
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return entries, nil
		}
	}
}

func withoutSchemas(holder unstructured.Unstructured) *unstructured.Unstructured {
	for _, version := range objects.ItemsAt(holder.Object, "spec", "versions") {
		delete(version, "schema")
	}
	holder.SetManagedFields(nil)
	return &holder
}

// Backend returns what stands behind one entry. With an error, it holds what could be learnt.
func (s *Survey) Backend(ctx context.Context, entry webhooks.Entry) (*webhooks.Backend, error) {
	var backend webhooks.Backend
	var err error
	if endpoint, inCluster := entry.Endpoint(); inCluster {
		backend, err = once(&s.backends, endpoint, func() (webhooks.Backend, error) { return s.behind(ctx, endpoint) })
	} else {
		backend = webhooks.Backend{Host: entry.URL().Hostname(), Outside: true}
		backend.Servers, err = s.dial(ctx, net.JoinHostPort(backend.Host, cmp.Or(entry.URL().Port(), "443")), backend.Host)
	}
	backend.Entries = webhooks.Entries{entry}
	return &backend, err
}

// namespace is what a namespace holds, by name.
type namespace struct {
	services map[string]*corev1.Service
	slices   map[string][]discoveryv1.EndpointSlice // by their Service
	pods     map[string]*corev1.Pod
	// err is why only the Services are known.
	err error
}

func once[T any](known *sync.Map, key any, find func() (T, error)) (T, error) {
	get, _ := known.LoadOrStore(key, sync.OnceValues(find))
	return get.(func() (T, error))()
}

func (s *Survey) read(ctx context.Context, name string) (*namespace, error) {
	services, err := s.Client.CoreV1().Services(name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := &namespace{services: map[string]*corev1.Service{}, slices: map[string][]discoveryv1.EndpointSlice{}, pods: map[string]*corev1.Pod{}}
	for i, service := range services.Items {
		found.services[service.Name] = &services.Items[i]
	}
	endpoints, endpointsErr := s.Client.DiscoveryV1().EndpointSlices(name).List(ctx, metav1.ListOptions{})
	pods, podsErr := s.Client.CoreV1().Pods(name).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	found.err = cmp.Or(endpointsErr, podsErr)
	if found.err != nil {
		return found, nil
	}
	for _, slice := range endpoints.Items {
		service := slice.Labels[discoveryv1.LabelServiceName]
		found.slices[service] = append(found.slices[service], slice)
	}
	for i, pod := range pods.Items {
		found.pods[pod.Name] = &pods.Items[i]
	}
	return found, nil
}

func (s *Survey) behind(ctx context.Context, endpoint webhooks.Endpoint) (webhooks.Backend, error) {
	backend := webhooks.Backend{Endpoint: endpoint}
	there, err := once(&s.namespaces, endpoint.Namespace, func() (*namespace, error) { return s.read(ctx, endpoint.Namespace) })
	if err != nil || there.services[endpoint.Name] == nil {
		return backend, err
	}
	backend.UseService(there.services[endpoint.Name])
	if spec := backend.Service.Spec; spec.Type == corev1.ServiceTypeExternalName {
		backend.Outside = true
		backend.Servers, err = s.dial(ctx, net.JoinHostPort(spec.ExternalName, strconv.Itoa(int(endpoint.Port))), endpoint.DNSName())
		return backend, err
	}
	if backend.Exposed == nil {
		return backend, nil
	}
	s.handshakeReadyEndpoints(ctx, there, &backend)
	return backend, there.err
}

func (s *Survey) handshakeReadyEndpoints(ctx context.Context, there *namespace, backend *webhooks.Backend) {
	seen := map[string]bool{} // with two address families a pod is in two slices
	for _, slice := range there.slices[backend.Name] {
		index := slices.IndexFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
			return port.Port != nil && ptr.Deref(port.Name, "") == backend.Exposed.Name
		})
		for _, target := range slice.Endpoints {
			switch {
			case index < 0, !ptr.Deref(target.Conditions.Ready, true):
				backend.LeftOut++
			case target.TargetRef == nil || there.pods[target.TargetRef.Name] == nil:
				unreachable := errors.New("no running pod has this address, so a port-forward cannot reach it")
				backend.Servers = append(backend.Servers, webhooks.Server{Address: strings.Join(target.Addresses, ", "), Err: unreachable})
			case !seen[target.TargetRef.Name]:
				seen[target.TargetRef.Name] = true
				server := webhooks.Server{Pod: there.pods[target.TargetRef.Name], Port: *slice.Ports[index].Port}
				server.Chain, server.Err = Handshake(ctx, s.Client, server.Pod, server.Port, backend.DNSName())
				if server.Err == nil {
					server.Err = s.listensAtItsAddress(ctx, server, backend.DNSName())
				}
				backend.Servers = append(backend.Servers, server)
			}
		}
	}
}

func (s *Survey) dial(ctx context.Context, address, serverName string) ([]webhooks.Server, error) {
	if !s.Dial {
		return nil, NotDialled{address}
	}
	// The chain is judged afterwards, against the bundle.
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 10 * time.Second}, Config: &tls.Config{ServerName: serverName, InsecureSkipVerify: true}}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("no handshake from this host, though the API server may get one: %w", err)
	}
	chain := connection.(*tls.Conn).ConnectionState().PeerCertificates
	return []webhooks.Server{{Address: address, Chain: chain}}, connection.Close()
}
