package checks

import (
	"context"
	"crypto/x509"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var secretValid = &check.Check{
	ID: "secret-valid", Level: check.Required, NeedsWebhook: true,
	Holds:      "The key fits the certificate, which is in date, for server use, and names <service>.<namespace>.svc. Its owner is the one that the scenario names.",
	How:        "Finds the Secret behind each Service, by what its pods serve and mount, parses it, and reads the marks that owners leave on it. With `secret: none`, or where a Secret holds only the CA, it judges what the pods serve.",
	Why:        "The API server verifies exactly that name. Anything less and every call fails.",
	InTheField: "The SAN is written for the default namespace or release name. The certificate has only a common name. A placeholder from the chart has long expired.",
	Remedy:     "Build the certificate's DNS name from the Service's real name and namespace, and issue it for server use.",
	Run: func(_ context.Context, t *check.T) (string, error) {
		var leaves []*x509.Certificate
		for _, backend := range t.Start.Backends {
			nothingToJudge := backend.Secret == nil && len(backend.Servers) == 0 || !backend.Owner.HasSecret && len(backend.Leaves()) == 0
			if nothingToJudge {
				return "", check.NotRun("no pod serves behind " + backend.String() + "; see webhooks-registered")
			}
			if err := webhooks.Walk(backend, t.Start.At).First(webhooks.Stored); err != nil {
				return "", err
			}
			leaves = append(leaves, backend.CurrentChain()[0])
			noteSecrets(t, backend)
		}
		if len(leaves) == 0 {
			return "", check.ErrNoBackend
		}
		if err := webhooks.OwnedAsDeclared(t.Start, t.Facts().Scenario.Certificates); err != nil {
			return "", err
		}
		first := slices.MinFunc(leaves, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		return "valid for its Service until " + first.NotAfter.Format(time.DateOnly), nil
	},
}

func noteSecrets(t *check.T, backend *webhooks.Backend) {
	if backend.Secret != nil {
		t.Notef("Secret %s holds %s for %s, and its owner is %s", backend.SecretName, pki.Describe(backend.StoredChain()...), backend.DNSName(), backend.Owner.Name)
	}
	if backend.LeafInMemory {
		t.Notef("the pods behind %s sign their own leaves, which are in no Secret", backend)
	}
	if backend.CASecret != nil {
		t.Notef("Secret %s holds its CA, with the key", backend.CASecret.Name)
	}
}
