// Package kube is the harness's connection to one cluster.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OwnLabel marks what the harness makes for its own purposes, which is never the operator's.
const OwnLabel = "hookproof/own"

// The resources that are used without their Go types.
var (
	Pods         = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	Secrets      = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	Namespaces   = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	Deployments  = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	StatefulSets = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	CRDs         = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	Validating   = schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"}
	Mutating     = schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"}
)

// Client reads live, never from a cache: a stale read after planting a fault would look like a repair.
type Client struct {
	kubernetes.Interface
	Dynamic    dynamic.Interface
	Metadata   metadata.Interface
	Mapper     *restmapper.DeferredDiscoveryRESTMapper
	Config     *rest.Config
	Kubeconfig string

	mutex   sync.Mutex
	changed chan struct{}
}

// Connect opens a kubeconfig, and watches the cluster for Await until ctx ends.
func Connect(ctx context.Context, kubeconfig string) (*Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.UserAgent, config.WarningHandlerWithContext = -1, "hookproof", warningCollector{}
	client := &Client{Config: config, Kubeconfig: kubeconfig, changed: make(chan struct{})}
	if client.Interface, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if client.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if client.Metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	client.Mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	return client, client.watchForChanges(ctx)
}

// Alive returns nil if the API server says that it is ready.
func (c *Client) Alive(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := c.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	return nil
}

// Ref names one object.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

func (r Ref) String() string { return r.Resource.Resource + "/" + r.Name }

// At is the client for the object's resource and namespace.
func (c *Client) At(ref Ref) dynamic.ResourceInterface {
	return c.Dynamic.Resource(ref.Resource).Namespace(ref.Namespace)
}

// Patch sends patch as JSON.
func (c *Client) Patch(ctx context.Context, ref Ref, kind types.PatchType, patch any, dryRun ...string) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if _, err := c.At(ref).Patch(ctx, ref.Name, kind, data, metav1.PatchOptions{DryRun: dryRun}); err != nil {
		return fmt.Errorf("patch %s: %w", ref, err)
	}
	return nil
}

// Nested builds the object that holds value at a path.
func Nested(value any, path ...string) map[string]any {
	if len(path) > 1 {
		value = Nested(value, path[1:]...)
	}
	return map[string]any{path[0]: value}
}

// Touch changes an annotation, to wake whoever watches the object. On a pod it also makes the
// kubelet refresh the volumes at once instead of within 90 s.
func (c *Client) Touch(ctx context.Context, ref Ref, dryRun ...string) error {
	touched := Nested(time.Now().Format(time.RFC3339Nano), "metadata", "annotations", "hookproof/touched")
	return c.Patch(ctx, ref, types.MergePatchType, touched, dryRun...)
}

type (
	warningCollector struct{}
	warningsKey      struct{}
)

// CollectWarnings returns a context whose requests add the API server's warnings to a list.
func CollectWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, wanted := ctx.Value(warningsKey{}).(*[]string); wanted {
		*warnings = append(*warnings, text)
	}
}
