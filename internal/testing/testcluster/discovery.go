package testcluster

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// builtIn lists the kinds of each API. Those with a * have no namespace.
var builtIn = map[string]string{
	"v1":                              "*Namespace *Node Pod PodTemplate Secret Service ServiceAccount ConfigMap Event",
	"apps/v1":                         "Deployment StatefulSet DaemonSet",
	"coordination.k8s.io/v1":          "Lease",
	"discovery.k8s.io/v1":             "EndpointSlice",
	"networking.k8s.io/v1":            "NetworkPolicy",
	"apiregistration.k8s.io/v1":       "*APIService",
	"policy/v1":                       "PodDisruptionBudget",
	"rbac.authorization.k8s.io/v1":    "*ClusterRole *ClusterRoleBinding RoleBinding",
	"apiextensions.k8s.io/v1":         "*CustomResourceDefinition",
	"admissionregistration.k8s.io/v1": "*ValidatingWebhookConfiguration *MutatingWebhookConfiguration *ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding",
}

var builtInResources = func() map[schema.GroupVersionResource]metav1.APIResource {
	resources := map[schema.GroupVersionResource]metav1.APIResource{}
	for api, kinds := range builtIn {
		for kind := range strings.FieldsSeq(kinds) {
			kind, isClusterWide := strings.CutPrefix(kind, "*")
			resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(api, kind))
			resources[resource] = metav1.APIResource{Name: resource.Resource, Kind: kind, Namespaced: !isClusterWide, Verbs: []string{"list", "delete"}}
		}
	}
	return resources
}()

// resources are the built-in ones, and each CRD's in all its versions.
func (c *Cluster) resources() map[schema.GroupVersionResource]metav1.APIResource {
	resources := map[schema.GroupVersionResource]metav1.APIResource{}
	for resource, described := range builtInResources {
		resources[resource] = described
	}
	for _, ref := range c.refs(objects.CRDs, "") {
		spec := c.objects[ref].Object["spec"].(map[string]any)
		kind, _, _ := unstructured.NestedString(spec, "names", "kind")
		plural, group, _ := strings.Cut(ref.Name, ".")
		for _, described := range spec["versions"].([]any) {
			version := described.(map[string]any)["name"].(string)
			resource := schema.GroupVersionResource{Group: group, Version: version, Resource: plural}
			resources[resource] = metav1.APIResource{Name: plural, Kind: kind, Namespaced: spec["scope"] != "Cluster", Verbs: []string{"create", "delete"}}
		}
	}
	return resources
}

// discover answers the paths that list APIs, and returns nil for any other.
func (c *Cluster) discover(path string) any {
	byAPI := map[schema.GroupVersion][]metav1.APIResource{}
	for resource, described := range c.resources() {
		byAPI[resource.GroupVersion()] = append(byAPI[resource.GroupVersion()], described)
	}
	core := schema.GroupVersion{Version: "v1"}
	byAPI[core] = append(byAPI[core], metav1.APIResource{Name: "nodes/proxy", Kind: "NodeProxyOptions", Verbs: []string{"create", "delete"}})
	groups := map[string][]metav1.GroupVersionForDiscovery{}
	for api, resources := range byAPI {
		if path == "/api/"+api.String() || path == "/apis/"+api.String() {
			return metav1.APIResourceList{GroupVersion: api.String(), APIResources: resources}
		}
		groups[api.Group] = append(groups[api.Group], metav1.GroupVersionForDiscovery{GroupVersion: api.String(), Version: api.Version})
	}
	switch path {
	case "/version":
		return map[string]string{"gitVersion": "v1.34.0"}
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		var all metav1.APIGroupList
		delete(groups, "")
		for _, versions := range groups {
			slices.SortFunc(versions, func(a, b metav1.GroupVersionForDiscovery) int { return strings.Compare(b.Version, a.Version) })
		}
		for name, versions := range groups {
			all.Groups = append(all.Groups, metav1.APIGroup{Name: name, Versions: versions, PreferredVersion: versions[0]})
		}
		return all
	}
	return nil
}
