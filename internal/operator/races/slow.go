// Package races forces the races of a pod's start and end, in place of watching for them. It stretches the window, and asks the pod directly.
package races

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hookproof/hookproof/internal/host/await"
)

const (
	// requestDelay lets a probe's yes be seen before the pod's next request has had its effect.
	requestDelay = 100 * time.Millisecond
	// longestHold is within client-go's limit for a handshake.
	longestHold = 8 * time.Second
)

// slowAPI stands between new pods and the API server. It passes bytes on, and sees none of their TLS.
type slowAPI struct {
	server string

	mutex sync.Mutex
	delay time.Duration
	holds int
	// lifted is closed while there is no hold.
	lifted chan struct{}
}

func newSlowAPI(server string) *slowAPI {
	s := &slowAPI{server: server, delay: requestDelay, lifted: make(chan struct{})}
	close(s.lifted)
	return s
}

// hold stops all bytes, until release is called or longestHold has passed.
func (s *slowAPI) hold() (release func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holds == 0 {
		s.lifted = make(chan struct{})
	}
	s.holds++
	release = sync.OnceFunc(func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.holds--
		if s.holds == 0 {
			close(s.lifted)
		}
	})
	time.AfterFunc(longestHold, release)
	return release
}

// hurry ends the delay. The pods keep their connections, since losing one might do them harm.
func (s *slowAPI) hurry() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.delay = 0
}

func (s *slowAPI) state() (delay time.Duration, lifted <-chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.delay, s.lifted
}

// serve returns when ctx ends.
func (s *slowAPI) serve(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // which ends Accept
	for {
		pod, err := listener.Accept()
		if err != nil {
			return
		}
		go s.connect(ctx, pod)
	}
}

// connect shows the pod each failure as a closed connection.
func (s *slowAPI) connect(ctx context.Context, pod net.Conn) {
	server, err := (&net.Dialer{}).DialContext(ctx, "tcp", s.server)
	if err != nil {
		_ = pod.Close()
		return
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { _ = errors.Join(pod.Close(), server.Close()) })
	go func() {
		_, _ = io.Copy(gate{ctx, s, pod, false}, server)
		end()
	}()
	_, _ = io.Copy(gate{ctx, s, server, true}, pod)
}

// gate is one direction of a connection.
type gate struct {
	ctx       context.Context
	api       *slowAPI
	to        io.Writer
	isDelayed bool
}

func (g gate) Write(data []byte) (int, error) {
	if delay, _ := g.api.state(); g.isDelayed && delay > 0 {
		if err := await.Pause(g.ctx, delay); err != nil {
			return 0, err
		}
	}
	_, lifted := g.api.state()
	select {
	case <-lifted:
		return g.to.Write(data)
	case <-g.ctx.Done():
		return 0, g.ctx.Err()
	}
}
