package suite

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

	"github.com/hookproof/hookproof/internal/detach"
	"github.com/hookproof/hookproof/internal/install/existing"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/ledger"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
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

// preserve stores what the disturbing checks may change of an existing operator.
func (r *Run) preserve(ctx context.Context) error {
	s := r.Subject()
	snapshot, err := s.Observer.Snapshot(ctx)
	if err != nil {
		return err
	}
	workloads, err := s.Observer.Workloads(ctx)
	if err != nil {
		return err
	}
	var originals []ledger.Original
	for _, backend := range snapshot.BySecret() {
		if backend.Secret != nil {
			originals = append(originals, ledger.Original{Ref: backend.SecretRef(), Whole: true, Fields: [][]string{{"data"}, {"metadata", "annotations"}, {"metadata", "labels"}}})
		}
	}
	for _, holder := range probe.Holders(snapshot.Called()) {
		original := ledger.Original{Ref: holder, Whole: true, Fields: [][]string{{"webhooks"}}}
		if holder.Resource == objects.CRDs {
			original = ledger.Original{Ref: holder, Fields: [][]string{{"spec", "conversion"}}}
		}
		originals = append(originals, original)
	}
	for _, workload := range snapshot.Serving(workloads) {
		original, err := existing.Changed(ctx, s.Kube, workload.Ref)
		if err != nil {
			return err
		}
		originals = append(originals, original)
	}
	return ledger.Preserve(ctx, s.Kube, s.Path.Describe().Namespace, originals)
}

// leave returns somebody else's cluster to the state that the run found it in.
func (r *Run) leave(ctx context.Context) error {
	cleaning, cancel := detach.Linger(ctx, detach.CleanUpTime)
	defer cancel()

	s, calm := r.Subject(), r.ctx.Err() == nil
	// In good order where that can be had, so that finalizers and uninstall hooks run. The ledger sees to the rest.
	if s != nil && calm && s.RemoveStored(r.ctx) == nil && !r.plan.existing() {
		_ = s.Purge(r.ctx)
	}
	var unwell error
	if r.preserved {
		if unwell = r.platform.ledger.Restore(cleaning); unwell == nil && calm {
			unwell = s.AwaitRestored(r.ctx)
		}
	}
	if err := r.platform.ledger.Undo(cleaning); err != nil {
		return fmt.Errorf("%w; `hookproof down --kubeconfig` removes whatever is left", err)
	}
	now, err := clusterWide(cleaning, r.platform.direct)
	if came := slices.DeleteFunc(now, func(name string) bool { return slices.Contains(r.platform.found, name) }); len(came) > 0 && r.platform.found != nil {
		r.report.Notes = append(r.report.Notes, "these came during the run and stay, since they may be somebody else's: "+strings.Join(came, ", "))
	}
	return cmp.Or(unwell, err)
}

// Down undoes what a killed run left on somebody else's cluster, and says how many objects it had made.
func Down(ctx context.Context, client *kube.Client) (int, error) {
	left, err := ledger.OpenFor(ctx, client)
	if err != nil {
		return 0, err
	}
	made := left.Len()
	return made, errors.Join(left.Undo(ctx), left.Release())
}
