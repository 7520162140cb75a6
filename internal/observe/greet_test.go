package observe

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func TestADemandForAClientCertificateIsToldFromARequest(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for mode, want := range map[tls.ClientAuthType]error{
			tls.NoClientCert: nil, tls.VerifyClientCertIfGiven: nil, tls.RequireAndVerifyClientCert: webhooks.ErrDemandsClientCert,
		} {
			server := httptest.NewUnstartedServer(nil)
			server.TLS = &tls.Config{MaxVersion: version, ClientAuth: mode}
			server.StartTLS()
			t.Cleanup(server.Close)
			connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = connection.Close() })
			chain, err := greet(t.Context(), connection, "a.b.svc")
			if !errors.Is(err, want) || len(chain) == 0 {
				t.Errorf("%s, %s: got %d certificates and %v", tls.VersionName(version), mode, len(chain), err)
			}
		}
	}
}
