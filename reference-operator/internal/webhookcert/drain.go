package webhookcert

import (
	"context"
	"net/http"
	"time"
)

// longestDrain leaves time to shut down within a pod's default grace period of 30 s.
const longestDrain = 20 * time.Second

// Register serves a handler at a path.
func (s *Server) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		select {
		case s.called <- struct{}{}:
		default:
		}
		// Not only while draining. The API server prefers its latest connection, so an older one can
		// lie idle through the drain, and be taken up just as the shutdown closes it.
		response.Header().Set("Connection", "close")
		hook.ServeHTTP(response, request)
	}))
}

// Drain returns a context for the manager that ends after stop does, once no request has come for
// the time quiet. They go on arriving until the Service has forgotten this pod.
func (s *Server) Drain(stop context.Context, quiet time.Duration) context.Context {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	context.AfterFunc(stop, func() {
		defer cancel()
		s.draining.Store(true)
		for limit := time.After(longestDrain); ; {
			select {
			case <-s.called:
			case <-time.After(quiet):
				return
			case <-limit:
				return
			}
		}
	})
	return ctx
}
