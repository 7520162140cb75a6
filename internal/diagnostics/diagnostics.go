// Package diagnostics saves what a maintainer would look at after a failure.
package diagnostics

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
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
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/pki"
	"github.com/hookproof/hookproof/internal/redact"
)

// Limits, so that an operator that logs without end cannot fill the disk or hold the run up.
const (
	timeout  = 20 * time.Second
	logLines = 2000
	logBytes = 512 << 10
	maxPods  = 40
)

var resources = []schema.GroupVersionResource{
	objects.Secrets, // first, for their values to be known
	objects.Validating, objects.Mutating, objects.Deployments, objects.StatefulSets, objects.DaemonSets, objects.Pods,
	{Version: "v1", Resource: "services"},
	{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "cert-manager.io", Version: "v1", Resource: "certificates"},
	{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "subscriptions"},
	{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "installplans"},
	objects.CSVs,
}

type collector struct {
	client  *kube.Client
	covers  func(namespace string) bool
	files   map[string]string
	secrets [][]byte
}

// Collect writes the events, the pods' logs and the objects concerned into dir, with no Secret data.
// What it cannot read is listed in a file there. It returns the secrets with those that it came across.
func Collect(ctx context.Context, client *kube.Client, dir string, covers func(namespace string) bool, secrets [][]byte) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c := &collector{client: client, covers: covers, files: map[string]string{}, secrets: slices.Clone(secrets)}
	errs := []error{c.events(ctx)}
	for _, resource := range resources {
		errs = append(errs, c.objects(ctx, resource))
	}
	if err := errors.Join(append(errs, c.logs(ctx))...); err != nil {
		c.files["not-collected.txt"] = err.Error() + "\n"
	}
	// The longest first, or one that is a part of another would leave the rest of that.
	slices.SortFunc(c.secrets, func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
	c.secrets = slices.CompactFunc(c.secrets, bytes.Equal)
	return c.secrets, c.write(dir)
}

func (c *collector) write(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o755); err != nil {
		return err
	}
	for name, text := range c.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(redact.Text(text, c.secrets...)), 0o644); err != nil {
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
	events.Items = slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return !c.covers(event.Namespace) })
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
		if namespace := object.GetNamespace(); namespace == metav1.NamespaceSystem || namespace != "" && !c.covers(namespace) {
			continue
		}
		object.SetManagedFields(nil)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if resource == objects.Secrets {
			c.takeData(&object)
		}
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, item := range webhooks {
			// It may be somebody else's, with a token in its path.
			if target, _ := item.(map[string]any)["clientConfig"].(map[string]any); target["url"] != nil {
				target["url"] = "left out"
			}
		}
		for _, container := range objects.Containers(&object) {
			c.secrets = append(c.secrets, redact.SecretsIn(map[string]any(container))...)
		}
		// Before the encoder, which may break a value over lines.
		text, err := yaml.Marshal(redact.Fields(object.Object, c.secrets))
		if err != nil {
			return err
		}
		c.files[resource.Resource+".yaml"] += "---\n" + string(text)
	}
	return nil
}

// takeData leaves the keys' names and sizes, and keeps the values to strike them out elsewhere.
func (c *collector) takeData(secret *unstructured.Unstructured) {
	data, _ := secret.Object["data"].(map[string]any)
	for key, value := range data {
		text, _ := value.(string)
		decoded, _ := base64.StdEncoding.DecodeString(text) // the API server wrote it
		if certificates := pki.Parse(decoded); len(certificates) > 0 {
			data[key] = "left out: the certificates " + pki.Describe(certificates...)
			continue
		}
		data[key] = fmt.Sprintf("left out: %d bytes", len(decoded))
		// A release's record is large and stands nowhere else, and a token's namespace is no secret.
		if secret.Object["type"] != "helm.sh/release.v1" && key != "namespace" {
			c.secrets = append(c.secrets, decoded)
		}
	}
}

func (c *collector) logs(ctx context.Context) error {
	pods, err := c.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.namespace!=" + metav1.NamespaceSystem})
	if err != nil {
		return err
	}
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !c.covers(pod.Namespace) })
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
