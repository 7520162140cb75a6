package probe

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

const shadowLabel = "hookproof/shadow"

// Shadow is a copy of an entry that makes the API server open a new connection. The API server
// keeps one client per caBundle, so the copy's bundle has a fresh line of text in front.
type Shadow struct {
	objects.Ref
	Webhook string
}

// CastShadow registers a shadow that fails closed and selects only objects that Mark has labelled.
func CastShadow(ctx context.Context, client *kube.Client, entry Entry) (Shadow, error) {
	id := "shadow-" + strings.ToLower(rand.Text()[:12])
	shadow := Shadow{Ref: objects.Ref{Resource: entry.Holder.Resource, Name: "hookproof-" + id}, Webhook: id + ".probe.hookproof.test"}
	webhook := entry.DeepCopy()
	webhook.Name, webhook.FailurePolicy = shadow.Webhook, new(admissionv1.Fail)
	webhook.ClientConfig.CABundle = append([]byte("# "+id+"\n"), entry.Bundle()...)
	webhook.NamespaceSelector, webhook.MatchConditions = nil, nil
	webhook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{shadowLabel: shadow.Name}}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(webhook)
	if err != nil {
		return Shadow{}, err
	}
	kind, err := client.KindOf(ctx, shadow.Resource)
	if err != nil {
		return Shadow{}, err
	}
	configuration := &unstructured.Unstructured{Object: map[string]any{"webhooks": []any{fields}}}
	configuration.SetGroupVersionKind(kind)
	configuration.SetName(shadow.Name)
	configuration.SetLabels(map[string]string{kube.OwnLabel: "shadow"})
	_, err = client.At(shadow.Ref).Create(ctx, configuration, metav1.CreateOptions{})
	return shadow, err
}

// Mark returns a copy of the object that the shadow selects.
func (s Shadow) Mark(object *unstructured.Unstructured) *unstructured.Unstructured {
	marked := object.DeepCopy()
	marked.SetLabels(labels.Merge(object.GetLabels(), labels.Set{shadowLabel: s.Name}))
	return marked
}

// Answered reports whether the API server has had an answer through every shadow. An accepted
// object alone proves nothing, since the API server may not have seen the shadow yet.
func Answered(ctx context.Context, client *kube.Client, shadows []Shadow) (bool, error) {
	metrics, err := client.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept-Encoding", "identity").DoRaw(ctx)
	if err != nil {
		return false, fmt.Errorf("read the API server's metrics: %w", err)
	}
	for _, shadow := range shadows {
		if !regexp.MustCompile(`apiserver_admission_webhook_request_total\{code="200",name="` + regexp.QuoteMeta(shadow.Webhook) + `"`).Match(metrics) {
			return false, nil
		}
	}
	return true, nil
}
