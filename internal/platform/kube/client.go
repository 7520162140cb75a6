// Package kube is the harness's connection to one cluster.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one auth provider that client-go still has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// OwnLabel marks what the harness makes for its own purposes, which is never the operator's.
const OwnLabel = "hookproof/own"

// OwnInstall is the value of OwnLabel on the namespace of an install on somebody else's cluster.
const OwnInstall = "install"

// StoppedLabel is on no node, so a DaemonSet that selects it runs no pod.
const StoppedLabel = "hookproof/stopped"

// TouchedAnnotation is the one that Touch changes.
const TouchedAnnotation = "hookproof/touched"

// OnConflict is how often to read and write again an object that its owner is busy with.
var OnConflict = wait.Backoff{Steps: 20, Duration: 50 * time.Millisecond, Jitter: 1}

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
	spared  []string
}

// Open reads a kubeconfig, and never falls back on another. It sends no request.
func Open(kubeconfig string) (*Client, error) {
	if kubeconfig == "" {
		return nil, errors.New("name the cluster with --kubeconfig FILE; hookproof never takes the current context unasked")
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	// With these rules a refreshed token goes back into the same file. By default it would go into the user's own.
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s names no current context with a cluster", kubeconfig)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	config.QPS, config.UserAgent, config.WarningHandlerWithContext = -1, "hookproof", warningCollector{}
	return newClient(config, kubeconfig)
}

// For makes a client from somebody else's settings.
func For(config *rest.Config) (*Client, error) { return newClient(rest.CopyConfig(config), "") }

// Through returns a client for the same cluster whose requests pass through wrap, as JSON.
func (c *Client) Through(wrap func(http.RoundTripper) http.RoundTripper) (*Client, error) {
	config := rest.CopyConfig(c.Config)
	config.Wrap(wrap)
	config.ContentType = "application/json"
	return newClient(config, c.Kubeconfig)
}

func newClient(config *rest.Config, kubeconfig string) (_ *Client, err error) {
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
	return client, nil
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

// At is the client for the object's resource and namespace.
func (c *Client) At(ref objects.Ref) dynamic.ResourceInterface {
	return c.Dynamic.Resource(ref.Resource).Namespace(ref.Namespace)
}

// Patch sends patch as JSON.
func (c *Client) Patch(ctx context.Context, ref objects.Ref, kind types.PatchType, patch any, dryRun ...string) error {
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
func (c *Client) Touch(ctx context.Context, ref objects.Ref, dryRun ...string) error {
	touched := Nested(time.Now().Format(time.RFC3339Nano), "metadata", "annotations", TouchedAnnotation)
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
