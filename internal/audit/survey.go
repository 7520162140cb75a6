package audit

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

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/pkg/assert"
)

// survey reads each namespace once and handshakes with each Service's pods once, however many entries lead there.
type survey struct {
	client     *kube.Client
	dial       bool
	namespaces sync.Map
	endpoints  sync.Map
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

func (s *survey) read(ctx context.Context, name string) (*namespace, error) {
	services, err := s.client.CoreV1().Services(name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := &namespace{services: map[string]*corev1.Service{}, slices: map[string][]discoveryv1.EndpointSlice{}, pods: map[string]*corev1.Pod{}}
	for i, service := range services.Items {
		found.services[service.Name] = &services.Items[i]
	}
	endpoints, endpointsErr := s.client.DiscoveryV1().EndpointSlices(name).List(ctx, metav1.ListOptions{})
	pods, podsErr := s.client.CoreV1().Pods(name).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if found.err = cmp.Or(endpointsErr, podsErr); found.err != nil {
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

// serversOf also returns the name that the API server verifies.
func (s *survey) serversOf(ctx context.Context, entry probe.Entry) ([]server, string, error) {
	endpoint, inCluster := entry.Endpoint()
	if !inCluster {
		address := addressOf(entry)
		servers, err := s.outside(ctx, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")), address.Hostname())
		return servers, address.Hostname(), err
	}
	servers, err := once(&s.endpoints, endpoint, func() ([]server, error) { return s.behind(ctx, endpoint) })
	return servers, endpoint.DNSName(), err
}

func (s *survey) behind(ctx context.Context, endpoint probe.Endpoint) ([]server, error) {
	there, err := once(&s.namespaces, endpoint.Namespace, func() (*namespace, error) { return s.read(ctx, endpoint.Namespace) })
	if err != nil {
		return nil, err
	}
	service := there.services[endpoint.Name]
	if service == nil {
		return nil, assert.Wanted(endpoint.String(), "that it does not exist")
	} else if service.Spec.Type == corev1.ServiceTypeExternalName {
		return s.outside(ctx, net.JoinHostPort(service.Spec.ExternalName, strconv.Itoa(int(endpoint.Port))), endpoint.DNSName())
	}
	exposed := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == endpoint.Port })
	if exposed < 0 {
		return nil, assert.Wanted(fmt.Sprintf("port %d on %s", endpoint.Port, endpoint), "no such port")
	} else if there.err != nil {
		return nil, there.err
	}
	servers, unready := s.greet(ctx, there, endpoint, service.Spec.Ports[exposed].Name)
	if len(servers) == 0 {
		return nil, assert.Wanted("a ready endpoint behind "+endpoint.String(), "none, and %d that are not ready", unready)
	}
	return servers, nil
}

// greet handshakes with each ready endpoint of a port.
func (s *survey) greet(ctx context.Context, there *namespace, endpoint probe.Endpoint, portName string) (servers []server, unready int) {
	seen := map[string]bool{} // with two address families a pod is in two slices
	for _, slice := range there.slices[endpoint.Name] {
		port := slices.IndexFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
			return port.Port != nil && (port.Name == nil && portName == "" || port.Name != nil && *port.Name == portName)
		})
		for _, target := range slice.Endpoints {
			switch {
			case port < 0, target.Conditions.Ready != nil && !*target.Conditions.Ready:
				unready++
			case target.TargetRef == nil || there.pods[target.TargetRef.Name] == nil:
				servers = append(servers, server{name: strings.Join(target.Addresses, ", "), err: errors.New("no running pod has this address, so a port-forward cannot reach it")})
			case !seen[target.TargetRef.Name]:
				seen[target.TargetRef.Name] = true
				chain, err := probe.Handshake(ctx, s.client, there.pods[target.TargetRef.Name], *slice.Ports[port].Port, endpoint.DNSName())
				servers = append(servers, server{"pod " + target.TargetRef.Name, chain, err})
			}
		}
	}
	return servers, unready
}

func (s *survey) outside(ctx context.Context, address, dnsName string) ([]server, error) {
	if !s.dial {
		return nil, unvisited("it leads to " + address + ", which only --dial connects to")
	}
	// The chain is judged afterwards, against the bundle.
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 10 * time.Second}, Config: &tls.Config{ServerName: dnsName, InsecureSkipVerify: true}}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("no handshake from this host, though the API server may get one: %w", err)
	}
	return []server{{name: address, chain: connection.(*tls.Conn).ConnectionState().PeerCertificates}}, connection.Close()
}
