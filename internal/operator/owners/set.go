package owners

import (
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Set gives each Service of one release its owner. A single Service has the scenario's. Among
// several, one whose Secret shows another owner has that one.
type Set struct {
	// Declared is the scenario's owner, and Certificates its settings with their defaults.
	Declared     Owner
	Certificates scenario.Certificates

	existing bool
	// known keeps each Service's owner, whatever a check does to its Secret.
	known map[string]Owner
}

// NewSet reads a release's settings. existing says that the harness does not install it.
func NewSet(certificates scenario.Certificates, existing bool) (*Set, error) {
	declared, certificates, err := newOwner(certificates)
	if err != nil {
		return nil, err
	}
	if existing {
		declared = forExisting(declared)
	}
	return &Set{Declared: declared, Certificates: certificates, existing: existing, known: map[string]Owner{}}, nil
}

// Forget has the set go by the signs again, as after an install.
func (s *Set) Forget() { clear(s.known) }

// UpgradeFrom comes before the Prepare of an upgrade. A user who supplies both releases' certificates keeps their CA.
func (s *Set) UpgradeFrom(earlier *Set) {
	if present, isUser := s.Declared.(*user); isUser {
		present.earlier, _ = earlier.Declared.(*user) // nil after another owner
	}
}

// Of returns the owner that Assign gave a backend.
func (s *Set) Of(backend *webhooks.Backend) Owner {
	if owner := s.known[backend.DNSName()]; owner != nil {
		return owner
	}
	if backend.LeafInMemory && s.Certificates.Owner == webhooks.OwnerOperator {
		return signer{named: s.Certificates.Renew}
	}
	return s.Declared
}

// Assign gives each backend its owner. Their signs must have been read.
func (s *Set) Assign(backends []*webhooks.Backend) {
	for _, backend := range backends {
		if s.known[backend.DNSName()] == nil && webhooks.SeveralServices(backends) {
			s.known[backend.DNSName()] = s.seen(backend)
		}
		backend.Owner = s.Of(backend).Traits().Owner
	}
}

// seen returns nil until the backend's pods serve a certificate that shows its owner.
func (s *Set) seen(backend *webhooks.Backend) Owner {
	index := slices.IndexFunc(backend.Servers, func(server webhooks.Server) bool { return server.Err == nil })
	if index < 0 {
		return nil
	}
	server, stored := backend.Servers[index], backend.StoredChain()
	switch {
	case backend.LeafInMemory:
		return signer{named: s.Certificates.Renew}
	case len(stored) > 0 && stored[0].Equal(server.Chain[0]):
		if s.Declared.Traits().HasSecret && slices.Contains(backend.Sign.Owners, s.Certificates.Owner) {
			return s.Declared
		}
		return s.adopt(scenario.Certificates{Owner: backend.Sign.Owners[0]})
	case backend.SecretName != "", len(objects.MountedSecrets(server.Pod)) > 0, backend.Trusts(server.Chain, time.Now()) != nil:
		return nil
	case !s.Declared.Traits().HasSecret:
		return s.Declared
	}
	return s.adopt(scenario.Certificates{Owner: webhooks.OwnerOperator, Secret: scenario.NoSecret})
}

func (s *Set) adopt(certificates scenario.Certificates) Owner {
	owner, _, err := newOwner(certificates)
	switch {
	case err != nil: // the user, whom the harness plays only where the scenario says so
		return observed{name: certificates.Owner}
	case s.existing:
		return forExisting(owner)
	}
	return owner
}
