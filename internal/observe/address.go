package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// A firewall that drops the connection would hold the request for half a minute.
const probeTime = 3 * time.Second

// listensAtItsAddress has the API server connect to a pod that a port-forward has reached, since
// that enters by the pod's loopback. The request is plain HTTP, so no handler behind the TLS port sees it.
func (s *Survey) listensAtItsAddress(ctx context.Context, server webhooks.Server, dnsName string) error {
	pod, port := server.Pod, strconv.Itoa(int(server.Port))
	_, err := once(&s.addresses, pod.Namespace+"/"+pod.Name+":"+port, func() (struct{}, error) {
		probing, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		answer, err := s.Client.CoreV1().Pods(pod.Namespace).ProxyGet("http", pod.Name, port, "/", nil).DoRaw(probing)
		switch {
		case apierrors.IsForbidden(err):
			s.unprobed.Store("it may not get pods/proxy in "+pod.Namespace, true)
		case errors.Is(err, context.DeadlineExceeded):
			s.unprobed.Store(fmt.Sprintf("the API server got no answer from %s/%s on port %s within %s; a firewall or a NetworkPolicy may be in the way", pod.Namespace, pod.Name, port, probeTime), true)
		case err != nil && strings.Contains(string(answer)+err.Error(), "connection refused"):
			// Once more, in case the server has just stopped.
			if _, err := Handshake(ctx, s.Client, pod, server.Port, dnsName); err != nil {
				return struct{}{}, err
			}
			return struct{}{}, assert.Wanted("a server on the pod's own address", "port %s open on its loopback alone, and a refused connection from the API server", port)
		case err != nil && strings.Contains(string(answer)+err.Error(), "dial"):
			s.unprobed.Store(fmt.Sprintf("the API server could not connect to %s/%s on port %s; a firewall or a NetworkPolicy may be in the way", pod.Namespace, pod.Name, port), true)
		}
		return struct{}{}, nil
	})
	return err
}

// Unprobed says why the addresses of some pods could not be tried.
func (s *Survey) Unprobed() (reasons []string) {
	for reason := range s.unprobed.Range {
		reasons = append(reasons, reason.(string))
	}
	slices.Sort(reasons)
	return reasons
}
