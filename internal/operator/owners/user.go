package owners

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Supplier is an owner that hands the operator a Secret which the operator must never write.
type Supplier interface {
	// Supplied is the data that it last wrote.
	Supplied() map[string][]byte
	// Supply writes a new leaf: with expiring, one that an operator which renews would want to replace.
	Supply(ctx context.Context, env Env, expiring bool) error
	// StandIn gives a chart that wants certificates as values some, so that it renders before there are real ones.
	StandIn(*install.Edits) error
}

// user is played by the harness, which makes a new CA for each install, and keeps it through an upgrade.
type user struct {
	inSecret
	secret string
	keys   scenario.Keys
	// values is nil unless the chart takes some. installed is set once it has had them.
	values    *scenario.CertificateValues
	installed bool
	dnsNames  []string
	ca        *pki.Pair
	supplied  map[string][]byte
	// earlier is the user of the release that the next Prepare upgrades, or nil.
	earlier *user
}

func newUser(certificates scenario.Certificates) (Owner, error) {
	if certificates.Secret == "" && (certificates.Values == nil || certificates.Values.Cert == "") {
		return nil, errors.New("the owner user needs certificates.secret: the name of the Secret that the install expects to find")
	}
	certificates.Keys.CA = cmp.Or(certificates.Keys.CA, defaultCAName)
	return &user{secret: certificates.Secret, keys: certificates.Keys, values: certificates.Values}, nil
}

func (u *user) Traits() Traits {
	lacks := lacking("the Secret is the user's to renew and repair", webhooks.RenewsLeaf, webhooks.RenewsCA, webhooks.RepairsSecret, webhooks.RepairsStoredCA)
	return Traits{Owner: webhooks.Owner{Name: webhooks.OwnerUser, HasSecret: true, SuppliedByUser: true, Lacks: lacks}, NeedsInstall: true}
}

// Prepare names every Service that the install ships, since the webhook's is not known yet.
func (u *user) Prepare(ctx context.Context, env Env) error {
	shipped, err := env.Path.Objects()
	if err != nil {
		return err
	}
	u.dnsNames = nil
	for _, service := range objects.OfKind(shipped, "Service") {
		u.dnsNames = append(u.dnsNames, webhooks.Endpoint{Namespace: env.Path.Describe().Namespace, Name: service.GetName()}.DNSName())
	}
	u.ca, err = newUserCA()
	if err != nil {
		return err
	}
	// A new CA at this moment would open a gap that is no fault of the operator.
	if u.earlier != nil {
		u.ca, u.dnsNames = u.earlier.ca, lists.With(u.dnsNames, u.earlier.dnsNames...)
	}
	u.earlier, u.installed = nil, false
	err = u.supply(ctx, env, inAYear(), u.ca.Cert)
	u.installed = true
	return err
}

func (u *user) Authorities(context.Context, Env, *webhooks.Backend) ([]*x509.Certificate, error) {
	return pki.Parse(u.supplied[u.keys.CA]), nil
}

// Renew changes the CA as a careful user would: add the new one, swap the pair, drop the old one.
func (u *user) Renew(ctx context.Context, env Env, _ *webhooks.Backend, newCA bool) (webhooks.Renewal, error) {
	if !newCA {
		return webhooks.Renewal{}, u.supply(ctx, env, inAYear(), u.ca.Cert)
	}
	old := u.ca
	next, err := newUserCA()
	if err != nil {
		return webhooks.Renewal{}, err
	}
	u.supplied[u.keys.CA] = pki.Encode(next.Cert, old.Cert)
	if err := u.write(ctx, env); err != nil {
		return webhooks.Renewal{}, err
	}
	err = env.Await(ctx, "the user's new CA to be published", func(snapshot *webhooks.Snapshot) error {
		isUsers := func(entry webhooks.Entry) bool { return snapshot.BackendOf(entry).Owner.SuppliedByUser }
		for _, entry := range snapshot.Followed().Where(isUsers) {
			if err := assert.BundleHolds(entry.Bundle(), []*x509.Certificate{next.Cert}); err != nil {
				return fmt.Errorf("%s: %w", entry, err)
			}
		}
		return nil
	})
	if err != nil {
		return webhooks.Renewal{}, err
	}
	u.ca = next
	if err := u.supply(ctx, env, inAYear(), next.Cert, old.Cert); err != nil {
		return webhooks.Renewal{}, err
	}
	if err := env.Await(ctx, "every pod to serve the user's new pair", u.servedEverywhere); err != nil {
		return webhooks.Renewal{}, err
	}
	u.supplied[u.keys.CA] = pki.Encode(next.Cert)
	return webhooks.Renewal{NewCA: true}, u.write(ctx, env)
}

func (u *user) servedEverywhere(snapshot *webhooks.Snapshot) error {
	for _, backend := range snapshot.Backends {
		if !backend.Owner.SuppliedByUser {
			continue
		}
		for _, server := range backend.Servers {
			err := server.Err
			if err == nil {
				err = assert.SameLeaf(server.Chain[0], pki.Parse(u.supplied[u.keys.Cert])[0])
			}
			if err != nil {
				return fmt.Errorf("pod %s: %w", server.Pod.Name, err)
			}
		}
	}
	return nil
}

// Supplied is the pair alone where the chart makes the Secret, since what else that holds is the chart's choice.
func (u *user) Supplied() map[string][]byte {
	supplied := maps.Clone(u.supplied)
	if u.chartMakesSecret() {
		delete(supplied, u.keys.CA)
	}
	return supplied
}

func (u *user) Supply(ctx context.Context, env Env, expiring bool) error {
	if expiring {
		return u.supply(ctx, env, soon(), u.ca.Cert)
	}
	return u.supply(ctx, env, inAYear(), u.ca.Cert)
}

// supply writes a new leaf from the present CA.
func (u *user) supply(ctx context.Context, env Env, notAfter time.Time, authorities ...*x509.Certificate) error {
	if err := u.issue(notAfter, authorities...); err != nil {
		return err
	}
	return u.write(ctx, env)
}

func (u *user) issue(notAfter time.Time, authorities ...*x509.Certificate) error {
	leaf, err := u.ca.Issue(u.dnsNames, notAfter)
	if err != nil {
		return err
	}
	key, err := leaf.KeyPEM()
	if err != nil {
		return err
	}
	u.supplied = map[string][]byte{u.keys.Cert: pki.Encode(leaf.Cert), u.keys.Key: key, u.keys.CA: pki.Encode(authorities...)}
	return nil
}

func (u *user) write(ctx context.Context, env Env) error {
	if !u.chartMakesSecret() {
		if err := u.writeSecret(ctx, env); err != nil {
			return err
		}
	}
	return u.passValues(ctx, env)
}

func (u *user) writeSecret(ctx context.Context, env Env) error {
	namespace := env.Path.Describe().Namespace
	secret := corev1ac.Secret(u.secret, namespace).WithData(u.supplied)
	if u.keys.Cert == corev1.TLSCertKey && u.keys.Key == corev1.TLSPrivateKeyKey {
		secret.WithType(corev1.SecretTypeTLS)
	}
	_, err := env.Kube.CoreV1().Secrets(namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: webhooks.UserFieldManager, Force: true})
	return err
}

func inAYear() time.Time { return time.Now().AddDate(1, 0, 0) }

func newUserCA() (*pki.Pair, error) { return pki.NewCA(webhooks.UserCA, inAYear()) }
