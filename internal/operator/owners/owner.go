// Package owners knows, for each maker of serving certificates, where its CA is, how to ask it for a
// renewal and what it promises to repair.
package owners

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var all = map[string]func(scenario.Certificates) (Owner, error){
	webhooks.OwnerOperator:    newOperator,
	webhooks.OwnerCertManager: withoutSettings(certManager{}),
	webhooks.OwnerOLM:         withoutSettings(olm{}),
	webhooks.OwnerServiceCA:   withoutSettings(serviceCA{}),
	webhooks.OwnerUser:        newUser,
	webhooks.OwnerInstaller:   withoutSettings(installer{}),
}

func withoutSettings(owner Owner) func(scenario.Certificates) (Owner, error) {
	return func(scenario.Certificates) (Owner, error) { return owner, nil }
}

// Owner makes an operator's serving certificate.
type Owner interface {
	Traits() Traits
	// Prepare runs before each install.
	Prepare(context.Context, Env) error
	// Authorities are the CAs that every bundle should hold, or none if they cannot be known.
	Authorities(context.Context, Env, *webhooks.Backend) ([]*x509.Certificate, error)
	// Renew asks for a new leaf, and with newCA for a new CA as well where the owner can make one.
	Renew(ctx context.Context, env Env, backend *webhooks.Backend, newCA bool) (webhooks.Renewal, error)
	// Expire leaves the Secret as it would be had the leaf, or with ca the whole chain, run out. It
	// names the annotations whose expiry date it moved as well.
	Expire(ctx context.Context, env Env, backend *webhooks.Backend, ca bool) (backdated []string, err error)
}

// Env is what an owner acts through.
type Env struct {
	Kube  *kube.Client
	Path  install.Path
	Edits *install.Edits
	Dir   string // the scenario's folder
	// Converge is the scenario's limit for a wait.
	Converge time.Duration
	// Await waits until a snapshot satisfies holds.
	Await   func(ctx context.Context, what string, holds webhooks.Rule) error
	Restart func(context.Context) error
}

// Traits are the facts about an owner that need no cluster.
type Traits struct {
	webhooks.Owner
	Addons []addons.Addon
	// CAName is the Secret's key for the CA certificate, if not ca.crt.
	CAName string
	// Shortfalls are the checks and steps that the owner fails by design, whatever the operator does.
	Shortfalls []scenario.Waiver
	// NeedsInstall is set if only whoever made the install can ask for a renewal.
	NeedsInstall bool
	// WakesBySecret is set if the owner looks at bundles only on a timer or when its Secret changes.
	WakesBySecret bool
}

// Names lists the owners.
func Names() []string { return slices.Sorted(maps.Keys(all)) }

// newOwner returns the scenario's owner, and the settings with that owner's defaults filled in.
func newOwner(certificates scenario.Certificates) (Owner, scenario.Certificates, error) {
	if err := spelling.Unknown("owner", certificates.Owner, Names()); err != nil {
		return nil, certificates, err
	}
	if certificates.Owner != webhooks.OwnerOperator && (certificates.Secret == scenario.NoSecret || certificates.Renew != nil) {
		return nil, certificates, errors.New("`secret: none` and `renew` are only for the owner operator")
	}
	if certificates.Owner != webhooks.OwnerUser && certificates.Values != nil {
		return nil, certificates, errors.New("`values` is only for the owner user")
	}
	owner, err := all[certificates.Owner](certificates)
	if err != nil {
		return nil, certificates, err
	}
	certificates.Keys.CA = cmp.Or(certificates.Keys.CA, owner.Traits().CAName, defaultCAName)
	return owner, certificates, nil
}

const defaultCAName = "ca.crt"

// inSecret is what owners share that need no preparation and keep their CA in the Secret.
type inSecret struct{}

func (inSecret) Prepare(context.Context, Env) error { return nil }

func (inSecret) Authorities(_ context.Context, _ Env, backend *webhooks.Backend) ([]*x509.Certificate, error) {
	return backend.StoredCAs(), nil
}

func (inSecret) Expire(ctx context.Context, env Env, backend *webhooks.Backend, ca bool) ([]string, error) {
	_, err := redate(ctx, env, backend, expired(), ca, nil)
	return nil, err
}

func lacking(reason string, promises ...webhooks.Promise) map[webhooks.Promise]string {
	lacks := map[webhooks.Promise]string{}
	for _, promise := range promises {
		lacks[promise] = reason
	}
	return lacks
}

// ShortfallsOf returns the waivers that go with an owner.
func ShortfallsOf(name string) []scenario.Waiver {
	owner, _, err := newOwner(scenario.Certificates{Owner: name})
	if err != nil {
		return nil // the user, who needs settings and has none
	}
	return owner.Traits().Shortfalls
}
