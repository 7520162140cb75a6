package assert

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/model/pki"
)

// KeyFits holds if certPEM begins with a certificate and keyPEM is its private key.
func KeyFits(certPEM, keyPEM []byte) error {
	if len(pki.Parse(certPEM)) == 0 {
		return Wanted("a PEM certificate", "%d bytes that hold none", len(certPEM))
	}
	if _, err := tls.X509KeyPair(certPEM, keyPEM); err != nil {
		return Wanted("a key that fits the certificate", "one that does not (%v)", err)
	}
	return nil
}

// ServesName holds if the leaf is in date, is for server use, and names dnsName. Here and in Trusted,
// a certificate that starts within two minutes counts as started, since a node's clock may be ahead.
func ServesName(leaf *x509.Certificate, dnsName string, now time.Time) error {
	now = pki.JudgedAt(now, leaf)
	if now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return Wanted("a certificate that is in date", "one valid from %s to %s",
			leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	// A certificate with no extended usage at all may be used for anything.
	if len(leaf.ExtKeyUsage)+len(leaf.UnknownExtKeyUsage) > 0 &&
		!slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageAny) {
		return Wanted("a certificate for server use", "extended key usages without serverAuth")
	}
	if leaf.VerifyHostname(dnsName) == nil {
		return nil
	}
	if len(leaf.DNSNames) == 0 {
		return Wanted("a SAN for "+dnsName, "no DNS names; the common name %q does not count", leaf.Subject.CommonName)
	}
	return Wanted("a SAN for "+dnsName, "only %q", leaf.DNSNames)
}

// Trusted holds if the API server would accept the chain, leaf first, for dnsName with this caBundle.
func Trusted(chain []*x509.Certificate, caBundle []byte, dnsName string, now time.Time) error {
	if len(chain) == 0 {
		return Wanted("a certificate", "none")
	}
	wanted := "a caBundle that trusts " + pki.Describe(chain[0])
	now = pki.JudgedAt(now, slices.Concat(chain, pki.Parse(caBundle))...)
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), DNSName: dnsName, CurrentTime: now}
	if !options.Roots.AppendCertsFromPEM(caBundle) {
		return Wanted(wanted, "%s", describeBundle(caBundle))
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return Wanted(wanted, "%s: %v", describeBundle(caBundle), err)
	}
	return nil
}

// SameLeaf holds if a pod serves the very certificate that the Secret holds. Serial numbers can be
// constant, so the whole certificates are compared.
func SameLeaf(served, stored *x509.Certificate) error {
	if !served.Equal(stored) {
		return Wanted("the Secret's leaf "+pki.Describe(stored), "%s being served", pki.Describe(served))
	}
	return nil
}

// BundleHolds holds if every one of the authorities is in the caBundle.
func BundleHolds(caBundle []byte, authorities []*x509.Certificate) error {
	if missing := pki.Without(authorities, pki.Parse(caBundle)); len(missing) > 0 {
		return Wanted("the owner's CA "+pki.Describe(missing...), "%s", describeBundle(caBundle))
	}
	return nil
}

// BundleEquals holds if the caBundle has the authorities and no others, in any order.
func BundleEquals(caBundle []byte, authorities []*x509.Certificate) error {
	if err := BundleHolds(caBundle, authorities); err != nil {
		return err
	}
	if extra := pki.Without(pki.Parse(caBundle), authorities); len(extra) > 0 {
		return Wanted("only the owner's CA "+pki.Describe(authorities...), "also %s", pki.Describe(extra...))
	}
	return nil
}

func describeBundle(caBundle []byte) string {
	if len(caBundle) == 0 {
		return "an empty caBundle"
	}
	certificates := pki.Parse(caBundle)
	if len(certificates) == 0 {
		return "a caBundle with no certificate in it"
	}
	return "a caBundle of " + pki.Describe(certificates...)
}
