package observe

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
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const (
	// IdleTime is how long a connection, and after it the tunnel, is kept with no use.
	IdleTime = 15 * time.Second
	// OpenTime is how long opening one may take.
	OpenTime = 20 * time.Second
	// reasonTime is how long the kubelet may take to say why a connection ended.
	reasonTime = time.Second
)

// Tunnel is one port-forward to a pod, which carries any number of connections. It is opened anew when it has ended, and opens no port on the host.
type Tunnel struct {
	Client *kube.Client
	Pod    *corev1.Pod
	// Failure is wrapped by each error of the way to the pod, as opposed to the pod's own.
	Failure error
	// Dialled counts the connections so far.
	Dialled int

	mutex      sync.Mutex
	connection httpstream.Connection
	inUse      int
	idle       *time.Timer
}

// Dial connects to a port of the pod. That nothing listens there shows at the first read.
func (t *Tunnel) Dial(ctx context.Context, port int32) (net.Conn, error) {
	s, err := t.open(ctx, port)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", t.Failure, err)
	}
	return s, nil
}

func (t *Tunnel) open(ctx context.Context, port int32) (*stream, error) {
	connection, id, err := t.acquire(ctx)
	if err != nil {
		return nil, err
	}
	data, problems, err := openStreams(connection, id, port)
	if err != nil {
		t.release()
		return nil, errors.Join(err, connection.Close())
	}
	s := &stream{Stream: data, tunnel: t, connection: connection, reason: make(chan string, 1)}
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

func (t *Tunnel) acquire(ctx context.Context) (_ httpstream.Connection, id int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connection == nil || hasEnded(t.connection) {
		// The upgrade heeds ctx only while it dials.
		opening, opened := context.WithTimeout(ctx, OpenTime)
		defer opened()
		t.connection, err = detach.Call(opening, func() (httpstream.Connection, error) { return openTunnel(opening, t.Client, t.Pod) })
		if err != nil {
			return nil, 0, err
		}
	}
	if t.idle != nil {
		t.idle.Stop()
	}
	t.Dialled++
	t.inUse++
	return t.connection, t.Dialled, nil
}

func (t *Tunnel) release() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.inUse--
	if t.inUse == 0 {
		t.idle = time.AfterFunc(IdleTime, t.Close)
	}
}

// Close ends all connections. A later Dial opens the tunnel anew.
func (t *Tunnel) Close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.connection != nil {
		_ = t.connection.Close() // nothing is lost that was waited for
		t.connection = nil
	}
}

// discard closes a connection, so that the next dial does not take it up while it is ending.
func (t *Tunnel) discard(connection httpstream.Connection) {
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
	tunnel     *Tunnel
	connection httpstream.Connection
	reason     chan string
	end        func()
	// isKnown is set once the pod has sent something, or the kubelet has said why it did not.
	isKnown bool
}

func (s *stream) Read(buffer []byte) (int, error) {
	n, err := s.Stream.Read(buffer)
	if err != nil && !s.isKnown {
		err = s.explain(err, reasonTime)
	}
	s.isKnown = true
	return n, err
}

// explain tells a port that is closed, and a tunnel that leads nowhere, from a server that hung up.
func (s *stream) explain(err error, patience time.Duration) error {
	var reason string
	select {
	case reason = <-s.reason:
	case <-time.After(patience):
	}
	if reason == "" {
		return err
	}
	// Nobody reads what was written to this stream, which would hold up later ones for good. And the
	// pod's sandbox may be a new one, which only a new tunnel reaches.
	s.tunnel.discard(s.connection)
	switch {
	case strings.Contains(reason, "connection refused"):
		return syscall.ECONNREFUSED
	case strings.Contains(reason, "connection reset"):
		return syscall.ECONNRESET
	}
	return fmt.Errorf("%w: %s", s.tunnel.Failure, reason)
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
