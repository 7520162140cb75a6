package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/model/objects"
)

const (
	patience = 3 * time.Minute
	inFlight = 8
)

// found is an object of the run that is still on the cluster.
type found struct {
	objects.Ref
	metav1.ObjectMeta
}

// Undo restores what the run changed, removes what it made and sees that gone. Then the ledger is empty.
func (l *Ledger) Undo(ctx context.Context) error {
	if err := l.Restore(ctx); err != nil {
		return err
	}
	// Over and over, since an operator puts things back until it has ended.
	err := l.client.Await(ctx, "what the run made to be removed", patience, func(ctx context.Context) error {
		webhooks, others, err := l.left(ctx)
		all := slices.Concat(webhooks, others)
		if len(all) == 0 {
			return err
		}
		// The webhooks first, since a dead one can block the rest.
		return errors.Join(fmt.Errorf("still there: %s, and %d more", all[0].Ref, len(all)-1), err, l.removeAll(ctx, webhooks), l.removeAll(ctx, others))
	})
	if err != nil {
		return err
	}
	return l.empty()
}

// Settle empties a ledger of which nothing is left, as when the cluster has finished a hurried clean-up by itself.
func (l *Ledger) Settle(ctx context.Context) error {
	if webhooks, others, err := l.left(ctx); err != nil || len(webhooks)+len(others) > 0 {
		return err
	}
	return l.empty()
}

func (l *Ledger) empty() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.items = nil
	return os.RemoveAll(l.path)
}

func (l *Ledger) removeAll(ctx context.Context, all []found) error {
	var removals errgroup.Group
	removals.SetLimit(inFlight)
	for _, object := range all {
		removals.Go(func() error { return l.remove(ctx, object) })
	}
	return removals.Wait()
}

// remove asks for an object's deletion and takes away what would hold that up, so that the cluster
// can finish even if the run has no time to wait.
func (l *Ledger) remove(ctx context.Context, object found) (err error) {
	if object.DeletionTimestamp == nil {
		err = l.client.At(object.Ref).Delete(ctx, object.Ref.Name, metav1.DeleteOptions{
			PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{UID: &object.UID},
		})
	}
	switch {
	case err != nil:
	case object.Resource == objects.Namespaces:
		// OLM may go first, and then never release its CSVs.
		err = cmp.Or(l.client.EndPods(ctx, object.Ref.Name), l.client.RemoveHeld(ctx, objects.CSVs, object.Ref.Name))
		if l.IsOnOwnCluster {
			_ = l.client.FinishNamespace(ctx, object.Ref.Name) // without it the wait is only longer
		}
	case object.Resource == objects.CRDs:
		err = l.client.LetCRDGo(ctx, object.Ref)
	// Those of these two stand for a disk or a load balancer, which Kubernetes itself gives back.
	case len(object.Finalizers) > 0 && object.Resource.Resource != "services" && !strings.HasPrefix(object.Resource.Resource, "persistentvolume"):
		err = l.client.Release(ctx, object.Ref)
	}
	return utilerrors.FilterOut(err, apierrors.IsNotFound)
}
