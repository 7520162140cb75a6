package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/hookproof/hookproof/internal/platform/kube"
)

// forwarded is a connection to a pod's port.
type forwarded struct {
	net.Conn
	problems <-chan string // the kubelet's word on why it ended, if any
}

// forward connects to a pod's port until ctx ends. It opens no port on the host.
func forward(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int32) (*forwarded, error) {
	tunnel, err := OpenTunnel(ctx, client, pod)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	context.AfterFunc(ctx, func() { _ = errors.Join(near.Close(), tunnel.Close()) })

	data, errorStream, err := OpenStreams(tunnel, 0, port)
	if err != nil {
		return nil, err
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
	return &forwarded{near, problems}, nil
}

// OpenStreams makes one connection to a port: its data, and the kubelet's word on why it ended. Each of a tunnel's needs an id of its own.
func OpenStreams(tunnel httpstream.Connection, id int, port int32) (data, problems httpstream.Stream, err error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(id))
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	problems, err = tunnel.CreateStream(headers)
	if err != nil {
		return nil, nil, err
	}
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err = tunnel.CreateStream(headers)
	return data, problems, err
}

// OpenTunnel tries SPDY, and then WebSockets, which is all that many proxies in front of an API server pass on.
func OpenTunnel(ctx context.Context, client *kube.Client, pod *corev1.Pod) (httpstream.Connection, error) {
	address := client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(client.Config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), nil)
	if err != nil {
		return nil, err
	}
	tunnel, _, spdyErr := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
	if spdyErr == nil || ctx.Err() != nil {
		return tunnel, spdyErr
	}
	dialer, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, client.Config)
	if err != nil {
		return nil, err
	}
	tunnel, _, err = dialer.Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, fmt.Errorf("%w; and by WebSocket: %w", spdyErr, err)
	}
	return tunnel, nil
}
