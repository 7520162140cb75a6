package inventory

import (
	"cmp"
	"crypto/x509"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// Certificate is what matters of cert-manager's kind.
type Certificate struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SecretName string   `json:"secretName"`
		CommonName string   `json:"commonName"`
		DNSNames   []string `json:"dnsNames"`
		IsCA       bool     `json:"isCA"`
		Usages     []string `json:"usages"`
		IssuerRef  struct {
			Name  string `json:"name"`
			Kind  string `json:"kind"`
			Group string `json:"group"`
		} `json:"issuerRef"`
	} `json:"spec"`
}

// Leaf is what cert-manager would issue, less its key and signature.
func (c *Certificate) Leaf(now time.Time) *x509.Certificate {
	leaf := &x509.Certificate{DNSNames: c.Spec.DNSNames, NotBefore: now, NotAfter: now.Add(time.Hour)}
	leaf.Subject.CommonName = c.Spec.CommonName
	extended := map[string]x509.ExtKeyUsage{"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth}
	for _, usage := range c.Spec.Usages {
		if known, isExtended := extended[usage]; isExtended {
			leaf.ExtKeyUsage = append(leaf.ExtKeyUsage, known)
		}
	}
	return leaf
}

// Names reports whether it is for a DNS name.
func (c *Certificate) Names(dnsName string) bool {
	return (&x509.Certificate{DNSNames: c.Spec.DNSNames}).VerifyHostname(dnsName) == nil
}

// CertificateNamed takes namespace/name, as the injection annotation has it. It returns nil if there is none.
func (inv *Inventory) CertificateNamed(reference string) *Certificate {
	return inv.index.certificates[reference]
}

// HasPlainIssuer reports whether it names an Issuer of cert-manager's own, and so one in its namespace.
func (c *Certificate) HasPlainIssuer() bool {
	issuer := c.Spec.IssuerRef
	return cmp.Or(issuer.Kind, "Issuer") == "Issuer" && cmp.Or(issuer.Group, "cert-manager.io") == "cert-manager.io"
}

// IssuerOf returns nil if it is not among the objects.
func (inv *Inventory) IssuerOf(certificate *Certificate) *unstructured.Unstructured {
	return inv.Find(cmp.Or(certificate.Spec.IssuerRef.Kind, "Issuer"), certificate.Namespace, certificate.Spec.IssuerRef.Name)
}

// RootOf follows a certificate's issuers to the one that signs itself, and so is new at each install.
// It returns nil if they lead out of the objects.
func (inv *Inventory) RootOf(certificate *Certificate) *Certificate {
	for range inv.Certificates { // issuers may go round in a circle
		issuer := inv.IssuerOf(certificate)
		if issuer == nil {
			return nil
		}
		if objects.At(issuer.Object, "spec", "selfSigned") != nil {
			return certificate
		}
		secret := objects.TextAt(issuer.Object, "spec", "ca", "secretName")
		certificate = lists.First(inv.Certificates, func(ca *Certificate) bool { return ca.Spec.SecretName == secret })
		if certificate == nil {
			return nil
		}
	}
	return nil
}
