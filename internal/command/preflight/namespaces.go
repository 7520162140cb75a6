package preflight

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// The API server passes over the namespace of an object of these kinds.
var clusterWide = regexp.MustCompile(`^(Cluster(Role|RoleBinding|Issuer)|.*WebhookConfiguration|.*AdmissionPolicy(Binding)?|CustomResourceDefinition|APIService|Namespace|PriorityClass)$`)

// supplyNamespaces lists those that objects are put into, and that neither they nor Kubernetes make.
func (f *flight) supplyNamespaces(shipped []*unstructured.Unstructured) {
	if f.isBundle() {
		return // OLM puts every object into the install's
	}
	all := slices.Concat(f.Prerequisites, shipped)
	isThere := map[string]bool{
		f.Path.Describe().Namespace: true, metav1.NamespaceDefault: true, metav1.NamespaceSystem: true, metav1.NamespacePublic: true, corev1.NamespaceNodeLease: true,
	}
	for _, namespace := range objects.OfKind(all, "Namespace") {
		isThere[namespace.GetName()] = true
	}
	for _, object := range all {
		name := object.GetNamespace()
		if !isThere[name] && len(validation.IsDNS1123Label(name)) == 0 && !clusterWide.MatchString(object.GetKind()) {
			isThere[name] = true
			f.supplies.Namespaces = append(f.supplies.Namespaces, name)
		}
	}
}
