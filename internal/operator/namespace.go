package operator

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/admit"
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
	expected := observe.Expectation{Certificates: o.definition.Scenario.Certificates, Namespaces: []string{o.namespace()}, CaseNamespace: name}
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
		wanted = labels.Merge(o.definition.Scenario.Install.NamespaceLabels, wanted)
	}
	return o.makeCaseNamespace(ctx, webhooks.Namespace{Name: name, Labels: wanted})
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
	list, err := o.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	present := map[string]corev1.Namespace{}
	for _, namespace := range list.Items {
		present[namespace.Name] = namespace
	}
	var requests []webhooks.Request
	for _, c := range o.cases.all {
		if request, err := requestOf(ctx, o.cases.admitter, c, nil); err == nil { // sending the case reports it
			requests = append(requests, request)
		}
	}
	chosen := webhooks.ChooseNamespace(entries, requests, admit.DefaultNamespace, func(name string) (map[string]string, bool) {
		namespace, exists := present[name]
		return namespace.Labels, !exists || o.mayLabel(name)
	})
	o.useCaseNamespace(chosen.Name)
	if chosen.Labels == nil || maps.Equal(chosen.Labels, present[chosen.Name].Labels) {
		return nil
	}
	return o.makeCaseNamespace(ctx, chosen)
}

// CaseNamespace is where the cases are sent.
func (o *Operator) CaseNamespace() string { return o.cases.admitter.Namespace }
