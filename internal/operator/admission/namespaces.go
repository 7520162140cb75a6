package admission

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Namespaces are those that cases are sent to.
type Namespaces struct {
	*observe.Site
	// Usual is the one for cases that ask for no other.
	Usual string

	scenario *scenario.Scenario
	home     Home
	// made are those that the run has made or labelled.
	made []string
	// own has the labels of those that single cases have asked for, during this install.
	own map[string]map[string]string
	// accounts are the default ServiceAccounts that have been waited for.
	accounts []objects.Ref
}

// Home is the namespace that the operator is installed into.
type Home struct {
	webhooks.Namespace
	// Shipped is its name before any relocation.
	Shipped string
	// IsAllItWatches is set if the webhooks act nowhere else.
	IsAllItWatches bool
}

// Reset begins an install. Its cases go to the scenario's namespace, unless the entries' selectors call for another.
func (n *Namespaces) Reset(home Home) {
	n.home, n.accounts = home, nil
	clear(n.own)
	n.Usual = cmp.Or(n.scenario.CaseNamespace, admit.DefaultNamespace)
	if n.Usual == home.Shipped || home.IsAllItWatches {
		n.Usual = home.Name
	}
}

// InUse lists those of this install.
func (n *Namespaces) InUse() []string { return slices.AppendSeq([]string{n.Usual}, maps.Keys(n.own)) }

// OnlyForCases lists those in use, less the operator's own.
func (n *Namespaces) OnlyForCases() []string {
	return slices.DeleteFunc(n.InUse(), func(name string) bool { return name == n.home.Name })
}

// EnsureUsual makes the usual one. One that is somebody else's is used as it is.
func (n *Namespaces) EnsureUsual(ctx context.Context) error {
	return n.ensure(ctx, webhooks.Namespace{Name: n.Usual, Labels: n.scenario.CaseNamespaceLabels})
}

// ensureOwn makes the one that a single case asks for.
func (n *Namespaces) ensureOwn(ctx context.Context, c *cases.Case) error {
	given, isKnown := n.own[c.Namespace]
	wanted := labels.Merge(given, c.NamespaceLabels)
	if c.Namespace == "" || isKnown && maps.Equal(wanted, labels.Set(given)) {
		return nil
	}
	if err := n.ensure(ctx, webhooks.Namespace{Name: c.Namespace, Labels: wanted}); err != nil {
		return err
	}
	n.own[c.Namespace] = wanted
	return nil
}

func (n *Namespaces) ensure(ctx context.Context, namespace webhooks.Namespace) error {
	exists, err := n.Client.Exists(ctx, objects.NamespaceRef(namespace.Name))
	if err != nil || exists && !n.mayLabel(namespace.Name) {
		return err
	}
	n.made = append(n.made, namespace.Name)
	// So that `down` finds it from any host.
	if n.isBesideExisting() {
		namespace.Labels = labels.Merge(namespace.Labels, labels.Set{kube.OwnLabel: "cases"})
	}
	annotations := n.scenario.CaseNamespaceAnnotations
	if namespace.Name == n.home.Name {
		namespace.Labels = labels.Merge(n.home.Labels, namespace.Labels)
		annotations = labels.Merge(n.scenario.Install.NamespaceAnnotations, annotations)
	}
	return n.Client.EnsureAnnotatedNamespace(ctx, namespace.Name, namespace.Labels, annotations)
}

// DeleteMade removes those that were made for cases alone.
func (n *Namespaces) DeleteMade(ctx context.Context) error {
	isForCases := func(name string) bool { return strings.HasPrefix(name, admit.DefaultNamespace) && name != n.home.Name }
	refs := lists.Map(lists.Where(n.made, isForCases), objects.NamespaceRef)
	return n.Client.DeleteAndWait(ctx, n.Timeouts.Install, refs...)
}

// choose moves the cases to where the entries' selectors match, unless the scenario names a place.
func (n *Namespaces) choose(ctx context.Context, all []*cases.Case) error {
	if n.scenario.CaseNamespace != "" || n.home.IsAllItWatches {
		return nil
	}
	selector, err := n.newSelector(ctx)
	if err != nil {
		return err
	}
	var requests []webhooks.Request
	for _, c := range all {
		if request, err := selector.requestOf(ctx, c); err == nil && c.Namespace == "" { // sending the case reports an error
			requests = append(requests, request)
		}
	}
	if len(requests) == 0 {
		requests = selector.entries.Typical()
	}
	chosen := webhooks.ChooseNamespace(selector.entries, requests, admit.DefaultNamespace, n.lookUpIn(selector.namespaces))
	needsAnnotations := chosen.Name != n.Usual && len(n.scenario.CaseNamespaceAnnotations) > 0
	n.Usual = chosen.Name
	if chosen.Labels == nil {
		chosen.Labels = selector.namespaces[chosen.Name]
	}
	if !needsAnnotations && maps.Equal(chosen.Labels, selector.namespaces[chosen.Name]) {
		return nil
	}
	return n.ensure(ctx, chosen)
}

func (n *Namespaces) admitter() admit.Admitter {
	return admit.Admitter{Kube: n.Client, Namespace: n.Usual}
}

func (n *Namespaces) isBesideExisting() bool { return n.scenario.Install.Existing != nil }

// mayLabel reports whether a namespace that exists is the run's, and not somebody else's.
func (n *Namespaces) mayLabel(name string) bool {
	if n.isBesideExisting() {
		return slices.Contains(n.made, name)
	}
	return n.Observer.InScope(name)
}

// lookUpIn says which labels a namespace has, and whether cases may be sent there.
func (n *Namespaces) lookUpIn(namespaces map[string]map[string]string) func(string) (map[string]string, bool) {
	return func(name string) (map[string]string, bool) {
		present, exists := namespaces[name]
		return present, !exists || n.mayLabel(name)
	}
}

// awaitServiceAccount waits for the one without which the API server refuses a pod in a new namespace.
func (n *Namespaces) awaitServiceAccount(ctx context.Context, request cases.Request) error {
	c := request.Case
	if c.Object.GetKind() != "Pod" || request.Namespace != "" {
		return nil
	}
	account := objects.Ref{Resource: objects.ServiceAccounts, Namespace: cmp.Or(c.Namespace, n.Usual), Name: "default"}
	if slices.Contains(n.accounts, account) {
		return nil
	}
	n.accounts = append(n.accounts, account)
	return n.Client.Await(ctx, "the namespace "+account.Namespace+" to take pods", n.Timeouts.Converge, func(ctx context.Context) error {
		_, err := n.Client.At(account).Get(ctx, account.Name, metav1.GetOptions{})
		return err
	})
}
