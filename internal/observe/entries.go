package observe

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var configurations = []schema.GroupVersionResource{objects.Mutating, objects.Validating}

type crdEntries struct {
	generation int64
	entries    webhooks.Entries
}

// Entries lists the operator's entries.
func (o *Observer) Entries(ctx context.Context) (entries webhooks.Entries, err error) {
	for _, resource := range configurations {
		list, err := o.client.Dynamic.Resource(resource).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			found, err := o.entriesOf(&list.Items[i])
			if err != nil {
				return nil, err
			}
			entries = append(entries, found...)
		}
	}
	crds, err := o.added(ctx, objects.CRDs)
	if err != nil {
		return nil, err
	}
	for _, crd := range crds {
		found, err := o.conversionEntries(ctx, crd)
		if err != nil {
			return nil, err
		}
		for _, entry := range found.Where(o.scope.coversEntry) {
			entry.Ending = crd.DeletionTimestamp != nil
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// entriesOf returns those of a holder's entries that are the operator's.
func (o *Observer) entriesOf(holder *unstructured.Unstructured) (webhooks.Entries, error) {
	if o.before[holder.GetUID()] {
		return nil, nil
	}
	entries, err := webhooks.EntriesOf(holder)
	return entries.Where(o.scope.coversEntry), err
}

// conversionEntries fetches a CRD only when its spec has changed, since CRDs run to a megabyte.
func (o *Observer) conversionEntries(ctx context.Context, crd metav1.PartialObjectMetadata) (webhooks.Entries, error) {
	o.mutex.Lock()
	known, cached := o.crds[crd.UID]
	o.mutex.Unlock()
	if cached && known.generation == crd.Generation {
		return known.entries, nil
	}
	holder, err := orNil(o.client.Dynamic.Resource(objects.CRDs).Get(ctx, crd.Name, metav1.GetOptions{}))
	if holder == nil {
		return nil, err
	}
	entries, err := webhooks.EntriesOf(holder)
	if err != nil {
		return nil, err
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.crds[holder.GetUID()] = crdEntries{generation: holder.GetGeneration(), entries: entries}
	return entries, nil
}
