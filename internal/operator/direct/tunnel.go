package direct

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const (
	// idleTime is how long a connection, and after it the tunnel, is kept with no use.
	idleTime = 15 * time.Second
	openTime = 20 * time.Second
	// reasonTime is how long the kubelet may take to say why a connection ended.
	reasonTime = time.Second
)

// tunnel is one port-forward to a pod, which carries any number of connections. It is opened anew when it has ended.
type tunnel struct {
	client *kube.Client
	pod    *corev1.Pod

	mutex      sync.Mutex
	connection httpstream.Connection
	dialled    int
	inUse      int
	idle       *time.Timer
}

// dial connects to a port of the pod. That nothing listens there shows at the first read.
func (t *tunnel) dial(ctx context.Context, port int32) (net.Conn, error) {
	connection, id, err := t.acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: port-forward to pod %s: %w", ErrNoLine, t.pod.Name, err)
	}
	data, problems, err := observe.OpenStreams(connection, id, port)
	if err != nil {
		t.release()
		return nil, fmt.Errorf("%w: port-forward to pod %s: %w", ErrNoLine, t.pod.Name, errors.Join(err, connection.Close()))
	}
	s := &stream{Stream: data, reason: make(chan string, 1), discard: func() { t.discard(connection) }}
	s.end = sync.OnceFunc(func() {
		_, _ = data.Reset(), problems.Reset() // the tunnel may be gone
		connection.RemoveStreams(data, problems)
		t.release()
	})
	go func() {
		text, _ := io.ReadAll(problems)
		s.reason <- string(text)
	}()
	return s, nil
}

func (t *tunnel) acquire(ctx context.Context) (_ httpstream.Connection, id int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connection == nil || hasEnded(t.connection) {
		// The upgrade heeds ctx only while it dials.
		opening, opened := context.WithTimeout(ctx, openTime)
		defer opened()
		t.connection, err = detach.Call(opening, func() (httpstream.Connection, error) { return observe.OpenTunnel(opening, t.client, t.pod) })
		if err != nil {
			return nil, 0, err
		}
	}
	if t.idle != nil {
		t.idle.Stop()
	}
	t.dialled++
	t.inUse++
	return t.connection, t.dialled, nil
}

func (t *tunnel) release() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.inUse--
	if t.inUse == 0 {
		t.idle = time.AfterFunc(idleTime, t.close)
	}
}

func (t *tunnel) close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connection != nil {
		_ = t.connection.Close() // nothing is lost that was waited for
		t.connection = nil
	}
}

// discard closes a connection, so that the next dial does not take it up while it is ending.
func (t *tunnel) discard(connection httpstream.Connection) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	_ = connection.Close() // it is of no more use
	if t.connection == connection {
		t.connection = nil
	}
}

func hasEnded(connection httpstream.Connection) bool {
	select {
	case <-connection.CloseChan():
		return true
	default:
		return false
	}
}

// stream is one connection in a tunnel. It takes no deadline, since that would hold for the whole tunnel: a request's context closes it instead.
type stream struct {
	httpstream.Stream
	// discard closes its tunnel.
	discard func()
	reason  chan string
	end     func()
	// isKnown is set once the pod has sent something, or the kubelet has said why it did not.
	isKnown bool
}

func (s *stream) Read(buffer []byte) (int, error) {
	n, err := s.Stream.Read(buffer)
	if err != nil && !s.isKnown {
		err = s.explain(err)
	}
	s.isKnown = true
	return n, err
}

// explain tells a port that is closed, and a tunnel that leads nowhere, from a server that hung up.
func (s *stream) explain(err error) error {
	var reason string
	select {
	case reason = <-s.reason:
	case <-time.After(reasonTime):
	}
	if reason == "" {
		return err
	}
	// Nobody reads what was written to this stream, which would hold up later ones for good. And the
	// pod's sandbox may be a new one, which only a new tunnel reaches.
	s.discard()
	switch {
	case strings.Contains(reason, "connection refused"):
		return syscall.ECONNREFUSED
	case strings.Contains(reason, "connection reset"):
		return syscall.ECONNRESET
	}
	return fmt.Errorf("%w: %s", ErrNoLine, reason)
}

func (s *stream) Close() error {
	s.end()
	return nil
}

func (*stream) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*stream) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*stream) SetDeadline(time.Time) error      { return nil }
func (*stream) SetReadDeadline(time.Time) error  { return nil }
func (*stream) SetWriteDeadline(time.Time) error { return nil }
