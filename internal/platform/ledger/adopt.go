package ledger

import (
	"context"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Adopt takes in what a run has left under the harness's label, whichever host it ran on: the stored
// originals, the freezes, the shadows and the cases' namespace. The file stays as it is.
func (l *Ledger) Adopt(ctx context.Context) error {
	left, err := l.list(ctx, kube.OwnLabel+" in (originals, freeze, shadow, cases)",
		objects.Namespaces, objects.Secrets, objects.Validating, objects.Mutating, objects.Policies, objects.PolicyBindings)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, object := range left {
		l.items = append(l.items, item{Ref: object.Ref, UID: object.UID, Created: object.CreationTimestamp.Time})
	}
	return err
}
