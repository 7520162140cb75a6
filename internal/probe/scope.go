package probe

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/objects"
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
	return s.Has == nil || s.Has(objects.Ref{Resource: objects.Namespaces, Name: name})
}

func (s Scope) covers(ref objects.Ref) bool {
	return s.Has == nil || s.Has(ref) || ref.Namespace != "" && s.Namespace(ref.Namespace)
}

func (s Scope) coversEntry(entry Entry) bool {
	endpoint, inCluster := entry.Endpoint()
	return s.covers(entry.Holder) || inCluster && s.Namespace(endpoint.Namespace) && (len(s.Services) == 0 || slices.Contains(s.Services, endpoint.Name))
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
		holders = Holders(entries)
	}
	for _, object := range added {
		if ref := (objects.Ref{Resource: resource, Name: object.Name}); o.scope.covers(ref) || slices.Contains(holders, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// behindServices narrows workloads to those that the scope's Services select.
func (o *Observer) behindServices(ctx context.Context, workloads []Workload) (behind []Workload, err error) {
	for _, workload := range workloads {
		services, err := o.Kube.CoreV1().Services(workload.Namespace).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(services.Items, func(service corev1.Service) bool {
			return slices.Contains(o.scope.Services, service.Name) && objects.Selects(&service, workload.Labels)
		}) {
			behind = append(behind, workload)
		}
	}
	return behind, nil
}

// InScope reports whether a namespace is within the observer's scope.
func (o *Observer) InScope(namespace string) bool { return o.scope.Namespace(namespace) }
