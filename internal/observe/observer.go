// Package observe fills snapshots from a cluster. It writes nothing, and judges nothing.
package observe

import (
	"cmp"
	"context"
	"crypto/x509"
	"slices"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var notOwn = metav1.ListOptions{LabelSelector: "!" + kube.OwnLabel}

// Observer takes as the operator's whatever within its scope was not on the cluster when it was
// made. Names play no part, so an entry that leads to the wrong namespace is found too.
type Observer struct {
	client     *kube.Client
	scope      Scope
	before     map[types.UID]bool
	policyAPIs []policyAPI
	expected   atomic.Pointer[Expectation]
	latest     atomic.Pointer[webhooks.Snapshot]

	mutex   sync.Mutex
	crds    map[types.UID]crdEntries
	secrets map[webhooks.Endpoint]knownSecrets
	seenCAs map[webhooks.Endpoint][]*x509.Certificate
}

// New notes what the cluster holds before the operator is installed.
func New(ctx context.Context, client *kube.Client, scope Scope) (*Observer, error) {
	observer := &Observer{
		client:  client,
		scope:   scope,
		before:  map[types.UID]bool{},
		crds:    map[types.UID]crdEntries{},
		secrets: map[webhooks.Endpoint]knownSecrets{},
		seenCAs: map[webhooks.Endpoint][]*x509.Certificate{},
	}
	if err := observer.findPolicyAPIs(ctx); err != nil {
		return nil, err
	}
	if scope.Existing {
		return observer, nil
	}
	for _, resource := range []schema.GroupVersionResource{
		objects.Validating, objects.Mutating, objects.CRDs, objects.Deployments, objects.StatefulSets, objects.DaemonSets, objects.Pods,
	} {
		existing, err := observer.added(ctx, resource)
		if err != nil {
			return nil, err
		}
		for _, object := range existing {
			observer.before[object.UID] = true
		}
	}
	return observer, nil
}

// added lists the objects of a resource that have come since, other than the harness's own.
func (o *Observer) added(ctx context.Context, resource schema.GroupVersionResource) ([]metav1.PartialObjectMetadata, error) {
	list, err := o.client.Metadata.Resource(resource).List(ctx, notOwn)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(object metav1.PartialObjectMetadata) bool { return o.before[object.UID] }), nil
}

// orNil takes the answer to a Get, and makes no error of an object that does not exist.
func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return object, nil
}

// Expectation is what the observer is told of the release that is now installed.
type Expectation struct {
	Certificates scenario.Certificates
	// Namespaces are those that the release installs into.
	Namespaces []string
	// CaseNamespaces are those that cases are sent to.
	CaseNamespaces []string
	// Prerequisites are applied with the release, and their admission policies are somebody else's.
	Prerequisites []*unstructured.Unstructured
}

// Expect tells the observer of the release.
func (o *Observer) Expect(expected Expectation) { o.expected.Store(&expected) }

func (o *Observer) expectation() *Expectation { return cmp.Or(o.expected.Load(), &Expectation{}) }

// ForgetSecrets has the observer look for each backend's Secrets anew, as after an install.
func (o *Observer) ForgetSecrets() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	clear(o.secrets)
}

// knownCAs returns every CA that has stood in the backend's Secret or bundles, and whether the
// endpoint has ever been a backend.
func (o *Observer) knownCAs(endpoint webhooks.Endpoint) ([]*x509.Certificate, bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	authorities, known := o.seenCAs[endpoint]
	return authorities, known
}

func (o *Observer) rememberCAs(backend *webhooks.Backend) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	known := o.seenCAs[backend.Endpoint]
	known = append(known, pki.Without(backend.StoredCAs(), known)...)
	for _, entry := range backend.Entries {
		known = append(known, pki.Without(pki.Parse(entry.Bundle()), known)...)
	}
	o.seenCAs[backend.Endpoint] = known
}

// Latest is the last snapshot that was taken, or an empty one.
func (o *Observer) Latest() *webhooks.Snapshot { return cmp.Or(o.latest.Load(), &webhooks.Snapshot{}) }

// Site is the cluster on which an operator is tested. The parts that act on the operator share one.
type Site struct {
	Client   *kube.Client
	Observer *Observer
	// Timeouts are the scenario's, with more time once the operator has proved slow to start.
	Timeouts scenario.Timeouts
}
