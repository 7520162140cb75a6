package webhookcert

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func serving() (server *Server, call func() http.Header) {
	server = NewServer(Config{})
	server.Register("/hook", http.NotFoundHandler())
	return server, func() http.Header {
		answer := httptest.NewRecorder()
		server.WebhookMux().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/hook", nil))
		return answer.Header()
	}
}

func TestNoConnectionIsKeptEvenBeforeTheDrain(t *testing.T) {
	_, call := serving()
	if got := call().Get("Connection"); got != "close" {
		t.Errorf("got Connection: %q", got)
	}
}

func TestTheDrainLastsUntilRequestsStop(t *testing.T) {
	for requests, want := range map[int]time.Duration{0: 3 * time.Second, 2: 7 * time.Second, 30: longestDrain} {
		synctest.Test(t, func(t *testing.T) {
			server, call := serving()
			stop, signal := context.WithCancel(t.Context())
			drained := server.Drain(stop, 3*time.Second)
			time.Sleep(time.Hour)
			began, lasted := time.Now(), make(chan time.Duration, 1)
			context.AfterFunc(drained, func() { lasted <- time.Since(began) })
			signal()
			for range requests {
				time.Sleep(2 * time.Second)
				call()
			}
			if got := <-lasted; got != want {
				t.Errorf("with %d requests, 2 s apart: got %s, want %s", requests, got, want)
			}
		})
	}
}
