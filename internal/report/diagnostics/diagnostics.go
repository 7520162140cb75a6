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
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/observe"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/report"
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
	// ForCases are namespaces that hold only stored cases. They are collected, but say nothing of the operator, so are not quoted.
	ForCases []string
	// Since is when the check began. What was over by then is not quoted.
	Since time.Time
	// Kept are the logs of pods that may be gone by now.
	Kept []*objects.PodLogs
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
	// pods and events are those within the scope, the events oldest first.
	pods   []*objects.PodLogs
	events []corev1.Event
}

func newCollector(client *kube.Client, scope Scope, redactor *redact.Redactor) *collector {
	return &collector{client: client, scope: scope, files: map[string]string{}, manifests: map[string][]*unstructured.Unstructured{}, redactor: redactor}
}

// Collect writes the events, the pods' logs and the objects concerned into dir, with no Secret data and no environment values.
// What it cannot read is listed in a file there. The redactor learns the secrets that it comes across.
// It returns the lines that may name the cause, redacted.
func Collect(ctx context.Context, client *kube.Client, dir string, scope Scope, redactor *redact.Redactor) ([]report.Quote, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c := newCollector(client, scope, redactor)
	errs := []error{c.listEvents(ctx)}
	for _, resource := range resources {
		errs = append(errs, c.objects(ctx, resource))
	}
	if err := errors.Join(append(errs, c.logs(ctx))...); err != nil {
		c.files["not-collected.txt"] = err.Error() + "\n"
	}
	return c.quotes(), c.write(dir)
}

// WritePast writes a pod, its logs and its events as they were at an earlier failure, and nothing of the cluster as it is now.
func WritePast(dir string, past *objects.PodLogs, redactor *redact.Redactor) error {
	c := newCollector(nil, Scope{}, redactor)
	c.addEvents(past.Events)
	if err := c.addGone(past); err != nil {
		return err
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

func (c *collector) listEvents(ctx context.Context) error {
	events, err := c.client.CoreV1().Events("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	c.addEvents(slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return !c.scope.Namespace(event.Namespace) }))
	return nil
}

func (c *collector) addEvents(events []corev1.Event) {
	c.events = slices.SortedStableFunc(slices.Values(events), func(a, b corev1.Event) int { return objects.LastSeen(a).Compare(objects.LastSeen(b)) })
	var text strings.Builder
	for _, event := range c.events[max(0, len(c.events)-logLines):] {
		about := event.InvolvedObject
		fmt.Fprintf(&text, "%s %s %s %s/%s %s: %s\n", objects.LastSeen(event).UTC().Format(time.TimeOnly), event.Type, about.Kind, about.Namespace, about.Name, event.Reason, event.Message)
	}
	c.files["events.txt"] = text.String()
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
		logs, err := observe.ReadLogs(ctx, c.client, &pod, logBytes)
		c.addLogs(logs)
		errs = append(errs, err)
	}
	for _, kept := range c.scope.Kept {
		errs = append(errs, c.addKept(kept))
	}
	return errors.Join(errs...)
}

func (c *collector) addLogs(logs *objects.PodLogs) {
	c.pods = append(c.pods, logs)
	for container, text := range logs.Logs {
		c.files[logFile(logs.Pod, container)] = text
	}
}

func logFile(pod *corev1.Pod, container string) string {
	return fmt.Sprintf("logs/%s.%s.%s.log", pod.Namespace, pod.Name, container)
}

// addKept adds only the logs that could not be read just now.
func (c *collector) addKept(kept *objects.PodLogs) error {
	if !slices.ContainsFunc(c.pods, func(known *objects.PodLogs) bool { return known.Pod.UID == kept.Pod.UID }) {
		return c.addGone(kept)
	}
	for container, text := range kept.Logs {
		file := logFile(kept.Pod, container)
		c.files[file] = cmp.Or(c.files[file], text)
	}
	return nil
}

// addGone adds a pod that the cluster has no more. Its log may quote its environment.
func (c *collector) addGone(gone *objects.PodLogs) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(gone.Pod)
	if err != nil {
		return err
	}
	pod := &unstructured.Unstructured{Object: content}
	pod.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	c.redactor.LearnFrom(pod)
	leaveOutValues(pod)
	c.manifests["earlier-pods.yaml"] = append(c.manifests["earlier-pods.yaml"], pod)
	// A StatefulSet's new pod has the old one's name.
	for container, text := range gone.Logs {
		c.files[logFile(gone.Pod, container+".earlier")] = text
	}
	c.pods = append(c.pods, gone)
	return nil
}
