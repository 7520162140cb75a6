package webhooks

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Aspect is one of the questions that the walk asks of a backend.
type Aspect int

// Each problem belongs to one aspect, so that a check can ask for its own.
const (
	Route     Aspect = iota // the Service and its port lead to pods
	Readiness               // each pod is Ready
	Stored                  // the Secret holds a pair that could be served
	Authority               // the owner's CA signed it
	Mount                   // a mount of the Secret follows its changes
	Served                  // each pod presents that pair
	Trust                   // each bundle trusts it
)

// The kinds of link.
const (
	CALink     = "ca"
	LeafLink   = "leaf"
	SecretLink = "secret"
	PodLink    = "pod"
	EntryLink  = "entry"
)

// Problem is what is wrong with a link. Its error is an *assert.Mismatch unless it could not be judged.
type Problem struct {
	Aspect Aspect
	Err    error
}

// Link is one part of a chain of trust.
type Link struct {
	Kind, Name, Detail string
	// Subject introduces its problems in a message, as in "pod x: wanted…".
	Subject  string
	Problems []Problem
}

// Chain is all that trust in one backend hangs on, from the CA to the entries.
type Chain []Link

// Problems lists those of some aspects, in the order of the aspects.
func (c Chain) Problems(aspects ...Aspect) (problems []error) {
	for _, aspect := range aspects {
		for _, link := range c {
			for _, problem := range link.Problems {
				if problem.Aspect == aspect {
					problems = append(problems, link.introduce(problem.Err))
				}
			}
		}
	}
	return problems
}

// First returns the first of Problems, or nil.
func (c Chain) First(aspects ...Aspect) error {
	return cmp.Or(c.Problems(aspects...)...)
}

func (l Link) introduce(err error) error {
	if l.Subject == "" {
		return err
	}
	return fmt.Errorf("%s: %w", l.Subject, err)
}

func (l *Link) note(aspect Aspect, err error) {
	if err != nil {
		l.Problems = append(l.Problems, Problem{aspect, err})
	}
}

// ErrNoSecret is no fault of the operator, which may well be built that way.
var ErrNoSecret = errors.New("the pods serve a trusted certificate that is in no Secret of their namespace; if it lives only in the container, set `certificates.secret: none`")

// Walk follows a backend from its CA to its entries. A link is blamed only for its own fault: a
// leaf with the wrong name is not held against the bundles.
func Walk(backend *Backend, now time.Time) (chain Chain) {
	// usable are the chains that are sound in themselves, and that the bundles must therefore trust.
	var usable [][]*x509.Certificate
	stored := backend.StoredChain()
	if len(stored) > 0 && usableLeaf(stored[0], backend, now) == nil {
		usable = append(usable, stored)
	}
	var pods []Link
	for _, server := range backend.Servers {
		link := podLink(backend, server, now)
		pods = append(pods, link)
		if (Chain{link}).First(Served) == nil {
			usable = append(usable, server.Chain)
		}
	}
	if len(backend.Authorities) > 0 {
		chain = append(chain, caLink(backend, usable, now))
	}
	if len(backend.CurrentChain()) > 0 {
		chain = append(chain, leafLink(backend, now))
	}
	if backend.LeafInMemory {
		chain = append(chain, signerLink(backend, now))
	} else if backend.Owner.HasSecret {
		chain = append(chain, secretLink(backend, now))
	}
	if len(pods) == 0 {
		link := Link{Kind: PodLink, Name: "none"}
		link.note(Route, route(backend))
		pods = append(pods, link)
	}
	chain = append(chain, pods...)
	for _, entry := range backend.Entries {
		chain = append(chain, entryLink(backend, entry, usable, now))
	}
	return chain
}

func until(certificate *x509.Certificate) string {
	return "until " + certificate.NotAfter.Format(time.DateOnly)
}

func caLink(backend *Backend, usable [][]*x509.Certificate, now time.Time) Link {
	link := Link{Kind: CALink, Name: pki.Describe(backend.Authorities...), Detail: until(backend.Authorities[0])}
	if len(usable) > 0 && assert.Trusted(usable[0], pki.Encode(backend.Authorities...), "", now) != nil {
		link.note(Authority, assert.Wanted("the owner to keep the CA of "+pki.Describe(usable[0][0]), "only %s", link.Name))
	}
	return link
}

func leafLink(backend *Backend, now time.Time) Link {
	leaf := backend.CurrentChain()[0]
	link := Link{Kind: LeafLink, Name: pki.Describe(leaf), Detail: until(leaf), Subject: "the served certificate"}
	if backend.Secret != nil {
		link.Subject = "Secret " + backend.SecretName
	}
	link.note(Stored, usableLeaf(leaf, backend, now))
	return link
}

func usableLeaf(leaf *x509.Certificate, backend *Backend, now time.Time) error {
	err := assert.ServesName(leaf, backend.ServerName(), now)
	if now.After(leaf.NotAfter) {
		return remedy.With(err, "Replace a certificate that has run out, and ship none that is made ahead of the install.")
	}
	return remedy.With(err, "Build the certificate's DNS name from the Service's real name and namespace, and issue it for server use.")
}

func secretLink(backend *Backend, now time.Time) Link {
	link := Link{Kind: SecretLink, Name: backend.SecretName}
	switch {
	case backend.Secret != nil:
		link.Subject = "Secret " + backend.SecretName
		link.Detail = strings.Join(slices.Sorted(maps.Keys(backend.Secret.Data)), ", ")
		misfit := assert.KeyFits(backend.Stored(backend.Keys.Cert), backend.Stored(backend.Keys.Key))
		link.note(Stored, remedy.With(misfit, "Write the certificate and its key to the Secret in one update, both as PEM."))
	case backend.SecretName != "":
		missing := assert.Wanted("Secret "+backend.SecretName, "that it does not exist")
		link.note(Stored, remedy.With(missing, "Have the owner make this Secret, or correct certificates.secret in the scenario."))
	default:
		link.Name = "none found"
		link.note(Stored, secretNotFound(backend, now))
	}
	return link
}

func secretNotFound(backend *Backend, now time.Time) error {
	var mounted []string
	for _, server := range backend.Servers {
		mounted = objects.MountedSecrets(server.Pod)
		if server.Err == nil && len(mounted) == 0 && backend.Trusts(server.Chain, now) == nil {
			return ErrNoSecret
		}
	}
	missing := assert.Wanted(fmt.Sprintf("a Secret with the key %s for %s", backend.Keys.Cert, backend), "none; the pods mount %q", mounted)
	return remedy.With(missing, "Have the owner make the Secret, or if it exists, name it and its keys under certificates.secret and certificates.keys.")
}

// Trusts holds if each of the backend's entries would accept a chain.
func (b *Backend) Trusts(chain []*x509.Certificate, now time.Time) error {
	for _, entry := range b.Entries {
		if err := assert.Trusted(chain, entry.Bundle(), b.ServerName(), now); err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
	}
	return nil
}

// route says why a backend has no server.
func route(backend *Backend) error {
	const advice = "Make the entry's Service name, namespace and port those of the Service that the package ships."
	switch {
	case backend.Outside:
		return nil
	case backend.Service == nil:
		return remedy.With(assert.Wanted(backend.String(), "that it does not exist"), advice)
	case backend.Exposed == nil:
		return remedy.With(assert.Wanted(fmt.Sprintf("port %d on %s", backend.Port, backend), "no such port"), advice)
	case backend.LeftOut > 0:
		return assert.Wanted("a ready endpoint behind "+backend.String(), "none, and %d that are not ready", backend.LeftOut)
	}
	noPods := assert.Wanted("a ready endpoint behind "+backend.String(), "no pod with the labels %q and the target port %s",
		labels.Set(backend.Service.Spec.Selector), &backend.Exposed.TargetPort)
	return remedy.With(noPods, "See that the pods are created, and that the Service's selector and targetPort fit their labels and ports.")
}

// HasClusterIP holds unless the backend's Service is headless. Only an API server with
// --enable-aggregator-routing goes by the endpoints, and so can call such a one.
func HasClusterIP(backend *Backend) error {
	if backend.Service == nil || backend.Service.Spec.ClusterIP != corev1.ClusterIPNone {
		return nil
	}
	err := assert.Wanted("a cluster IP for "+backend.String(), "a headless Service, to which the API server cannot route")
	return remedy.With(err, "Take `clusterIP: None` out of the webhook's Service, or give the webhook a Service of its own.")
}

func podLink(backend *Backend, server Server, now time.Time) Link {
	link := Link{Kind: PodLink, Name: server.Address, Detail: "not serving", Subject: server.String()}
	link.note(Served, served(backend, server, now))
	if server.Err == nil {
		link.Detail = "serves " + pki.Describe(server.Chain[0])
	}
	if server.Pod == nil {
		return link
	}
	link.Name = server.Pod.Name
	for _, container := range server.Containers() {
		if len(objects.SecretMounts(server.Pod, &container, backend.SecretName)) > 0 {
			link.note(Mount, assert.SecretMounted(server.Pod, &container, backend.SecretName, backend.Owner.MountPaths...))
		}
	}
	link.note(Mount, KeyNotInVariable(backend, server))
	link.note(Readiness, remedy.Unknown(assert.PodReady(server.Pod)))
	return link
}

// Containers are those that may serve the port: the one that declares it, or else all.
func (s Server) Containers() []corev1.Container {
	if s.Container != nil {
		return []corev1.Container{*s.Container}
	}
	return s.Pod.Spec.Containers
}

// Mounts lists those containers' mounts of a Secret.
func (s Server) Mounts(secret string) []corev1.VolumeMount {
	return lists.Gather(s.Containers(), func(container corev1.Container) []corev1.VolumeMount {
		return objects.SecretMounts(s.Pod, &container, secret)
	})
}

func served(backend *Backend, server Server, now time.Time) error {
	if server.Err != nil {
		return server.Err
	}
	if stored := backend.StoredChain(); len(stored) > 0 {
		if err := assert.SameLeaf(server.Chain[0], stored[0]); err != nil {
			return remedy.With(err, "Have every replica read the pair from where the Secret is mounted, and again whenever it changes.")
		}
	}
	return usableLeaf(server.Chain[0], backend, now)
}

func entryLink(backend *Backend, entry Entry, usable [][]*x509.Certificate, now time.Time) Link {
	link := Link{Kind: EntryLink, Name: entry.Name, Subject: entry.String()}
	link.Detail = entry.Type() + ", trusts " + pki.Describe(pki.Parse(entry.Bundle())...)
	if backend.TrustsPublicCAs(entry) {
		return link
	}
	if err := usableBundle(entry.Bundle(), now); err != nil {
		link.note(Trust, remedy.With(err, bundleAdvice))
		return link
	}
	for _, chain := range usable {
		if err := assert.Trusted(chain, entry.Bundle(), backend.ServerName(), now); err != nil {
			link.note(Trust, remedy.With(err, trustAdvice(backend, entry, now)))
			return link
		}
	}
	return link
}

// TrustsPublicCAs reports whether the API server goes by its host's CAs, which sign for no Service.
func (b *Backend) TrustsPublicCAs(entry Entry) bool { return b.Host != "" && len(entry.Bundle()) == 0 }

const bundleAdvice = "Write the current CA into the caBundle of every entry whenever it differs."

func trustAdvice(backend *Backend, entry Entry, now time.Time) string {
	if assert.Trusted(backend.StoredChain(), entry.Bundle(), backend.ServerName(), now) == nil {
		return "Serve the Secret's whole chain, with its intermediates."
	}
	return bundleAdvice
}

func usableBundle(bundle []byte, now time.Time) error {
	authorities := pki.Parse(bundle)
	inDate := func(ca *x509.Certificate) bool { return now.Before(ca.NotAfter) }
	switch {
	case len(bundle) == 0:
		return assert.Wanted("a caBundle", "an empty one")
	case len(authorities) == 0:
		return assert.Wanted("a caBundle", "one with no certificate in it")
	case !slices.ContainsFunc(authorities, inDate):
		return assert.Wanted("a CA that is in date", "a caBundle that expired on %s", authorities[0].NotAfter.Format(time.DateOnly))
	}
	return nil
}
