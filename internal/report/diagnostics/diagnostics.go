// Package diagnostics saves what a maintainer would look at after a failure.
package diagnostics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Limits, so that an operator that logs without end cannot fill the disk or hold the run up.
const (
	timeout  = 20 * time.Second
	logLines = 2000
	logBytes = 512 << 10
	maxPods  = 40
)

var resources = []schema.GroupVersionResource{
	objects.Secrets, objects.Validating, objects.Mutating, objects.Deployments, objects.StatefulSets, objects.DaemonSets, objects.Pods,
	{Version: "v1", Resource: "services"},
	{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "cert-manager.io", Version: "v1", Resource: "certificates"},
	{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "subscriptions"},
	{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "installplans"},
	objects.CSVs,
}

// Scope says what the diagnostics cover.
type Scope struct {
	Namespace func(name string) bool
	// IsOperators tells the operator's objects in kube-system from the cluster's own. With nil, none is.
	IsOperators func(metav1.Object) bool
}

func (s Scope) has(object metav1.Object) bool {
	switch namespace := object.GetNamespace(); {
	case namespace == "":
		return true
	case namespace == metav1.NamespaceSystem && (s.IsOperators == nil || !s.IsOperators(object)):
		return false
	}
	return s.Namespace(object.GetNamespace())
}

type collector struct {
	client *kube.Client
	scope  Scope
	files  map[string]string
	// manifests wait, by their file, until all that may be secret has been learnt.
	manifests map[string][]*unstructured.Unstructured
	redactor  *redact.Redactor
}

// Collect writes the events, the pods' logs and the objects concerned into dir, with no Secret data and no environment values.
// What it cannot read is listed in a file there. The redactor learns the secrets that it comes across.
func Collect(ctx context.Context, client *kube.Client, dir string, scope Scope, redactor *redact.Redactor) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c := &collector{client: client, scope: scope, files: map[string]string{}, manifests: map[string][]*unstructured.Unstructured{}, redactor: redactor}
	errs := []error{c.events(ctx)}
	for _, resource := range resources {
		errs = append(errs, c.objects(ctx, resource))
	}
	if err := errors.Join(append(errs, c.logs(ctx))...); err != nil {
		c.files["not-collected.txt"] = err.Error() + "\n"
	}
	return c.write(dir)
}

// LearnSecrets has the redactor take in the Secrets and the pods' environment values of some namespaces,
// which an operator's messages may quote.
func LearnSecrets(ctx context.Context, client *kube.Client, covers func(namespace string) bool, redactor *redact.Redactor) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	namespaces, err := client.Metadata.Resource(objects.Namespaces).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var errs []error
	for _, namespace := range namespaces.Items {
		redactor.LearnNames(namespace.Name)
		if !covers(namespace.Name) {
			continue
		}
		for resource, selector := range map[schema.GroupVersionResource]string{objects.Secrets: "type!=helm.sh/release.v1", objects.Pods: ""} {
			list, err := client.Dynamic.Resource(resource).Namespace(namespace.Name).List(ctx, metav1.ListOptions{FieldSelector: selector})
			if err != nil {
				errs = append(errs, err)
				continue
			}
			for i := range list.Items {
				redactor.LearnFrom(&list.Items[i])
			}
		}
	}
	return errors.Join(errs...)
}

func (c *collector) write(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o755); err != nil {
		return err
	}
	for name, text := range c.files {
		c.files[name] = c.redactor.Text(text)
	}
	for name, manifests := range c.manifests {
		text, err := objects.Format(c.redactor.Manifests(manifests)...)
		if err != nil {
			return err
		}
		c.files[name] = "---\n" + string(text)
	}
	for name, text := range c.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) events(ctx context.Context) error {
	events, err := c.client.CoreV1().Events("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	events.Items = slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return !c.scope.Namespace(event.Namespace) })
	when := func(event corev1.Event) time.Time {
		return cmp.Or(event.LastTimestamp.Time, event.CreationTimestamp.Time)
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return when(a).Compare(when(b)) })
	var text strings.Builder
	for _, event := range events.Items[max(0, len(events.Items)-logLines):] {
		about := event.InvolvedObject
		fmt.Fprintf(&text, "%s %s %s %s/%s %s: %s\n", when(event).UTC().Format(time.TimeOnly), event.Type, about.Kind, about.Namespace, about.Name, event.Reason, event.Message)
	}
	c.files["events.txt"] = text.String()
	return nil
}

func (c *collector) objects(ctx context.Context, resource schema.GroupVersionResource) error {
	list, err := c.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: "!olm.copiedFrom"})
	if apierrors.IsNotFound(err) {
		return nil // an add-on that this cluster lacks
	} else if err != nil {
		return err
	}
	for _, object := range list.Items {
		if !c.scope.has(&object) {
			continue
		}
		c.redactor.LearnFrom(&object)
		leaveOutValues(&object)
		file := resource.Resource + ".yaml"
		c.manifests[file] = append(c.manifests[file], &object)
	}
	return nil
}

func (c *collector) logs(ctx context.Context) error {
	pods, err := c.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !c.scope.has(&pod) })
	var errs []error
	for _, pod := range pods.Items[:min(len(pods.Items), maxPods)] {
		for _, status := range objects.ContainerStatuses(&pod) {
			for suffix, exists := range map[string]bool{"": status.State.Waiting == nil, ".previous": status.RestartCount > 0} {
				if !exists {
					continue
				}
				text, err := c.client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
					Container: status.Name, Previous: suffix != "", TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes)),
				}).DoRaw(ctx)
				c.files[fmt.Sprintf("logs/%s.%s.%s%s.log", pod.Namespace, pod.Name, status.Name, suffix)] = string(text)
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}
