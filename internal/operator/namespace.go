package operator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/admit"
	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/webhooks"
)

// usualCaseNamespace is where cases go, unless the entries' selectors call for another.
func (o *Operator) usualCaseNamespace() string {
	name := cmp.Or(o.definition.Scenario.CaseNamespace, admit.DefaultNamespace)
	followsRelease := name == o.definition.Path.Describe().Namespace
	if followsRelease || o.release.path.Describe().WatchesOwnNamespace {
		return o.namespace()
	}
	return name
}

// useCaseNamespace also tells the observer of the release.
func (o *Operator) useCaseNamespace(name string) {
	o.cases.admitter = admit.Admitter{Kube: o.client, Namespace: name}
	expected := observe.Expectation{Certificates: o.definition.Scenario.Certificates, Namespaces: []string{o.namespace()}}
	expected.CaseNamespaces = slices.AppendSeq([]string{name}, maps.Keys(o.cases.ownNamespaces))
	if o.release.owners != nil {
		expected.Certificates = o.release.owners.Certificates
	}
	for _, object := range o.shipped() {
		namespace := object.GetNamespace()
		if namespace != "" && len(objects.Containers(object)) > 0 && !slices.Contains(expected.Namespaces, namespace) {
			expected.Namespaces = append(expected.Namespaces, namespace)
		}
	}
	o.observer.Expect(expected)
}

// mayLabel reports whether a namespace that exists is the run's, and not somebody else's.
func (o *Operator) mayLabel(name string) bool {
	if o.definition.Existing() {
		return slices.Contains(o.cases.madeNamespaces, name)
	}
	return o.observer.InScope(name)
}

func (o *Operator) ensureCaseNamespace(ctx context.Context) error {
	name := o.cases.admitter.Namespace
	exists, err := o.client.Exists(ctx, objects.NamespaceRef(name))
	if err != nil || exists && !o.mayLabel(name) {
		return err
	}
	wanted := o.definition.Scenario.CaseNamespaceLabels
	if name == o.namespace() {
		wanted = labels.Merge(o.namespaceLabelsWanted(), wanted)
	}
	return o.makeCaseNamespace(ctx, webhooks.Namespace{Name: name, Labels: wanted})
}

// ensureOwnNamespace makes the one that a single case asks for. One that is somebody else's is used as it is.
func (o *Operator) ensureOwnNamespace(ctx context.Context, c *cases.Case) error {
	given, isKnown := o.cases.ownNamespaces[c.Namespace]
	wanted := labels.Merge(given, c.NamespaceLabels)
	if c.Namespace == "" || isKnown && maps.Equal(wanted, labels.Set(given)) {
		return nil
	}
	exists, err := o.client.Exists(ctx, objects.NamespaceRef(c.Namespace))
	if err == nil && (!exists || o.mayLabel(c.Namespace)) {
		err = o.makeCaseNamespace(ctx, webhooks.Namespace{Name: c.Namespace, Labels: wanted})
	}
	if err != nil {
		return err
	}
	o.cases.ownNamespaces[c.Namespace] = wanted
	o.useCaseNamespace(o.CaseNamespace())
	return nil
}

// lookUpIn says which labels a namespace has, and whether cases may be sent there.
func (o *Operator) lookUpIn(namespaces map[string]map[string]string) func(string) (map[string]string, bool) {
	return func(name string) (map[string]string, bool) {
		present, exists := namespaces[name]
		return present, !exists || o.mayLabel(name)
	}
}

// awaitServiceAccount waits for the one without which the API server refuses a pod in a new namespace.
func (o *Operator) awaitServiceAccount(ctx context.Context, request check.Request) error {
	c := request.Case
	if c.Object.GetKind() != "Pod" || request.Namespace != "" {
		return nil
	}
	account := objects.Ref{Resource: objects.ServiceAccounts, Namespace: cmp.Or(c.Namespace, o.CaseNamespace()), Name: "default"}
	if slices.Contains(o.cases.accounts, account) {
		return nil
	}
	o.cases.accounts = append(o.cases.accounts, account)
	return o.client.Await(ctx, "the namespace "+account.Namespace+" to take pods", o.timeouts().Converge, func(ctx context.Context) error {
		_, err := o.client.At(account).Get(ctx, account.Name, metav1.GetOptions{})
		return err
	})
}

func (o *Operator) makeCaseNamespace(ctx context.Context, namespace webhooks.Namespace) error {
	o.cases.madeNamespaces = append(o.cases.madeNamespaces, namespace.Name)
	// So that `down` finds it from any host. Beside an existing operator, it is one that the run has made.
	if o.definition.Existing() {
		namespace.Labels = labels.Merge(namespace.Labels, labels.Set{kube.OwnLabel: "cases"})
	}
	return o.client.EnsureNamespace(ctx, namespace.Name, namespace.Labels)
}

// chooseCaseNamespace moves the cases to where the entries' selectors match, unless the scenario names a place.
func (o *Operator) chooseCaseNamespace(ctx context.Context, entries webhooks.Entries) error {
	if o.definition.Scenario.CaseNamespace != "" || o.release.path.Describe().WatchesOwnNamespace {
		return nil
	}
	namespaces, err := o.namespaceLabels(ctx)
	if err != nil {
		return err
	}
	selector := selector{admitter: o.cases.admitter}
	var requests []webhooks.Request
	for _, c := range o.cases.all {
		if request, err := selector.requestOf(ctx, c); err == nil && c.Namespace == "" { // sending the case reports an error
			requests = append(requests, request)
		}
	}
	if len(requests) == 0 {
		requests = entries.Typical()
	}
	chosen := webhooks.ChooseNamespace(entries, requests, admit.DefaultNamespace, o.lookUpIn(namespaces))
	o.useCaseNamespace(chosen.Name)
	if chosen.Labels == nil || maps.Equal(chosen.Labels, namespaces[chosen.Name]) {
		return nil
	}
	return o.makeCaseNamespace(ctx, chosen)
}

// CaseNamespace is where the cases are sent.
func (o *Operator) CaseNamespace() string { return o.cases.admitter.Namespace }

// namespaceLabelsWanted are those of the release's namespace. On somebody else's cluster one of them lets `down` see the install from any host.
func (o *Operator) namespaceLabelsWanted() map[string]string {
	wanted := o.definition.Scenario.Install.NamespaceLabels
	if !o.isGuest || o.definition.Existing() {
		return wanted
	}
	return labels.Merge(wanted, labels.Set{kube.OwnLabel: kube.OwnInstall})
}

// RemoveCases takes away what was stored for the cases, and the namespaces that were made for them alone.
func (o *Operator) RemoveCases(ctx context.Context) error {
	if err := o.RemoveStored(ctx); err != nil {
		return err
	}
	var made []objects.Ref
	for _, name := range o.cases.madeNamespaces {
		if strings.HasPrefix(name, admit.DefaultNamespace) && !slices.Contains(o.releaseNamespaces(), name) {
			made = append(made, objects.NamespaceRef(name))
		}
	}
	return o.client.DeleteAndWait(ctx, o.timeouts().Install, made...)
}
