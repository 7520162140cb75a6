package checks

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var secretValid = &Check{
	ID: "secret-valid", Level: Required,
	Holds:      "The key fits the certificate, which is in date, for server use, and names <service>.<namespace>.svc.",
	How:        "Finds the Secret behind each Service, by what its pods serve and mount, and parses it. With `secret: none` it judges what the pods serve.",
	Why:        "The API server verifies exactly that name. Anything less and every call fails.",
	InTheField: "The SAN is written for the default namespace or release name. The certificate has only a common name. A placeholder from the chart has long expired.",
	Remedy:     "Build the certificate's DNS name from the Service's real name and namespace, and issue it for server use.",
	Run: func(_ context.Context, t *Trial) (string, error) {
		var leaves []*x509.Certificate
		for _, backend := range t.Start.Backends {
			found, err := validLeaves(t, backend)
			if err != nil {
				return "", err
			}
			leaves = append(leaves, found...)
		}
		if len(leaves) == 0 {
			return "", errNoBackend
		}
		first := slices.MinFunc(leaves, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		return "valid for its Service until " + first.NotAfter.Format(time.DateOnly), nil
	},
}

func validLeaves(t *Trial, backend *probe.Backend) ([]*x509.Certificate, error) {
	secretless := t.Certificates.Secret == scenario.NoSecret
	if backend.Secret == nil && len(backend.Servers) == 0 || secretless && len(backend.Leaves()) == 0 {
		return nil, notRun("no pod serves behind " + backend.String() + "; see webhooks-registered")
	}
	if !secretless {
		if err := subject.SecretValid(backend); err != nil {
			return nil, err
		}
		t.Notef("Secret %s holds %s for %s", backend.SecretName, pki.Describe(backend.Chain()...), backend.DNSName())
		return backend.Chain()[:1], nil
	}
	for _, leaf := range backend.Leaves() {
		if err := assert.ServesName(leaf, backend.DNSName(), time.Now()); err != nil {
			return nil, fmt.Errorf("the served certificate: %w", err)
		}
	}
	return backend.Leaves(), nil
}
