// Package inventory reads what a set of objects says about an operator's webhooks. The objects may be
// a rendered package or those of a cluster. A workload's pod template stands for its pods.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Source is what an inventory is made from.
type Source struct {
	// Objects are the package's, in the order in which they are applied.
	Objects []*unstructured.Unstructured
	// Beside are objects that are there already, and whose webhooks are somebody else's.
	Beside []*unstructured.Unstructured
	// Namespace is that of objects that name none, and NamespaceLabels are added to it.
	Namespace       string
	NamespaceLabels map[string]string
	// InstallMode is that of a ClusterServiceVersion; by default the widest that it supports.
	InstallMode string
}

// Inventory is the result. Every typed object in it has its namespace.
type Inventory struct {
	Source
	// Entries are those in use.
	Entries webhooks.Entries
	// AdmissionPolicies are the package's own, whether or not they act.
	AdmissionPolicies webhooks.Entries
	Backends          []*Backend
	Workloads         []*Workload
	Bundles           []*Bundle
	// Repeats are the package's objects that a later one of the same name replaces. They are not among Objects.
	Repeats []Repeat

	Services     []*corev1.Service
	Budgets      []*policyv1.PodDisruptionBudget
	Policies     []*networkingv1.NetworkPolicy
	Definitions  []*Definition
	Certificates []*Certificate

	byName     map[name]*unstructured.Unstructured
	madeFrom   map[*unstructured.Unstructured]*unstructured.Unstructured
	rights     rights
	index      index
	leastScale map[string]int32
}

// name has no namespace for a kind that has none.
type name struct{ kind, namespace, name string }

var clusterKinds = []string{
	"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "CustomResourceDefinition",
	"Namespace", "ClusterRole", "ClusterRoleBinding", "ClusterIssuer", "APIService",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
}

// Read fails for an object that the API server would not decode.
func Read(source Source) (*Inventory, error) {
	inv := &Inventory{Source: source, byName: map[name]*unstructured.Unstructured{}, madeFrom: map[*unstructured.Unstructured]*unstructured.Unstructured{}}
	inv.leastScale = map[string]int32{}
	inv.dropRepeats()
	if err := inv.expandBundles(); err != nil {
		return nil, err
	}
	for _, object := range slices.Concat(inv.Beside, inv.Objects) {
		inv.byName[inv.nameOf(object.GetKind(), object.GetNamespace(), object.GetName())] = object
		if err := inv.add(object); err != nil {
			return nil, Malformed{inv.Written(object), err}
		}
	}
	for _, object := range inv.Objects {
		entries, entriesErr := webhooks.EntriesOf(object)
		if err := errors.Join(entriesErr, inv.addWorkload(object)); err != nil {
			return nil, Malformed{inv.Written(object), err}
		}
		inv.Entries = append(inv.Entries, entries.InUse()...)
	}
	var unreadable webhooks.UnreadablePolicy
	policies, err := webhooks.PoliciesOf(inv.Objects...)
	if errors.As(err, &unreadable) {
		return nil, Malformed{unreadable.Object, unreadable.Err}
	}
	inv.AdmissionPolicies = policies
	for _, bundle := range inv.Bundles {
		bundle.convert(inv)
	}
	inv.buildIndex()
	inv.Backends = lists.Map(webhooks.Group(inv.Entries), inv.follow)
	return inv, nil
}

// WithPolicies lists the entries, and after them the admission policies that can deny or change an object.
func (inv *Inventory) WithPolicies() webhooks.Entries {
	return slices.Concat(inv.Entries, inv.AdmissionPolicies.InUse())
}

// Repeat is an object that is defined again.
type Repeat struct{ Earlier, Last *unstructured.Unstructured }

// dropRepeats keeps the last of objects with one name, as applying them in order would.
func (inv *Inventory) dropRepeats() {
	last := map[string]*unstructured.Unstructured{}
	once := func(list []*unstructured.Unstructured) (kept []*unstructured.Unstructured, repeats []Repeat) {
		for _, object := range slices.Backward(list) {
			id := fmt.Sprint(object.GroupVersionKind().Group, inv.nameOf(object.GetKind(), object.GetNamespace(), object.GetName()))
			if last[id] != nil && object.GetName() != "" {
				repeats = append(repeats, Repeat{object, last[id]})
				continue
			}
			last[id] = object
			kept = append(kept, object)
		}
		slices.Reverse(kept)
		slices.Reverse(repeats)
		return kept, repeats
	}
	inv.Objects, inv.Repeats = once(inv.Objects)
	inv.Beside, _ = once(inv.Beside)
}

// Malformed is the error of an object with a field of the wrong type.
type Malformed struct {
	Object *unstructured.Unstructured
	Err    error
}

func (m Malformed) Error() string {
	return fmt.Sprintf("%s %s: %v", m.Object.GetKind(), m.Object.GetName(), m.Err)
}

func (inv *Inventory) add(object *unstructured.Unstructured) error {
	switch object.GroupVersionKind().GroupKind().String() {
	case "Service":
		return appendAs(inv, &inv.Services, object)
	case "PodDisruptionBudget.policy":
		return appendAs(inv, &inv.Budgets, object)
	case "NetworkPolicy.networking.k8s.io":
		return appendAs(inv, &inv.Policies, object)
	case "Certificate.cert-manager.io":
		return appendAs(inv, &inv.Certificates, object)
	case "CustomResourceDefinition.apiextensions.k8s.io":
		inv.Definitions = append(inv.Definitions, DefinitionOf(object))
	case "HorizontalPodAutoscaler.autoscaling":
		inv.addScaler(object, "minReplicas")
	case "ScaledObject.keda.sh":
		inv.addScaler(object, "minReplicaCount")
	case "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io":
		return appendAs(inv, &inv.rights.roles, object)
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		return appendAs(inv, &inv.rights.bindings, object)
	}
	return nil
}

func appendAs[T any](inv *Inventory, list *[]*T, object *unstructured.Unstructured) error {
	typed, err := objects.As[T](object)
	any(typed).(metav1.Object).SetNamespace(inv.nameOf(object.GetKind(), object.GetNamespace(), "").namespace)
	*list = append(*list, typed)
	return err
}

func (inv *Inventory) nameOf(kind, namespace, itsName string) name {
	if slices.Contains(clusterKinds, kind) {
		return name{kind: kind, name: itsName}
	}
	return name{kind, cmp.Or(namespace, inv.Namespace), itsName}
}

// Find returns an object, or nil.
func (inv *Inventory) Find(kind, namespace, itsName string) *unstructured.Unstructured {
	return inv.byName[inv.nameOf(kind, namespace, itsName)]
}

// HolderOf returns the configuration, the CRD or the policy of an entry, or nil.
func (inv *Inventory) HolderOf(entry webhooks.Entry) *unstructured.Unstructured {
	return inv.Find(entry.HolderKind(), "", entry.Holder.Name)
}

// Written returns the object that somebody wrote: the CSV, for one that OLM makes from it.
func (inv *Inventory) Written(object *unstructured.Unstructured) *unstructured.Unstructured {
	return cmp.Or(inv.madeFrom[object], object)
}

// LabelsOf returns those that a namespace is known to have.
func (inv *Inventory) LabelsOf(namespace string) map[string]string {
	known := labels.Set{corev1.LabelMetadataName: namespace}
	if namespace == inv.Namespace {
		known = labels.Merge(inv.NamespaceLabels, known)
	}
	if object := inv.Find("Namespace", "", namespace); object != nil {
		known = labels.Merge(object.GetLabels(), known)
	}
	return known
}
