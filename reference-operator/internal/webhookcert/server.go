package webhookcert

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Port is where the webhooks listen.
const Port = 9443

// Server serves the webhooks with the mounted pair.
type Server struct {
	webhook.Server

	config   Config
	pair     atomic.Pointer[tls.Certificate]
	draining atomic.Bool
	called   chan struct{} // holds a token if a request has come since Drain last looked
}

// NewServer returns the server to put in the manager's options.
func NewServer(config Config) *Server {
	server := &Server{config: config, called: make(chan struct{}, 1)}
	server.Server = webhook.NewServer(webhook.Options{Port: Port, TLSOpts: []func(*tls.Config){func(settings *tls.Config) {
		settings.NextProtos = []string{"http/1.1"} // what the API server speaks to a Service
		settings.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return server.served() }
	}}})
	return server
}

// Setup adds the reloading, the registration and the readiness check to the manager.
func (s *Server) Setup(manager ctrl.Manager) error {
	api, err := client.New(manager.GetConfig(), client.Options{Mapper: manager.GetRESTMapper(), HTTPClient: manager.GetHTTPClient()})
	if err != nil {
		return err
	}
	ready := readiness{server: s, cached: manager.GetClient()}
	if s.config.Source != External {
		ready.keeper = &keeper{config: s.config, api: api, draining: &s.draining}
		if err := ready.keeper.setup(manager); err != nil {
			return err
		}
	}
	manager.GetWebhookServer() // the first call is what makes the manager start it
	return errors.Join(
		manager.AddReadyzCheck("webhooks", ready.check),
		manager.Add(everyReplica(func(ctx context.Context) error { s.follow(ctx, api); return nil })))
}

func (s *Server) served() (*tls.Certificate, error) {
	if pair := s.pair.Load(); pair != nil {
		return pair, nil
	}
	return nil, errors.New("no usable certificate has been mounted yet")
}

// follow polls the mount, which unlike a file watch cannot be lost when the files vanish for a while.
// It may start with no files, so that a restarted container can still put a deleted Secret back.
func (s *Server) follow(ctx context.Context, api client.Client) {
	var lastFault string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		renewed, err := s.reload(time.Now())
		if err != nil {
			if err.Error() != lastFault {
				log.FromContext(ctx).Error(err, "the mounted certificate is unusable; keeping the last good one, if any")
			}
			lastFault = err.Error()
			return
		}
		if lastFault = ""; renewed {
			renewalsMetric.Inc()
			record(ctx, api, corev1.ObjectReference{Kind: "Pod", Namespace: s.config.Namespace, Name: s.config.Pod},
				"CertificateReloaded", "serving a new certificate, valid until "+s.pair.Load().Leaf.NotAfter.Format(time.RFC3339))
		}
	}, 500*time.Millisecond)
}

// reload serves the mounted pair if it is usable, and reports whether it replaced another.
func (s *Server) reload(now time.Time) (renewed bool, err error) {
	certPEM, certErr := os.ReadFile(filepath.Join(s.config.Dir, certKey))
	keyPEM, keyErr := os.ReadFile(filepath.Join(s.config.Dir, keyKey))
	if err := errors.Join(certErr, keyErr); err != nil {
		return false, err
	}
	pair, err := loadPair(certPEM, keyPEM, s.config.dnsName(), now)
	if err != nil {
		return false, err
	}
	expiryMetric.Set(float64(pair.Leaf.NotAfter.Unix()))
	earlier := s.pair.Swap(pair)
	return earlier != nil && !earlier.Leaf.Equal(pair.Leaf), nil
}
