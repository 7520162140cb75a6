package ledger

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Adopt takes in what a run has left under the harness's label, whichever host it ran on: the stored
// originals, the freezes, the shadows and the cases' namespace. The file stays as it is.
func (l *Ledger) Adopt(ctx context.Context) error {
	left := metav1.ListOptions{LabelSelector: kube.OwnLabel + " in (originals, freeze, shadow, cases)"}
	for _, resource := range []schema.GroupVersionResource{
		objects.Namespaces, objects.Secrets, objects.Validating, objects.Mutating, objects.Policies, objects.PolicyBindings,
	} {
		list, err := l.client.Metadata.Resource(resource).List(ctx, left)
		if apierrors.IsNotFound(err) {
			continue // a cluster too old to serve it
		} else if err != nil {
			return err
		}
		l.mutex.Lock()
		for _, object := range list.Items {
			ref := objects.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name}
			l.items = append(l.items, item{Ref: ref, UID: object.UID, Created: object.CreationTimestamp.Time})
		}
		l.mutex.Unlock()
	}
	return nil
}
