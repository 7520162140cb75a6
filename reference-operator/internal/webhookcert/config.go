// Package webhookcert gets an operator's webhooks a certificate, serves it, and keeps the
// API server trusting it. It knows nothing of what the webhooks do, and is meant to be copied.
//
// Every source ends in one Secret mounted at one path, so there is one way to serve. Call Init from
// an init container, and NewServer and Setup from the manager.
package webhookcert

import (
	"errors"
	"flag"
	"fmt"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
)

// Source is who makes the certificate.
type Source string

// With all but External, the operator registers its webhooks itself.
const (
	// Auto is ServiceCA on OpenShift, and SelfSigned elsewhere.
	Auto Source = "auto"
	// SelfSigned has the operator make and renew a CA and a leaf, and write the caBundle.
	SelfSigned Source = "self-signed"
	// UserSecret has the operator copy the user's ca.crt into the caBundle. It never writes the Secret.
	UserSecret Source = "secret"
	// CertManager leaves the caBundle to cert-manager's injector.
	CertManager Source = "cert-manager"
	// ServiceCA leaves the caBundle to OpenShift's service CA.
	ServiceCA Source = "service-ca"
	// External leaves everything to OLM or to static manifests.
	External Source = "external"
)

// Config says where the webhooks and their certificate are.
type Config struct {
	Source        Source
	Namespace     string
	Pod           string
	Service       string
	Secret        string // for CertManager, also the name of the Certificate
	Configuration string // the name of both webhook configurations
	OwnerSelector string // finds the ClusterRole that owns them
	Dir           string
	Hooks         []Hook
	// Converted names the CRDs whose versions the operator converts, at ConversionPath.
	Converted []string
}

// BindFlags fills the Config from flags and the environment.
func (c *Config) BindFlags(flags *flag.FlagSet) {
	c.Namespace, c.Pod = os.Getenv("POD_NAMESPACE"), os.Getenv("POD_NAME")
	// A variable, since an OLM Subscription can override those and not flags.
	c.Source = Source(os.Getenv("CERTIFICATE_SOURCE"))
	flags.StringVar(&c.Service, "webhook-service", "", "the Service in front of the webhooks")
	flags.StringVar(&c.Secret, "webhook-secret", "", "the Secret with the serving certificate")
	flags.StringVar(&c.Configuration, "webhook-configuration", "", "the name under which to register the webhooks")
	flags.StringVar(&c.OwnerSelector, "webhook-owner-selector", "", "a label selector for the ClusterRole whose removal removes the webhooks")
	flags.StringVar(&c.Dir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs", "where the Secret is mounted")
}

// Complete settles Auto, and checks that the source has all that it needs.
func (c *Config) Complete(api discovery.ServerResourcesInterface) error {
	if c.Source == "" || c.Source == Auto {
		var err error
		if c.Source, err = detect(api); err != nil {
			return fmt.Errorf("look for OpenShift's service CA: %w", err)
		}
	}
	if c.Namespace == "" || c.Service == "" {
		return errors.New("webhooks need POD_NAMESPACE and --webhook-service")
	}
	switch c.Source {
	case External:
		return nil
	case SelfSigned, UserSecret, CertManager, ServiceCA:
		if c.Secret == "" || c.Configuration == "" || c.OwnerSelector == "" {
			return fmt.Errorf("the source %s needs --webhook-secret, --webhook-configuration and --webhook-owner-selector", c.Source)
		}
		return nil
	}
	return fmt.Errorf("CERTIFICATE_SOURCE is %q; it must be auto, self-signed, secret, cert-manager, service-ca or external", c.Source)
}

func detect(api discovery.ServerResourcesInterface) (Source, error) {
	served, err := api.ServerResourcesForGroupVersion("operator.openshift.io/v1")
	if apierrors.IsNotFound(err) {
		return SelfSigned, nil
	} else if err != nil {
		return "", err
	}
	for _, resource := range served.APIResources {
		if resource.Name == "servicecas" {
			return ServiceCA, nil
		}
	}
	return SelfSigned, nil
}

// dnsName is the one name that the API server verifies.
func (c *Config) dnsName() string { return c.Service + "." + c.Namespace + ".svc" }

func (c *Config) writesBundle() bool { return c.Source == SelfSigned || c.Source == UserSecret }
