package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// An expected object counts as the run's only if it came within this time of the run's last write.
// After a kill, the user may have installed the same operator for good.
const expectedWithin = 10 * time.Minute

// left lists what is still there of the run, the newest first, but for its webhooks. Where the list has an
// error it may be incomplete: a dead conversion webhook makes objects unreadable, which removing the rest can cure.
func (l *Ledger) left(ctx context.Context) (configurations, others []found, err error) {
	noted := l.noted()
	live, errs := make([]*metav1.PartialObjectMetadata, len(noted)), make([]error, len(noted))
	var reads errgroup.Group
	reads.SetLimit(inFlight)
	for i, item := range noted {
		reads.Go(func() error {
			live[i], errs[i] = l.client.Metadata.Resource(item.Resource).Namespace(item.Namespace).Get(ctx, item.Name, metav1.GetOptions{})
			return utilerrors.FilterOut(errs[i], apierrors.IsNotFound)
		})
	}
	unread := reads.Wait()
	var namespaces []string
	seen := map[types.UID]bool{}
	for i, item := range slices.Backward(noted) {
		ours := errs[i] == nil && (live[i].UID == item.UID || item.UID == "" && l.duringRun(live[i].ObjectMeta))
		if ours && !seen[live[i].UID] {
			others, seen[live[i].UID] = append(others, found{item.Ref, live[i].ObjectMeta}), true
		}
		if item.Resource == objects.Namespaces && (ours || apierrors.IsNotFound(errs[i])) {
			namespaces = append(namespaces, item.Name)
		}
	}
	// By their labels too, for one that a kill kept out of the ledger.
	probes, probesErr := l.labelled(ctx, kube.OwnLabel+" in (freeze, shadow)", objects.Validating, objects.Mutating, objects.Policies)
	registered, webhooksErr := l.webhooksInto(ctx, namespaces)
	byOLM, olmErr := l.madeByOLM(ctx, namespaces)
	return append(probes, registered...), append(others, byOLM...), cmp.Or(unread, probesErr, webhooksErr, olmErr)
}

// madeByOLM finds the roles that OLM keeps outside an operator's namespace.
func (l *Ledger) madeByOLM(ctx context.Context, namespaces []string) ([]found, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	rbac := rbacv1.SchemeGroupVersion
	all, err := l.labelled(ctx, "olm.owner.namespace in ("+strings.Join(namespaces, ",")+")", rbac.WithResource("clusterroles"), rbac.WithResource("clusterrolebindings"))
	if err != nil {
		return nil, err
	}
	// These have no owner, and OLM itself never removes them.
	bindings, err := l.client.RbacV1().RoleBindings(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "olm.managed=true"})
	for i := 0; err == nil && i < len(bindings.Items); i++ {
		if binding := bindings.Items[i]; len(binding.Subjects) == 1 && slices.Contains(namespaces, binding.Subjects[0].Namespace) && l.duringRun(binding.ObjectMeta) {
			all = append(all, found{objects.Ref{Resource: rbac.WithResource("rolebindings"), Namespace: binding.Namespace, Name: binding.Name}, binding.ObjectMeta})
		}
	}
	return all, err
}

func (l *Ledger) duringRun(object metav1.ObjectMeta) bool {
	dates := slices.DeleteFunc(lists.Map(l.noted(), func(noted item) time.Time { return noted.Created }), time.Time.IsZero)
	if len(dates) == 0 {
		return false
	}
	first, last := slices.MinFunc(dates, time.Time.Compare), slices.MaxFunc(dates, time.Time.Compare)
	created := object.CreationTimestamp.Time
	return !created.Before(first) && created.Before(last.Add(expectedWithin))
}

// labelled lists the objects with some labels that came during the run.
func (l *Ledger) labelled(ctx context.Context, selector string, resources ...schema.GroupVersionResource) ([]found, error) {
	all, err := l.list(ctx, selector, resources...)
	return slices.DeleteFunc(all, func(object found) bool { return !l.duringRun(object.ObjectMeta) }), err
}

func (l *Ledger) list(ctx context.Context, selector string, resources ...schema.GroupVersionResource) (all []found, err error) {
	for _, resource := range resources {
		list, err := l.client.Metadata.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if apierrors.IsNotFound(err) {
			continue // a cluster too old to serve it
		} else if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			all = append(all, found{objects.Ref{Resource: resource, Namespace: object.Namespace, Name: object.Name}, object.ObjectMeta})
		}
	}
	return all, nil
}

// webhooksInto finds the configurations that the operator or OLM registered.
func (l *Ledger) webhooksInto(ctx context.Context, namespaces []string) (all []found, err error) {
	for _, resource := range []schema.GroupVersionResource{objects.Validating, objects.Mutating} {
		list, err := l.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, holder := range list.Items {
			entries, entriesErr := webhooks.EntriesOf(&holder)
			object, err := objects.As[metav1.PartialObjectMetadata](&holder)
			if err := errors.Join(entriesErr, err); err != nil {
				return nil, err
			}
			leadsThere := func(entry webhooks.Entry) bool {
				endpoint, _ := entry.Endpoint()
				return slices.Contains(namespaces, endpoint.Namespace)
			}
			if slices.ContainsFunc(entries, leadsThere) && l.duringRun(object.ObjectMeta) {
				all = append(all, found{entries[0].Holder, object.ObjectMeta})
			}
		}
	}
	return all, nil
}
