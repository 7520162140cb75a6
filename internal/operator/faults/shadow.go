package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const shadowLabel = "hookproof/shadow"

// Shadow is a copy of an entry that fails closed, and is called only for the harness's own requests.
type Shadow struct {
	// Entry is the copy, and Of the original.
	Entry, Of webhooks.Entry
}

// CastShadow registers a shadow that selects only objects that Mark has labelled, and makes the API
// server open a new connection. It keeps one client per caBundle, so the bundle has a fresh line of text in front.
func CastShadow(ctx context.Context, client *kube.Client, entry webhooks.Entry) (Shadow, Undo, error) {
	id := newID("shadow")
	webhook := entry.DeepCopy()
	webhook.ClientConfig.CABundle = append([]byte("# "+id+"\n"), entry.Bundle()...)
	webhook.NamespaceSelector, webhook.MatchConditions = nil, nil
	webhook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{shadowLabel: "hookproof-" + id}}
	registered, undo, err := register(ctx, client, entry.Holder.Resource, id, webhook)
	return Shadow{Entry: registered, Of: entry}, undo, err
}

// Mark returns a copy of the object that the shadow selects.
func (s Shadow) Mark(object *unstructured.Unstructured) *unstructured.Unstructured {
	marked := object.DeepCopy()
	marked.SetLabels(labels.Merge(object.GetLabels(), labels.Set{shadowLabel: s.Entry.Holder.Name}))
	return marked
}

// FailClosed registers a shadow that is called for just those of a user's dry runs that the entry is
// called for. It shows the failures that failurePolicy Ignore hides.
func FailClosed(ctx context.Context, client *kube.Client, entry webhooks.Entry, user string) (Shadow, Undo, error) {
	webhook := entry.DeepCopy()
	webhook.MatchConditions = append(webhook.MatchConditions, dryRunsOf(user))
	registered, undo, err := register(ctx, client, entry.Holder.Resource, newID("shadow"), webhook)
	return Shadow{Entry: registered, Of: entry}, undo, err
}

func dryRunsOf(user string) admissionv1.MatchCondition {
	return admissionv1.MatchCondition{
		Name:       "hookproof-dry-run",
		Expression: fmt.Sprintf("has(request.dryRun) && request.dryRun && request.userInfo.username == %q", user),
	}
}

func newID(what string) string { return what + "-" + strings.ToLower(rand.Text()[:12]) }

// register makes a configuration of the harness's own, with one entry that fails closed.
func register(ctx context.Context, client *kube.Client, resource schema.GroupVersionResource, id string, webhook *admissionv1.ValidatingWebhook) (webhooks.Entry, Undo, error) {
	holder := objects.Ref{Resource: resource, Name: "hookproof-" + id}
	webhook.Name = id + ".probe.hookproof.test"
	webhook.FailurePolicy = new(admissionv1.Fail)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(webhook)
	if err != nil {
		return webhooks.Entry{}, nil, err
	}
	registered := webhooks.Entry{ValidatingWebhook: *webhook, Holder: holder}
	configuration := &unstructured.Unstructured{Object: map[string]any{"webhooks": []any{fields}}}
	configuration.SetGroupVersionKind(resource.GroupVersion().WithKind(registered.HolderKind()))
	configuration.SetName(holder.Name)
	configuration.SetLabels(map[string]string{kube.OwnLabel: "shadow"})
	if _, err := client.At(holder).Create(ctx, configuration, metav1.CreateOptions{}); err != nil {
		return webhooks.Entry{}, nil, err
	}
	undo := func(ctx context.Context) error { return client.Delete(ctx, holder) }
	return registered, undo, nil
}
