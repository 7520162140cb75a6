package webhooks

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

// Scopes says of some custom resources whether their objects are in namespaces.
type Scopes map[schema.GroupResource]bool

// IsNamespaced also knows Kubernetes' own resources.
func (s Scopes) IsNamespaced(resource schema.GroupResource) (isNamespaced, isKnown bool) {
	if isNamespaced, isKnown = s[resource]; !isKnown {
		isNamespaced, isKnown = builtInScopes()[resource]
	}
	return isNamespaced, isKnown
}

// builtInScopes reads the types of client-go, which has no list: Pods(namespace) takes an argument, and Nodes() takes none.
var builtInScopes = sync.OnceValue(func() Scopes {
	scopes := Scopes{}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range group.Type.Out(0).Methods() {
			if resource, isResource := resourceOfGetter(getter.Type); isResource {
				scopes[resource] = getter.Type.NumIn() == 1
			}
		}
	}
	return scopes
})

// resourceOfGetter goes by the kind that the getter's client creates.
func resourceOfGetter(getter reflect.Type) (schema.GroupResource, bool) {
	if getter.NumOut() != 1 {
		return schema.GroupResource{}, false
	}
	create, canCreate := getter.Out(0).MethodByName("Create")
	if !canCreate {
		return schema.GroupResource{}, false
	}
	kinds, _, err := scheme.Scheme.ObjectKinds(reflect.New(create.Type.Out(0).Elem()).Interface().(runtime.Object))
	if err != nil {
		return schema.GroupResource{}, false
	}
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
	return resource.GroupResource(), true
}
