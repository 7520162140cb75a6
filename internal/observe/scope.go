package observe

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Scope says what is the operator's on a cluster that others use too. The zero value takes all.
type Scope struct {
	// Has reports whether a namespace, or an object by itself, belongs to the run.
	Has func(objects.Ref) bool
	// Existing is set if the operator was there before the run.
	Existing bool
	// Services narrows an existing operator to what stands behind these.
	Services []string
}

// Namespace reports whether a namespace is within the scope.
func (s Scope) Namespace(name string) bool {
	return s.Has == nil || s.Has(objects.NamespaceRef(name))
}

func (s Scope) covers(ref objects.Ref) bool {
	return s.Has == nil || s.Has(ref) || ref.Namespace != "" && s.Namespace(ref.Namespace)
}

func (s Scope) coversEntry(entry webhooks.Entry) bool {
	if s.covers(entry.Holder) {
		return true
	}
	endpoint, inCluster := entry.Endpoint()
	isChosen := len(s.Services) == 0 || slices.Contains(s.Services, endpoint.Name)
	return inCluster && isChosen && s.Namespace(endpoint.Namespace)
}

// Owned lists the operator's webhook configurations, or its CRDs.
func (o *Observer) Owned(ctx context.Context, resource schema.GroupVersionResource) (refs []objects.Ref, err error) {
	added, err := o.added(ctx, resource)
	if err != nil {
		return nil, err
	}
	var holders []objects.Ref
	if o.scope.Has != nil {
		entries, err := o.Entries(ctx)
		if err != nil {
			return nil, err
		}
		holders = entries.Holders()
	}
	for _, object := range added {
		if ref := (objects.Ref{Resource: resource, Name: object.Name}); o.scope.covers(ref) || slices.Contains(holders, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// InScope reports whether a namespace is within the observer's scope.
func (o *Observer) InScope(namespace string) bool { return o.scope.Namespace(namespace) }
