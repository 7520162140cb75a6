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

	"github.com/hookproof/hookproof/internal/addons"
	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var all = map[string]func(scenario.Certificates) (Owner, error){
	"operator":     newOperator,
	"cert-manager": newCertManager,
	"olm":          newOLM,
	"service-ca":   newServiceCA,
	"user":         newUser,
	"installer":    newInstaller,
}

// Owner makes an operator's serving certificate.
type Owner interface {
	Traits() Traits
	// Prepare runs before each install.
	Prepare(context.Context, Env) error
	// Authorities are the CAs that every bundle should hold, or none if they cannot be known.
	Authorities(context.Context, Env, *probe.Backend) ([]*x509.Certificate, error)
	// Renew asks for a new leaf, and with newCA for a new CA as well where the owner can make one.
	Renew(ctx context.Context, env Env, backend *probe.Backend, newCA bool) (Renewal, error)
	// Expire leaves the Secret as it would be had the leaf, or with ca the whole chain, run out.
	Expire(ctx context.Context, env Env, backend *probe.Backend, ca bool) error
}

// Env is what an owner acts through.
type Env struct {
	Kube *kube.Client
	Path install.Path
	Dir  string // the scenario's folder
	// Converge is the scenario's limit for a wait.
	Converge time.Duration
	// Await waits until a snapshot satisfies holds.
	Await   func(ctx context.Context, what string, holds func(*probe.Snapshot) error) error
	Restart func(context.Context) error
}

// Renewal is what a request for a renewal did.
type Renewal struct {
	// Planted are certificates that the harness itself wrote, which do not count as renewed ones.
	Planted []*x509.Certificate
	// NewCA is set if a new CA must follow.
	NewCA bool
}

// Promise is something that an owner may or may not undertake to do.
type Promise int

// A check skips where its promise is lacking.
const (
	RenewsOnRequest Promise = iota
	RenewsLeaf
	RenewsCA
	RepairsSecret
	RepairsStoredCA
	RepairsBundle
)

// Traits are the facts about an owner that need no cluster.
type Traits struct {
	Addons []addons.Addon
	// Lacks says, for each promise that the owner does not make, why not.
	Lacks map[Promise]string
	// CAName is the Secret's key for the CA certificate, if not ca.crt.
	CAName string
	// MakesCA is set if each install is meant to have a CA of its own.
	MakesCA bool
	// MountPaths must all carry the Secret.
	MountPaths []string
	// NeedsInstall is set if only whoever made the install can ask for a renewal.
	NeedsInstall bool
	// WakesBySecret is set if the owner looks at bundles only on a timer or when its Secret changes.
	WakesBySecret bool
}

// NoTrigger says that the harness does not know how to ask this operator for a renewal.
type NoTrigger string

func (n NoTrigger) Error() string { return string(n) }

// Names lists the owners.
func Names() []string { return slices.Sorted(maps.Keys(all)) }

// New returns the scenario's owner, and the settings with that owner's defaults filled in.
func New(certificates scenario.Certificates) (Owner, scenario.Certificates, error) {
	if err := spelling.Unknown("owner", certificates.Owner, Names()); err != nil {
		return nil, certificates, err
	}
	if certificates.Owner != "operator" && (certificates.Secret == scenario.NoSecret || certificates.Renew != nil) {
		return nil, certificates, errors.New("`secret: none` and `renew` are only for the owner operator")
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

func (inSecret) Authorities(_ context.Context, _ Env, backend *probe.Backend) ([]*x509.Certificate, error) {
	return backend.CAs(), nil
}

func (inSecret) Expire(ctx context.Context, env Env, backend *probe.Backend, ca bool) error {
	_, err := redate(ctx, env, backend, expired(), ca, nil)
	return err
}

func lacking(reason string, promises ...Promise) map[Promise]string {
	lacks := map[Promise]string{}
	for _, promise := range promises {
		lacks[promise] = reason
	}
	return lacks
}
