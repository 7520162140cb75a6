// Package direct sends reviews straight to an operator's pods, past the API server. It only searches: the API server still says what is valid.
package direct

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// ErrNoLine marks a request that only the API server can serve.
var ErrNoLine = errors.New("no direct line")

// keptConnections is the limit for one port.
const keptConnections = 64

// Line is a connection to one pod, at any moment of its life. It opens no port on the host, and is safe for several goroutines.
type Line struct {
	tunnel *observe.Tunnel

	mutex      sync.Mutex
	transports map[destination]*http.Transport
	shortcuts  map[int32]shortcut
}

// destination is a port, with what its certificate must satisfy. With no serverName, any will do.
type destination struct {
	port               int32
	serverName, bundle string
}

// NewLine connects to nothing yet. A line that is not used closes by itself.
func NewLine(client *kube.Client, pod *corev1.Pod) *Line {
	tunnel := &observe.Tunnel{Client: client, Pod: pod, Failure: fmt.Errorf("%w: port-forward to pod %s", ErrNoLine, pod.Name)}
	return &Line{tunnel: tunnel, transports: map[destination]*http.Transport{}, shortcuts: map[int32]shortcut{}}
}

// HangUp ends the kept connections, so that the next call makes a new handshake.
func (l *Line) HangUp() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, transport := range l.transports {
		transport.CloseIdleConnections()
	}
	clear(l.transports)
}

// Close ends all connections and the tunnel. A later call makes new ones.
func (l *Line) Close() {
	l.HangUp()
	l.tunnel.Close()
}

// Dial connects to a port of the pod. That nothing listens there shows at the first read.
func (l *Line) Dial(ctx context.Context, port int32) (net.Conn, error) {
	return l.tunnel.Dial(ctx, port)
}

// Do sends a request to the pod's port that the URL names, whatever its host. Like a kubelet, it checks no certificate.
// With request.Close it makes a new connection. If nothing listens, the error wraps syscall.ECONNREFUSED.
func (l *Line) Do(ctx context.Context, request *http.Request) (*http.Response, error) {
	port, err := strconv.ParseUint(request.URL.Port(), 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s names no port: %w", request.URL, err)
	}
	to := destination{port: int32(port)}
	if request.Close {
		return l.newTransport(to).RoundTrip(request.WithContext(ctx))
	}
	return l.transport(to).RoundTrip(request.WithContext(ctx))
}

func (l *Line) transport(to destination) *http.Transport {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.transports[to] != nil {
		return l.transports[to]
	}
	transport := l.newTransport(to)
	if way, isShortened := l.shortcuts[to.port]; isShortened {
		transport.DialContext = way.dial
		transport.TLSClientConfig.MaxVersion, transport.TLSClientConfig.ClientSessionCache = way.tlsLimit, tls.NewLRUClientSessionCache(1)
	}
	l.transports[to] = transport
	return transport
}

// newTransport speaks HTTP/1.1, as the API server does with a Service.
func (l *Line) newTransport(to destination) *http.Transport {
	trust := &tls.Config{ServerName: to.serverName, InsecureSkipVerify: to.serverName == "", NextProtos: []string{"http/1.1"}}
	if to.bundle != "" {
		trust.RootCAs = x509.NewCertPool()
		trust.RootCAs.AppendCertsFromPEM([]byte(to.bundle)) // with none, the handshake fails
	}
	return &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return l.tunnel.Dial(ctx, to.port) },
		TLSClientConfig: trust, TLSHandshakeTimeout: observe.OpenTime,
		MaxIdleConnsPerHost: keptConnections, IdleConnTimeout: observe.IdleTime, DisableCompression: true,
	}
}
