package faults

import (
	"context"
	"crypto/rand"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/webhooks"
)

const shadowLabel = "hookproof/shadow"

// Shadow is a copy of an entry that makes the API server open a new connection. The API server
// keeps one client per caBundle, so the copy's bundle has a fresh line of text in front.
type Shadow struct {
	// Entry is the copy, and Of the original.
	Entry, Of webhooks.Entry
}

// CastShadow registers a shadow that fails closed and selects only objects that Mark has labelled.
func CastShadow(ctx context.Context, client *kube.Client, entry webhooks.Entry) (Shadow, Undo, error) {
	id := "shadow-" + strings.ToLower(rand.Text()[:12])
	holder := objects.Ref{Resource: entry.Holder.Resource, Name: "hookproof-" + id}
	webhook := entry.DeepCopy()
	webhook.Name = id + ".probe.hookproof.test"
	webhook.FailurePolicy = new(admissionv1.Fail)
	webhook.ClientConfig.CABundle = append([]byte("# "+id+"\n"), entry.Bundle()...)
	webhook.NamespaceSelector, webhook.MatchConditions = nil, nil
	webhook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{shadowLabel: holder.Name}}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(webhook)
	if err != nil {
		return Shadow{}, nil, err
	}
	kind, err := client.KindOf(ctx, holder.Resource)
	if err != nil {
		return Shadow{}, nil, err
	}
	configuration := &unstructured.Unstructured{Object: map[string]any{"webhooks": []any{fields}}}
	configuration.SetGroupVersionKind(kind)
	configuration.SetName(holder.Name)
	configuration.SetLabels(map[string]string{kube.OwnLabel: "shadow"})
	if _, err := client.At(holder).Create(ctx, configuration, metav1.CreateOptions{}); err != nil {
		return Shadow{}, nil, err
	}
	shadow := Shadow{Entry: webhooks.Entry{ValidatingWebhook: *webhook, Holder: holder}, Of: entry}
	return shadow, func(ctx context.Context) error { return client.Delete(ctx, holder) }, nil
}

// Mark returns a copy of the object that the shadow selects.
func (s Shadow) Mark(object *unstructured.Unstructured) *unstructured.Unstructured {
	marked := object.DeepCopy()
	marked.SetLabels(labels.Merge(object.GetLabels(), labels.Set{shadowLabel: s.Entry.Holder.Name}))
	return marked
}
