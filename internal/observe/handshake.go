package observe

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

const (
	// The API server gives a webhook this long by default, handshake included.
	answerTime = 10 * time.Second
	// A slow tunnel is the cluster's doing, so it does not use up the pod's time.
	forwardTime = 15 * time.Second
)

// notServing is the pod's own failure to complete a handshake, as opposed to one of the way there.
func notServing(found string, args ...any) error {
	return assert.Wanted("a TLS handshake", found, args...)
}

const portAdvice = "See that the Service's targetPort is the webhook server's, and that the server has loaded a pair and speaks TLS there."

var errRefused = errors.New("connection refused")

// refusal marks the failure of a pod that does not listen.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Handshake opens a new TLS connection to a pod through a port-forward, and returns what it presents.
// Its error is an *assert.Mismatch only if the pod itself is at fault. With webhooks.ErrDemandsClientCert it returns the chain too.
func Handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	chain, err := handshake(ctx, client, pod, port, dnsName)
	if !errors.Is(err, errRefused) {
		return chain, err
	}
	if objects.IsReady(pod) && answersAtItsAddress(ctx, client, pod, port) {
		// Once more, in case the server has only just started.
		if _, again := handshake(ctx, client, pod, port, dnsName); errors.Is(again, errRefused) {
			return nil, fmt.Errorf("pod %s listens on its own address alone, where a port-forward cannot reach it; have it listen on all for this test", pod.Name)
		}
	}
	return nil, remedy.With(refusal{notServing("nothing listening on port %d", port)},
		"Make the Service's targetPort the port on which the webhook server listens, and see in the pod's log that the server starts.")
}

// answersAtItsAddress goes through the API server's proxy, since a port-forward reaches only the pod's loopback.
func answersAtItsAddress(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32) bool {
	_, err := client.CoreV1().Pods(pod.Namespace).ProxyGet("https", pod.Name, strconv.Itoa(int(port)), "/", nil).DoRaw(ctx)
	return err == nil || apierrors.IsNotFound(err)
}

func handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	if pod.Status.Phase != corev1.PodRunning {
		return nil, notServing("a pod that is not running")
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTime+answerTime)
	defer cancel()
	opening, opened := context.WithTimeout(ctx, forwardTime)
	defer opened()
	tunnel := &Tunnel{Client: client, Pod: pod, Failure: errors.New("port-forward to pod " + pod.Name)}
	context.AfterFunc(ctx, tunnel.Close)
	// Opening a stream heeds no context.
	connection, err := detach.Call(opening, func() (*stream, error) { return tunnel.open(opening, port) })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tunnel.Failure, err)
	}
	connection.isKnown = true // it is explained below, with more patience than a request has
	answering, answered := context.WithTimeout(ctx, answerTime)
	defer answered()
	chain, err := greet(answering, unfailing{connection}, dnsName)
	if err == nil || errors.Is(err, webhooks.ErrDemandsClientCert) {
		return chain, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, remedy.With(notServing("no answer on port %d", port), portAdvice)
	}
	// A stream that merely ended says nothing; the kubelet sends the reason on a second one.
	if errors.Is(err, io.EOF) {
		deadline, _ := answering.Deadline()
		switch why := connection.explain(nil, time.Until(deadline)); {
		case errors.Is(why, syscall.ECONNREFUSED):
			return nil, errRefused
		case errors.Is(why, tunnel.Failure):
			return nil, why
		case why == nil:
			// The kubelet ends a stream by itself. With the tunnel gone too, the pod may never have been asked.
			time.Sleep(100 * time.Millisecond)
			if hasEnded(connection.connection) {
				return nil, fmt.Errorf("%w: the connection dropped", tunnel.Failure)
			}
		}
		if err := client.Alive(ctx); err != nil {
			return nil, err
		}
	}
	return nil, remedy.With(notServing("a failed handshake on port %d (%v)", port, err), portAdvice)
}

// unfailing lets a write that fails show at the next read, as the end of the stream.
type unfailing struct{ *stream }

func (u unfailing) Write(data []byte) (int, error) {
	_, _ = u.stream.Write(data)
	return len(data), nil
}
