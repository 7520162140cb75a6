package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// MeantNamespace is the one that manifests are meant to be applied in, or nothing: where their entries call, or
// else where their Services are, or their ServiceAccounts are bound.
func MeantNamespace(shipped []*unstructured.Unstructured) string {
	var called, served, bound []string
	entries, _ := webhooks.EntriesOf(shipped...) // a malformed one is found later
	for _, entry := range entries.InUse() {
		endpoint, _ := entry.Endpoint()
		called = append(called, endpoint.Namespace)
	}
	isOwnAccount := map[string]bool{}
	for _, object := range shipped {
		switch object.GetKind() {
		case "Service":
			served = append(served, object.GetNamespace())
		case "ServiceAccount":
			isOwnAccount[object.GetName()] = true
		}
	}
	for _, object := range shipped {
		for _, subject := range objects.ItemsAt(object.Object, "subjects") {
			if namespace, isNamed := subject["namespace"].(string); isNamed && isOwnAccount[objects.TextAt(subject, "name")] {
				bound = append(bound, namespace)
			}
		}
	}
	for _, name := range slices.Concat(called, served, bound) {
		if len(validation.IsDNS1123Label(name)) == 0 {
			return name
		}
	}
	return ""
}

// BindsAccountOfNoNamespace reports whether a ClusterRoleBinding has such a subject, which the API server refuses.
func BindsAccountOfNoNamespace(shipped []*unstructured.Unstructured) bool {
	for _, object := range shipped {
		for _, subject := range objects.ItemsAt(object.Object, "subjects") {
			if object.GetKind() == "ClusterRoleBinding" && subject["kind"] == "ServiceAccount" && subject["namespace"] == nil {
				return true
			}
		}
	}
	return false
}
