package observe

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/hookproof/hookproof/internal/platform/kube"
)

// openStreams makes one connection to a port: its data, and the kubelet's word on why it ended. Each of a tunnel's needs an id of its own.
func openStreams(tunnel httpstream.Connection, id int, port int32) (data, problems httpstream.Stream, err error) {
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

// openTunnel tries SPDY, and then WebSockets, which is all that many proxies in front of an API server pass on.
func openTunnel(ctx context.Context, client *kube.Client, pod *corev1.Pod) (httpstream.Connection, error) {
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
