package observe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"time"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// greet handshakes as the API server does by default, with no certificate of its own.
func greet(ctx context.Context, connection net.Conn, dnsName string) (chain []*x509.Certificate, err error) {
	wasAsked := false
	session := tls.Client(connection, &tls.Config{
		ServerName: dnsName, NextProtos: []string{"http/1.1"},
		// The chain is judged afterwards, against each bundle.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain = state.PeerCertificates
			return nil
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			wasAsked = true
			return &tls.Certificate{}, nil
		},
	})
	err = session.HandshakeContext(ctx)
	if wasAsked && (isAlert(err) || err == nil && isAlert(nextWord(session))) {
		return chain, webhooks.ErrDemandsClientCert
	}
	if err != nil {
		return nil, err
	}
	return chain, nil
}

// nextWord returns how the server ends a session. In TLS 1.3 it refuses a client only after that client's handshake has ended.
func nextWord(session *tls.Conn) error {
	// A server that is content says nothing until it is told goodbye.
	goodbye := time.AfterFunc(100*time.Millisecond, func() { _ = session.CloseWrite() })
	defer goodbye.Stop()
	giveUp := time.AfterFunc(2*time.Second, func() { _ = session.NetConn().Close() })
	defer giveUp.Stop()
	_, err := session.Read(make([]byte, 1))
	return err
}

// isAlert reports whether the server sent a TLS alert, for which crypto/tls has no exported type.
func isAlert(err error) bool {
	var failure *net.OpError
	return errors.As(err, &failure) && failure.Op == "remote error"
}
