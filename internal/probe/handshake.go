package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

// NotServing is the pod's own failure to complete a handshake, as opposed to one of the way there.
type NotServing struct{ Reason string }

func (n NotServing) Error() string { return n.Reason }

// Answers turns a pod's failure to complete a handshake into a judgment.
func Answers(handshakeErr error) error {
	var notServing NotServing
	if errors.As(handshakeErr, &notServing) {
		return assert.Wanted("a TLS handshake", "%s", notServing.Reason)
	}
	return handshakeErr
}

// Handshake opens a new TLS connection to a pod through a port-forward, and returns what it presents.
func Handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	chain, err := handshake(ctx, client, pod, port, dnsName)
	if !errors.Is(err, nothingListens(port)) || !objects.IsReady(pod) {
		return chain, err
	}
	// A port-forward reaches only the pod's loopback. The API server's proxy dials its address.
	_, proxyErr := client.CoreV1().Pods(pod.Namespace).ProxyGet("https", pod.Name, strconv.Itoa(int(port)), "/", nil).DoRaw(ctx)
	if proxyErr == nil || apierrors.IsNotFound(proxyErr) {
		// Once more, in case the server has only just started.
		if _, again := handshake(ctx, client, pod, port, dnsName); errors.Is(again, err) {
			return nil, fmt.Errorf("pod %s listens on its own address alone, where a port-forward cannot reach it; have it listen on all for this test", pod.Name)
		}
	}
	return nil, err
}

func nothingListens(port int32) error {
	return NotServing{fmt.Sprintf("nothing listening on port %d", port)}
}

func handshake(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32, dnsName string) ([]*x509.Certificate, error) {
	if pod.Status.Phase != corev1.PodRunning {
		return nil, NotServing{"a pod that is not running"}
	}
	// The API server gives a webhook 10 s by default, handshake included.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	connection, problems, err := forward(ctx, client, pod, port)
	if err != nil {
		return nil, fmt.Errorf("port-forward to pod %s: %w", pod.Name, err)
	}
	// The chain is judged afterwards, against each bundle.
	session := tls.Client(connection, &tls.Config{ServerName: dnsName, InsecureSkipVerify: true, NextProtos: []string{"http/1.1"}})
	if err = session.HandshakeContext(ctx); err == nil {
		return session.ConnectionState().PeerCertificates, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, NotServing{fmt.Sprintf("no answer on port %d", port)}
	}
	// A stream that merely ended says nothing; the kubelet sends the reason on a second one.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) {
		select {
		case problem := <-problems:
			if strings.Contains(problem, "connection refused") {
				return nil, nothingListens(port)
			} else if problem != "" && !strings.Contains(problem, "connection reset") {
				return nil, fmt.Errorf("port-forward to pod %s: %s", pod.Name, problem)
			}
		case <-ctx.Done():
		}
		if err := client.Alive(context.WithoutCancel(ctx)); err != nil {
			return nil, err
		}
	}
	return nil, NotServing{fmt.Sprintf("a failed handshake on port %d (%v)", port, err)}
}

// forward connects to a pod's port until ctx ends. It opens no port on the host.
func forward(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32) (net.Conn, <-chan string, error) {
	transport, upgrader, err := spdy.RoundTripperFor(client.Config)
	if err != nil {
		return nil, nil, err
	}
	url := client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	tunnel, _, err := spdy.Negotiate(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, nil, err
	}
	near, far := net.Pipe()
	context.AfterFunc(ctx, func() { _ = errors.Join(near.Close(), tunnel.Close()) })

	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	errorStream, err := tunnel.CreateStream(headers)
	if err != nil {
		return nil, nil, err
	}
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err := tunnel.CreateStream(headers)
	if err != nil {
		return nil, nil, err
	}
	// A copy's failure shows as the handshake's.
	go func() { _, _ = io.Copy(data, far) }()
	go func() { _, _ = io.Copy(far, data); _ = far.Close() }()
	problems := make(chan string, 1)
	go func() {
		text, _ := io.ReadAll(errorStream)
		// The kubelet ends a stream by itself. With the tunnel gone too, the pod may never have been asked.
		select {
		case <-tunnel.CloseChan():
			problems <- cmp.Or(string(text), "the connection dropped")
		case <-time.After(100 * time.Millisecond):
			problems <- string(text)
		}
	}()
	return near, problems, nil
}
