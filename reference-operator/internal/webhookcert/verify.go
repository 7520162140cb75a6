package webhookcert

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"
)

// The keys of the Secret. Only a self-signed one has caKeyKey.
const (
	certKey  = "tls.crt"
	keyKey   = "tls.key"
	caKey    = "ca.crt"
	caKeyKey = "ca.key"
)

// loadPair parses a pair, and names the first reason why it cannot be served as dnsName.
func loadPair(certPEM, keyPEM []byte, dnsName string, now time.Time) (*tls.Certificate, error) {
	if _, err := cert.ParseCertsPEM(certPEM); err != nil {
		return nil, fmt.Errorf("%s holds no certificate: %w", certKey, err)
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", keyKey, certKey, err)
	}
	if !inDate(pair.Leaf, now) {
		return nil, fmt.Errorf("%s is out of date: it is valid from %s to %s", certKey,
			pair.Leaf.NotBefore.Format(time.RFC3339), pair.Leaf.NotAfter.Format(time.RFC3339))
	}
	if pair.Leaf.VerifyHostname(dnsName) != nil {
		return nil, fmt.Errorf("%s has the wrong names: it is for %q, not %s", certKey, pair.Leaf.DNSNames, dnsName)
	}
	return &pair, nil
}

// verify checks a pair against a bundle as the API server would.
func verify(pair *tls.Certificate, bundle []byte, now time.Time) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	if !options.Roots.AppendCertsFromPEM(bundle) {
		return errors.New("it holds no certificate")
	}
	for _, der := range pair.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	_, err := pair.Leaf.Verify(options)
	return err
}

// validate returns the Secret's pair if it can be served and the Secret's own CAs vouch for it.
func validate(data map[string][]byte, dnsName string, now time.Time) (*tls.Certificate, error) {
	pair, err := loadPair(data[certKey], data[keyKey], dnsName, now)
	if err != nil {
		return nil, err
	}
	err = verify(pair, data[caKey], now)
	if errors.As(err, &x509.UnknownAuthorityError{}) {
		return nil, fmt.Errorf("%s is signed by another CA (%s) than those in %s", certKey, pair.Leaf.Issuer, caKey)
	} else if err != nil {
		return nil, fmt.Errorf("%s does not verify against %s: %w", certKey, caKey, err)
	}
	return pair, nil
}

func inDate(certificate *x509.Certificate, now time.Time) bool {
	return !now.Before(certificate.NotBefore) && !now.After(certificate.NotAfter)
}
