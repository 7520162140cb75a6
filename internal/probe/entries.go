package probe

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/kube"
	"github.com/hookproof/hookproof/internal/objects"
)

// Endpoint is a port of a Service.
type Endpoint struct {
	Namespace, Name string
	Port            int32
}

// DNSName is the name that the API server verifies.
func (e Endpoint) DNSName() string { return e.Name + "." + e.Namespace + ".svc" }

func (e Endpoint) String() string { return fmt.Sprintf("Service %s/%s", e.Namespace, e.Name) }

// Entry is one place where the API server is told to call a webhook. A mutating or conversion entry
// is held in the validating type, whose fields cover what the harness reads of them.
type Entry struct {
	admissionv1.ValidatingWebhook
	// Holder is the configuration or the CRD.
	Holder objects.Ref
	// Unused is set for the conversion entry of a CRD with one version, which is never called.
	Unused bool
}

// Type is validating, mutating or conversion.
func (e Entry) Type() string {
	switch e.Holder.Resource {
	case objects.Validating:
		return "validating"
	case objects.Mutating:
		return "mutating"
	}
	return "conversion"
}

// String leaves out the holder's name, which OLM makes anew at each repair.
func (e Entry) String() string { return e.Type() + " entry " + e.Name }

// Bundle is the entry's caBundle.
func (e Entry) Bundle() []byte { return e.ClientConfig.CABundle }

// Endpoint is where the entry leads, unless it has a URL instead.
func (e Entry) Endpoint() (Endpoint, bool) {
	service := e.ClientConfig.Service
	if service == nil {
		return Endpoint{}, false
	}
	endpoint := Endpoint{Namespace: service.Namespace, Name: service.Name, Port: 443}
	if service.Port != nil {
		endpoint.Port = *service.Port
	}
	return endpoint, true
}

// EntriesOf reads the entries of a webhook configuration or a CRD.
func EntriesOf(resource schema.GroupVersionResource, holder *unstructured.Unstructured) ([]Entry, error) {
	ref := objects.Ref{Resource: resource, Name: holder.GetName()}
	if resource == objects.CRDs {
		return conversionEntry(ref, holder)
	}
	configuration, err := objects.As[admissionv1.ValidatingWebhookConfiguration](holder)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, webhook := range configuration.Webhooks {
		entries = append(entries, Entry{ValidatingWebhook: webhook, Holder: ref})
	}
	return entries, nil
}

func conversionEntry(ref objects.Ref, holder *unstructured.Unstructured) ([]Entry, error) {
	crd, err := objects.As[apiextensionsv1.CustomResourceDefinition](holder)
	if err != nil || crd.Spec.Conversion == nil || crd.Spec.Conversion.Webhook == nil || crd.Spec.Conversion.Webhook.ClientConfig == nil {
		return nil, err
	}
	target := crd.Spec.Conversion.Webhook.ClientConfig
	entry := Entry{Holder: ref, Unused: len(crd.Spec.Versions) < 2}
	entry.Name = crd.Name
	entry.ClientConfig = admissionv1.WebhookClientConfig{
		URL: target.URL, CABundle: target.CABundle, Service: (*admissionv1.ServiceReference)(target.Service),
	}
	return []Entry{entry}, nil
}

type crdEntries struct {
	generation int64
	entries    []Entry
}

// Entries lists the operator's entries.
func (o *Observer) Entries(ctx context.Context) ([]Entry, error) {
	var entries []Entry
	for _, resource := range []schema.GroupVersionResource{objects.Mutating, objects.Validating} {
		list, err := o.Kube.Dynamic.Resource(resource).List(ctx, notOwn)
		if err != nil {
			return nil, err
		}
		for _, holder := range list.Items {
			if o.before[holder.GetUID()] {
				continue
			}
			found, err := EntriesOf(resource, &holder)
			if err != nil {
				return nil, err
			}
			entries = append(entries, found...)
		}
	}
	crds, err := o.added(ctx, objects.CRDs)
	if err != nil {
		return nil, err
	}
	for _, crd := range crds {
		found, err := o.conversionEntries(ctx, crd)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !o.scope.coversEntry(entry) }), nil
}

// conversionEntries fetches a CRD only when its spec has changed, since CRDs run to a megabyte.
func (o *Observer) conversionEntries(ctx context.Context, crd metav1.PartialObjectMetadata) ([]Entry, error) {
	o.mutex.Lock()
	known, cached := o.crds[crd.UID]
	o.mutex.Unlock()
	if cached && known.generation == crd.Generation {
		return known.entries, nil
	}
	holder, err := o.Kube.Dynamic.Resource(objects.CRDs).Get(ctx, crd.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	entries, err := EntriesOf(objects.CRDs, holder)
	if err == nil {
		o.mutex.Lock()
		o.crds[holder.GetUID()] = crdEntries{generation: holder.GetGeneration(), entries: entries}
		o.mutex.Unlock()
	}
	return entries, err
}

// SetBundle overwrites the entry's caBundle.
func SetBundle(ctx context.Context, client *kube.Client, entry Entry, bundle []byte) error {
	if entry.Holder.Resource == objects.CRDs {
		return client.Patch(ctx, entry.Holder, types.MergePatchType, kube.Nested(bundle, "spec", "conversion", "webhook", "clientConfig", "caBundle"))
	}
	return PatchEntry(ctx, client, entry, kube.Nested(bundle, "clientConfig", "caBundle"))
}

// PatchEntry merges fields into a validating or mutating entry.
func PatchEntry(ctx context.Context, client *kube.Client, entry Entry, fields map[string]any) error {
	fields["name"] = entry.Name
	return client.Patch(ctx, entry.Holder, types.StrategicMergePatchType, kube.Nested([]any{fields}, "webhooks"))
}

// Holders lists the objects that hold the entries, each once.
func Holders(entries []Entry) (holders []objects.Ref) {
	seen := map[objects.Ref]bool{}
	for _, entry := range entries {
		if !seen[entry.Holder] {
			seen[entry.Holder] = true
			holders = append(holders, entry.Holder)
		}
	}
	return holders
}
