package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// servedKinds lists, in order, those that objects can be generated of. An aggregated API's are left out,
// since nothing says that it honours a dry run.
func servedKinds(ctx context.Context, client *kube.Client) (kinds []*explore.Kind, err error) {
	lists, err := client.ResourceLists(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := client.Metadata.Resource(objects.CRDs).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	custom := map[string]bool{}
	for _, crd := range crds.Items {
		custom[crd.Name] = true
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			kind := &explore.Kind{GroupVersionKind: version.WithKind(resource.Kind), Resource: version.WithResource(resource.Name), Namespaced: resource.Namespaced}
			kind.Custom = custom[kind.Resource.GroupResource().String()]
			// A subresource such as nodes/proxy has these verbs too.
			isStored := slices.Contains(resource.Verbs, "create") && slices.Contains(resource.Verbs, "delete") && !strings.Contains(resource.Name, "/")
			if isStored && (kind.Custom || scheme.Scheme.IsGroupRegistered(version.Group)) {
				kind.Subresources = subresourcesOf(resource.Name, list)
				kinds = append(kinds, kind)
			}
		}
	}
	slices.SortFunc(kinds, func(a, b *explore.Kind) int { return cmp.Compare(a.String(), b.String()) })
	return kinds, nil
}

func subresourcesOf(resource string, list *metav1.APIResourceList) (names []string) {
	for _, other := range list.APIResources {
		if name, isOwn := strings.CutPrefix(other.Name, resource+"/"); isOwn {
			names = append(names, name)
		}
	}
	return names
}

// readSchemas completes the targets' kinds: a custom one from its CRD, and a built-in one from the API server's OpenAPI.
func readSchemas(ctx context.Context, client *kube.Client, targets []explore.Target) (err error) {
	builtIn := map[schema.GroupVersion]map[string]*generate.Schema{}
	for _, target := range targets {
		kind, version := target.Kind, target.Kind.GroupVersion()
		switch {
		case kind.Schema != nil:
			continue
		case kind.Custom:
			err = readCRD(ctx, client, kind)
		case builtIn[version] == nil:
			builtIn[version], err = readOpenAPI(ctx, client, version)
		}
		if !kind.Custom {
			kind.Schema, kind.Storage, kind.ScalePath = builtIn[version][kind.Kind], true, generate.Path{"spec", "replicas"}
		}
		if err != nil {
			return fmt.Errorf("read the schema of %s: %w", kind, err)
		} else if kind.Schema == nil {
			return fmt.Errorf("the API server has no schema for %s", kind)
		}
	}
	return nil
}

func readOpenAPI(ctx context.Context, client *kube.Client, version schema.GroupVersion) (map[string]*generate.Schema, error) {
	prefix := "apis"
	if version.Group == "" {
		prefix = "api"
	}
	document, err := client.Discovery().RESTClient().Get().AbsPath("/openapi/v3", prefix, version.String()).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	return generate.FromOpenAPI(document, version)
}

func readCRD(ctx context.Context, client *kube.Client, kind *explore.Kind) error {
	crd, err := client.ReadCRD(ctx, kind.Resource.GroupResource().String())
	if err != nil {
		return err
	}
	return completeFrom(crd, kind)
}

// Versions lists all that a conversion entry's CRD has, served or not.
func (a *Admission) Versions(ctx context.Context, entry webhooks.Entry) (kinds []*explore.Kind, err error) {
	crd, err := a.Client.ReadCRD(ctx, entry.Name)
	if err != nil {
		return nil, err
	}
	for _, version := range crd.Spec.Versions {
		kind := &explore.Kind{
			GroupVersionKind: entry.Kind.WithVersion(version.Name), Custom: true, Unserved: !version.Served,
			Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		}
		if err := completeFrom(crd, kind); err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func completeFrom(crd *apiextensionsv1.CustomResourceDefinition, kind *explore.Kind) (err error) {
	kind.Converted = kube.IsConverted(crd)
	for _, version := range crd.Spec.Versions {
		if version.Name != kind.Version || version.Schema == nil {
			continue
		}
		kind.Storage, kind.Deprecated = version.Storage, version.Deprecated
		if version.Subresources != nil && version.Subresources.Scale != nil {
			kind.ScalePath, _ = generate.ParsePath(strings.TrimPrefix(version.Subresources.Scale.SpecReplicasPath, ".")) // with none, scale is not tried
		}
		kind.Schema, err = generate.FromCRD(version.Schema.OpenAPIV3Schema)
		return err
	}
	return nil
}
