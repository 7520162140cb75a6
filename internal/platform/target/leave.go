package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/ledger"
)

// clusterWide lists the kinds of object that an operator may make for itself outside any namespace.
func clusterWide(ctx context.Context, client *kube.Client) (names []string, err error) {
	rbac := rbacv1.SchemeGroupVersion
	for _, resource := range []schema.GroupVersionResource{objects.CRDs, rbac.WithResource("clusterroles"), rbac.WithResource("clusterrolebindings")} {
		list, err := client.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if len(object.OwnerReferences) == 0 { // the others go with their owners
				names = append(names, objects.Ref{Resource: resource, Name: object.Name}.String())
			}
		}
	}
	return names, nil
}

// Preserve stores, once, what the checks may change of an existing operator.
func (g *Guest) Preserve(ctx context.Context, namespace string, list func(context.Context) ([]ledger.Original, error)) error {
	if g.preserved {
		return nil
	}
	originals, err := list(ctx)
	if err == nil {
		err = ledger.Preserve(ctx, g.cluster.Kube, namespace, originals)
	}
	g.preserved = err == nil
	return err
}

// CleanUp returns the cluster to the state that the run found it in.
func (g *Guest) CleanUp(ctx context.Context, needs Needs, ending Ending) (left Left, err error) {
	defer g.cluster.stopWatching()
	if g.ledger == nil {
		return left, nil
	}
	err = ending.Phase("leave the cluster as it was", func() (err error) {
		left, err = g.leave(ctx, needs, ending)
		return err
	})
	return left, errors.Join(err, g.ledger.Release())
}

func (g *Guest) leave(ctx context.Context, needs Needs, ending Ending) (left Left, err error) {
	ctx, cancel := detach.Linger(ctx, detach.CleanUpTime)
	defer cancel()
	// In good order where that can be had, so that finalizers and uninstall hooks run. The ledger sees to the rest.
	inGoodOrder := ending.Operator != nil && ending.Live.Err() == nil
	if inGoodOrder && ending.Operator.RemoveStored(ending.Live) == nil && !needs.isExisting() {
		_ = ending.Operator.Purge(ending.Live)
	}
	var unwell error
	if g.preserved {
		unwell = g.ledger.Restore(ctx)
		if unwell == nil && inGoodOrder {
			unwell = ending.Operator.AwaitRestored(ending.Live)
		}
	}
	if err := g.ledger.Undo(ctx); err != nil {
		return left, fmt.Errorf("%w; `hookproof down --kubeconfig` removes whatever is left", err)
	}
	now, err := clusterWide(ctx, g.host)
	came := slices.DeleteFunc(now, func(name string) bool { return slices.Contains(g.found, name) })
	if len(came) > 0 && g.found != nil {
		left.Notes = []string{"these came during the run and stay, since they may be somebody else's: " + strings.Join(came, ", ")}
	}
	return left, cmp.Or(unwell, err)
}

// Down undoes what a killed run left on somebody else's cluster, from this host or another, and says how many objects it had made.
func Down(ctx context.Context, client *kube.Client) (int, error) {
	left, err := ledger.OpenFor(ctx, client)
	if err != nil {
		return 0, err
	}
	if err := left.Adopt(ctx); err != nil {
		return 0, errors.Join(err, left.Release())
	}
	made := left.Len()
	if err := errors.Join(left.Undo(ctx), left.Release()); err != nil {
		return made, err
	}
	// Only the ledger of the run's own host has what it installed.
	installs, err := client.Metadata.Resource(objects.Namespaces).List(ctx, metav1.ListOptions{LabelSelector: kube.OwnLabel + "=" + kube.OwnInstall})
	if err != nil || len(installs.Items) == 0 {
		return made, err
	}
	return made, fmt.Errorf("what a run on another host installed in the namespace %s stays; run `hookproof down --kubeconfig` on that host, or uninstall it", installs.Items[0].Name)
}
