// Package probe gathers facts about an operator's webhooks from the cluster. It judges nothing.
package probe

import (
	"context"
	"crypto/x509"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/pkg/scenario"
)

var notOwn = metav1.ListOptions{LabelSelector: "!" + kube.OwnLabel}

// Observer takes as the operator's whatever within its scope was not on the cluster when it was
// made. Names play no part, so an entry that leads to the wrong namespace is found too.
type Observer struct {
	Kube *kube.Client

	scope  Scope
	before map[types.UID]bool

	mutex       sync.Mutex
	expected    Expectation
	crds        map[types.UID]crdEntries
	secrets     map[Endpoint]servedSecret        // the Secret that each backend was seen to serve
	authorities map[Endpoint][]*x509.Certificate // every CA seen for each backend
}

// NewObserver notes what the cluster holds before the operator is installed.
func NewObserver(ctx context.Context, client *kube.Client, scope Scope) (*Observer, error) {
	observer := &Observer{
		Kube: client, scope: scope, before: map[types.UID]bool{}, crds: map[types.UID]crdEntries{},
		secrets: map[Endpoint]servedSecret{}, authorities: map[Endpoint][]*x509.Certificate{},
	}
	if scope.Existing {
		return observer, nil
	}
	for _, resource := range []schema.GroupVersionResource{
		objects.Validating, objects.Mutating, objects.CRDs, objects.Namespaces, objects.Deployments, objects.StatefulSets, objects.Pods,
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
	list, err := o.Kube.Metadata.Resource(resource).List(ctx, notOwn)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(object metav1.PartialObjectMetadata) bool { return o.before[object.UID] }), nil
}

// Expectation is what the observer is told of the release that is now installed.
type Expectation struct {
	Certificates             scenario.Certificates
	Namespace, CaseNamespace string
}

// Expect also forgets which Secrets the last release used.
func (o *Observer) Expect(expected Expectation) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.expected = expected
	clear(o.secrets)
}

// Authorities returns every CA that has stood in the backend's Secret or bundles, and whether the
// endpoint has ever been a backend.
func (o *Observer) Authorities(endpoint Endpoint) ([]*x509.Certificate, bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	authorities, known := o.authorities[endpoint]
	return authorities, known
}

func (o *Observer) remember(backend *Backend) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	known := o.authorities[backend.Endpoint]
	known = append(known, pki.Without(backend.CAs(), known)...)
	for _, entry := range backend.Entries {
		known = append(known, pki.Without(pki.Parse(entry.Bundle()), known)...)
	}
	o.authorities[backend.Endpoint] = known
}
