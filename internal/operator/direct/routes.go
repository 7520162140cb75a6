package direct

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// routes has a line to one Ready pod behind each Service. It stays with a pod until it is told to forget.
type routes struct {
	client *kube.Client
	expose Expose

	mutex sync.Mutex
	known map[webhooks.Endpoint]route
	lines map[types.UID]*Line
}

type route struct {
	*Line
	port int32
}

func newRoutes(client *kube.Client, expose Expose) *routes {
	return &routes{client: client, expose: expose, known: map[webhooks.Endpoint]route{}, lines: map[types.UID]*Line{}}
}

func (r *routes) to(ctx context.Context, entry webhooks.Entry) (route, error) {
	endpoint, err := endpointOf(entry)
	if err != nil {
		return route{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known, isKnown := r.known[endpoint]; isKnown {
		return known, nil
	}
	server, err := readyServer(ctx, r.client, endpoint)
	if err != nil {
		return route{}, fmt.Errorf("%w: %w", ErrNoLine, err)
	}
	if server.Pod == nil {
		return route{}, fmt.Errorf("no endpoints available for service %q", endpoint.Name)
	}
	if r.lines[server.Pod.UID] == nil {
		r.lines[server.Pod.UID] = NewLine(r.client, server.Pod)
	}
	r.lines[server.Pod.UID].Shorten(ctx, r.expose, server.Port, endpoint.DNSName())
	r.known[endpoint] = route{r.lines[server.Pod.UID], server.Port}
	return r.known[endpoint], nil
}

// forget drops the kept connections too: through a tunnel, those to a process that has ended look alive for a second.
func (r *routes) forget() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, line := range r.lines {
		line.HangUp()
	}
	clear(r.known)
	clear(r.lines)
}

// readyServer has no pod if the Service leads to none.
func readyServer(ctx context.Context, client *kube.Client, endpoint webhooks.Endpoint) (none webhooks.Server, _ error) {
	service, err := client.CoreV1().Services(endpoint.Namespace).Get(ctx, endpoint.Name, metav1.GetOptions{})
	if err != nil {
		return none, err
	}
	backend := &webhooks.Backend{Endpoint: endpoint}
	backend.UseService(service)
	if backend.Exposed == nil || len(service.Spec.Selector) == 0 {
		return none, fmt.Errorf("%s selects no pods at port %d", endpoint, endpoint.Port)
	}
	pods, err := client.CoreV1().Pods(endpoint.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(service.Spec.Selector).String()})
	if err != nil {
		return none, err
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		server, isEndpoint := backend.ServerIn(pod)
		if isEndpoint && objects.IsReady(pod) && pod.DeletionTimestamp == nil {
			return server, nil
		}
	}
	return none, nil
}
