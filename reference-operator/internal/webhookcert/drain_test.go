package webhookcert

import (
	"context"
	"crypto/tls"
	"crypto/x509"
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

// BenchmarkConnectionClose is one call over HTTP/1.1 on loopback, with the work of both ends.
func BenchmarkConnectionClose(b *testing.B) {
	data := fresh(dnsName, time.Now())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(data[caKey])
	for _, connection := range []string{"keep-alive", "close"} {
		b.Run(connection, func(b *testing.B) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
				response.Header().Set("Connection", connection)
			}))
			server.TLS = &tls.Config{Certificates: []tls.Certificate{*must(validate(data, dnsName, time.Now()))}}
			server.StartTLS()
			defer server.Close()
			caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: dnsName}}}
			for b.Loop() {
				response, err := caller.Do(must(http.NewRequestWithContext(b.Context(), http.MethodPost, server.URL, nil)))
				if err != nil || response.Body.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
