// Package testcluster is an API server in memory, with just enough of a control plane and of an
// operator that the harness can run on it in a unit test.
package testcluster

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// Cluster does all that follows from a write before it answers it, so a test need not wait.
type Cluster struct {
	Kubeconfig string
	Client     *kube.Client

	t        testing.TB
	operator Operator

	mutex   sync.Mutex
	objects map[objects.Ref]*unstructured.Unstructured
	events  []event
	changed chan struct{}
	// forwarded is the pod that a port-forward last found under each name.
	forwarded map[objects.Ref]types.UID
	// served is the pair that each pod presents, and metrics the API server's counters.
	served  map[types.UID]*pki.Pair
	metrics map[string]int
	// rising is added to the counters after each reading.
	rising    map[string]int
	forbidden []string
}

type event struct {
	kind   watch.EventType
	ref    objects.Ref
	object *unstructured.Unstructured
}

// New starts one with a node and Kubernetes' own namespaces. Any pods that it is given run as the operator.
func New(t testing.TB, operator Operator) *Cluster {
	c := &Cluster{
		t: t, operator: operator, changed: make(chan struct{}),
		objects: map[objects.Ref]*unstructured.Unstructured{}, served: map[types.UID]*pki.Pair{}, forwarded: map[objects.Ref]types.UID{}, metrics: map[string]int{}, rising: map[string]int{},
	}
	server := httptest.NewServer(c)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	c.Kubeconfig = testfiles.Kubeconfig(t, server.URL)
	var err error
	c.Client, err = kube.Open(c.Kubeconfig)
	c.must(err)
	c.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
---
{apiVersion: v1, kind: Node, metadata: {name: node, labels: {%s: linux, %s: amd64}}}`, corev1.LabelOSStable, corev1.LabelArchStable))
	return c
}

func (c *Cluster) must(err error) {
	if err != nil {
		c.t.Error(err)
	}
}

// Apply sends manifests, as somebody other than the harness.
func (c *Cluster) Apply(manifests string) {
	parsed, err := objects.Parse([]byte(manifests))
	c.must(err)
	c.must(c.Client.Apply(c.t.Context(), parsed, metav1.NamespaceDefault))
}

// Count gives one of the API server's metrics a value, which rises by step after each reading.
func (c *Cluster) Count(series string, value, step int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.metrics[series], c.rising[series] = value, step
}

// Forbid refuses each request whose path ends in one of these, such as metrics or deployments.
func (c *Cluster) Forbid(ends ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.forbidden = ends
}

// Get returns a copy of an object, or nil.
func (c *Cluster) Get(ref objects.Ref) *unstructured.Unstructured {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.objects[ref].DeepCopy()
}

// Inventory names every object but the pods, in order.
func (c *Cluster) Inventory() (names []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for ref := range c.objects {
		if ref.Resource != objects.Pods {
			names = append(names, strings.TrimSpace(ref.Namespace+" "+ref.String()))
		}
	}
	slices.Sort(names)
	return names
}

// Writes counts all changes so far.
func (c *Cluster) Writes() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.events)
}

// EverStored counts the changes so far to objects of a resource.
func (c *Cluster) EverStored(resource string) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(c.events), func(happened event) bool { return happened.ref.Resource.Resource != resource }))
}

// refs lists the objects of a resource in a namespace, or in all, by name.
func (c *Cluster) refs(resource schema.GroupVersionResource, namespace string) []objects.Ref {
	refs := slices.DeleteFunc(slices.Collect(maps.Keys(c.objects)), func(ref objects.Ref) bool {
		return ref.Resource != resource || namespace != "" && ref.Namespace != namespace
	})
	slices.SortFunc(refs, func(a, b objects.Ref) int { return strings.Compare(a.Name, b.Name) })
	return refs
}

func list[T any](c *Cluster, resource schema.GroupVersionResource, namespace string) (all []*T) {
	for _, ref := range c.refs(resource, namespace) {
		typed, err := objects.As[T](c.objects[ref])
		c.must(err)
		all = append(all, typed)
	}
	return all
}

func (c *Cluster) putTyped(ref objects.Ref, typed any) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	c.must(err)
	c.put(ref, &unstructured.Unstructured{Object: fields})
}

// put stores an object, unless nothing of it changes.
func (c *Cluster) put(ref objects.Ref, object *unstructured.Unstructured) {
	old := c.objects[ref]
	object.SetGroupVersionKind(ref.Resource.GroupVersion().WithKind(c.resources()[ref.Resource].Kind))
	object.SetName(ref.Name)
	object.SetNamespace(ref.Namespace)
	kind := watch.Added
	if old == nil {
		object.SetUID(types.UID(fmt.Sprintf("%p-%d", c, len(c.events))))
		object.SetCreationTimestamp(metav1.Now())
	} else {
		kind = watch.Modified
		object.SetUID(old.GetUID())
		object.SetCreationTimestamp(old.GetCreationTimestamp())
		object.SetResourceVersion(old.GetResourceVersion())
		if fmt.Sprint(object.Object) == fmt.Sprint(old.Object) {
			return
		}
	}
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		c.erase(ref)
		return
	}
	// The harness reads a CRD again only when its generation has changed.
	if ref.Resource == objects.CRDs && old != nil {
		object.SetGeneration(old.GetGeneration())
		if !reflect.DeepEqual(object.Object["spec"], old.Object["spec"]) {
			object.SetGeneration(old.GetGeneration() + 1)
		}
	}
	object.SetResourceVersion(strconv.Itoa(len(c.events) + 1))
	c.objects[ref] = object
	c.announce(event{kind, ref, object})
}

func (c *Cluster) announce(happened event) {
	c.events = append(c.events, happened)
	close(c.changed)
	c.changed = make(chan struct{})
}

// remove heeds the object's own finalizers.
func (c *Cluster) remove(ref objects.Ref) {
	object := c.objects[ref].DeepCopy()
	if object.GetDeletionTimestamp() == nil {
		object.SetDeletionTimestamp(new(metav1.Now()))
		c.put(ref, object)
	}
}

// erase takes along what a namespace or a CRD holds.
func (c *Cluster) erase(ref objects.Ref) {
	object := c.objects[ref]
	delete(c.objects, ref)
	c.announce(event{watch.Deleted, ref, object})
	for other := range c.objects {
		inNamespace := ref.Resource == objects.Namespaces && other.Namespace == ref.Name
		ofCRD := ref.Resource == objects.CRDs && other.Resource.GroupResource().String() == ref.Name
		if inNamespace || ofCRD {
			c.erase(other)
		}
	}
}
