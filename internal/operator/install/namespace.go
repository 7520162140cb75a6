package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// MeantNamespace is the one that manifests are meant to be applied in, or nothing: where their entries call, or
// else where their Services are, or their ServiceAccounts are bound.
func MeantNamespace(shipped []*unstructured.Unstructured) string {
	var called, bound []string
	entries, _ := webhooks.EntriesOf(shipped...) // a malformed one is found later
	for _, entry := range entries.InUse() {
		endpoint, _ := entry.Endpoint()
		called = append(called, endpoint.Namespace)
	}
	served := lists.Map(objects.OfKind(shipped, "Service"), (*unstructured.Unstructured).GetNamespace)
	accounts := sets.New(lists.Map(objects.OfKind(shipped, "ServiceAccount"), (*unstructured.Unstructured).GetName)...)
	for _, object := range shipped {
		for _, subject := range objects.ItemsAt(object.Object, "subjects") {
			if namespace, isNamed := subject["namespace"].(string); isNamed && accounts.Has(objects.TextAt(subject, "name")) {
				bound = append(bound, namespace)
			}
		}
	}
	return lists.First(slices.Concat(called, served, bound), func(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 })
}

// BindsAccountOfNoNamespace reports whether a ClusterRoleBinding has such a subject, which the API server refuses.
func BindsAccountOfNoNamespace(shipped []*unstructured.Unstructured) bool {
	lacksNamespace := func(subject map[string]any) bool {
		return subject["kind"] == "ServiceAccount" && subject["namespace"] == nil
	}
	return slices.ContainsFunc(objects.OfKind(shipped, "ClusterRoleBinding"), func(binding *unstructured.Unstructured) bool {
		return slices.ContainsFunc(objects.ItemsAt(binding.Object, "subjects"), lacksNamespace)
	})
}
