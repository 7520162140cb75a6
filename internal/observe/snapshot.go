package observe

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Snapshot reads the entries, follows each to its pods and Secrets, and handshakes with every pod.
func (o *Observer) Snapshot(ctx context.Context) (*webhooks.Snapshot, error) {
	// An operator whose bundles change during each of these looks is shown as it was at the last.
	const looks = 3
	for look := 1; ; look++ {
		snapshot, err := o.look(ctx)
		if err != nil || look == looks || allTrusted(snapshot) {
			return snapshot, err
		}
		// A bundle that was read before the handshake may have been put right before it, too.
		after, err := o.Entries(ctx)
		if err != nil {
			return nil, err
		}
		sameBundle := func(a, b webhooks.Entry) bool { return bytes.Equal(a.Bundle(), b.Bundle()) }
		if slices.EqualFunc(snapshot.Entries, after, sameBundle) {
			return snapshot, nil
		}
	}
}

func allTrusted(snapshot *webhooks.Snapshot) bool {
	for _, backend := range snapshot.Backends {
		for _, server := range backend.Servers {
			if server.Err == nil && backend.Trusts(server.Chain, snapshot.At) != nil {
				return false
			}
		}
	}
	return true
}

func (o *Observer) look(ctx context.Context) (*webhooks.Snapshot, error) {
	entries, err := o.Entries(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := &webhooks.Snapshot{Entries: entries, Backends: webhooks.Group(entries)}
	snapshot.Policies, err = o.Policies(ctx)
	if err != nil {
		return nil, err
	}
	for _, backend := range snapshot.Backends {
		if err := o.findService(ctx, backend); err != nil {
			return nil, err
		}
	}
	// Before the pods, so that a rollout which counts as finished has all its pods in the snapshot.
	snapshot.Workloads, err = o.Workloads(ctx, snapshot.Backends)
	if err != nil {
		return nil, err
	}
	pods := podLists{}
	for i := range snapshot.Workloads {
		if err := o.findPods(ctx, &snapshot.Workloads[i], pods); err != nil {
			return nil, err
		}
	}
	for _, backend := range snapshot.Backends {
		if err := o.findServers(ctx, backend, pods); err != nil {
			return nil, err
		}
		if err := o.findSecrets(ctx, backend, webhooks.SeveralServices(snapshot.Backends)); err != nil {
			return nil, err
		}
		o.rememberCAs(backend)
	}
	if len(snapshot.Backends) > 0 {
		leases, err := o.client.CoordinationV1().Leases(snapshot.Backends[0].Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		snapshot.Leases = leases.Items
	}
	snapshot.At = time.Now() // not earlier, or a leaf issued meanwhile would not be valid yet
	o.latest.Store(snapshot)
	return snapshot, nil
}

// podLists holds each namespace's pods for the length of one look.
type podLists map[string][]*corev1.Pod

// podsIn lists the pods whose containers have not ended, oldest first.
func (o *Observer) podsIn(ctx context.Context, namespace string, known podLists) ([]*corev1.Pod, error) {
	if pods, listed := known[namespace]; listed {
		return pods, nil
	}
	list, err := o.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var pods []*corev1.Pod
	for i := range list.Items {
		if !objects.IsFinished(&list.Items[i]) {
			pods = append(pods, &list.Items[i])
		}
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	known[namespace] = pods
	return pods, nil
}

func (o *Observer) findService(ctx context.Context, backend *webhooks.Backend) error {
	service, err := orNil(o.client.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{}))
	if service != nil {
		backend.UseService(service)
	}
	return err
}

func (o *Observer) findServers(ctx context.Context, backend *webhooks.Backend, known podLists) error {
	if backend.Exposed == nil {
		return nil
	}
	pods, err := o.podsIn(ctx, backend.Namespace, known)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		server, isEndpoint := backend.ServerIn(pod)
		switch {
		case !isEndpoint, objects.IsTask(pod): // service-selects-own-pods judges a Service that selects one
		case pod.DeletionTimestamp != nil:
			backend.Leaving = append(backend.Leaving, pod)
		default:
			backend.Servers = append(backend.Servers, server)
		}
	}
	var handshakes sync.WaitGroup
	for i := range backend.Servers {
		server := &backend.Servers[i]
		handshakes.Go(func() {
			server.Chain, server.Err = Handshake(ctx, o.client, server.Pod, server.Port, backend.DNSName())
			server.At = time.Now()
			if errors.Is(server.Err, webhooks.ErrDemandsClientCert) {
				server.DemandsClientCert, server.Err = true, nil
			}
		})
	}
	handshakes.Wait()
	return nil
}
