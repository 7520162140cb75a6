// Package webhooks holds what is known of an operator's webhooks, and the rules that judge it. It
// has no client: every rule is a pure function of a snapshot.
package webhooks

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
)

// The types of entry.
const (
	Validating = "validating"
	Mutating   = "mutating"
	Conversion = "conversion"
	// APIService is no webhook, but is reached and trusted as one is. Only `inspect` makes such entries.
	APIService = "apiservice"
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
	// Reinvoked is set for a mutating entry whose reinvocationPolicy is IfNeeded.
	Reinvoked bool
	// Policy is set for an admission policy, which is then the Holder.
	Policy *Policy
	// Unused is set for the conversion entry of a CRD with one version, which is never called, and for a policy that does not act.
	Unused bool
	// Ending is set for the conversion entry of a CRD that is being deleted.
	Ending bool
	// Kind, StorageVersion and ConversionReviewVersions are those of a conversion entry's CRD.
	Kind                     schema.GroupKind
	StorageVersion           string
	ConversionReviewVersions []string
}

// Type is one of the types of entry.
func (e Entry) Type() string {
	if e.IsPolicy() && e.Policy.Kind == MutatingPolicyKind {
		return Mutating
	}
	if e.IsPolicy() {
		return Validating
	}
	switch e.Holder.Resource {
	case objects.Validating:
		return Validating
	case objects.Mutating:
		return Mutating
	case objects.APIServices:
		return APIService
	}
	return Conversion
}

// String leaves out the holder's name, which OLM makes anew at each repair.
func (e Entry) String() string {
	if e.IsPolicy() {
		return e.Type() + " policy " + e.Name
	}
	return e.Type() + " entry " + e.Name
}

// Bundle is the entry's caBundle.
func (e Entry) Bundle() []byte { return e.ClientConfig.CABundle }

// CallsAPIServer reports whether it leads to the Service default/kubernetes. The API server then calls
// itself, with its own CA, and passes the call on to the APIService that the path names.
func (e Entry) CallsAPIServer() bool {
	service := e.ClientConfig.Service
	return service != nil && service.Namespace == "default" && service.Name == "kubernetes" && ptr.Deref(service.Port, 443) == 443
}

// Endpoint is where the entry leads, unless it has a URL instead or calls the API server.
func (e Entry) Endpoint() (Endpoint, bool) {
	service := e.ClientConfig.Service
	if service == nil || e.CallsAPIServer() {
		return Endpoint{}, false
	}
	return Endpoint{Namespace: service.Namespace, Name: service.Name, Port: ptr.Deref(service.Port, 443)}, true
}

// URL is empty for an entry that leads to a Service.
func (e Entry) URL() *url.URL {
	if e.ClientConfig.URL != nil {
		if address, err := url.Parse(*e.ClientConfig.URL); err == nil {
			return address
		}
	}
	return &url.URL{}
}

// Path is the one that the API server calls.
func (e Entry) Path() string {
	path := e.URL().Path
	if service := e.ClientConfig.Service; service != nil && service.Path != nil {
		path = *service.Path
	}
	return cmp.Or(path, "/")
}

// FailsOpen reports whether a request goes on when the call fails.
func (e Entry) FailsOpen() bool { return ptr.Deref(e.FailurePolicy, "") == admissionv1.Ignore }

// Entries is a list of them.
type Entries []Entry

// Where returns the entries that match.
func (list Entries) Where(matches func(Entry) bool) Entries { return lists.Where(list, matches) }

// OfType returns the entries of some types.
func (list Entries) OfType(types ...string) Entries {
	return list.Where(func(entry Entry) bool { return slices.Contains(types, entry.Type()) })
}

// InUse leaves out the entries that the API server never calls.
func (list Entries) InUse() Entries {
	return list.Where(func(entry Entry) bool { return !entry.Unused })
}

// Find returns the entry of the same type and name. One in the same holder comes first.
func (list Entries) Find(wanted Entry) (Entry, bool) {
	named := list.Where(func(entry Entry) bool { return entry.String() == wanted.String() })
	if len(named) == 0 {
		return Entry{}, false
	}
	index := slices.IndexFunc(named, func(entry Entry) bool { return entry.Holder == wanted.Holder })
	return named[max(index, 0)], true
}

// Has reports whether Find would find an entry.
func (list Entries) Has(wanted Entry) bool {
	return slices.ContainsFunc(list, func(entry Entry) bool { return entry.String() == wanted.String() })
}

// Lacks is the opposite of Has.
func (list Entries) Lacks(wanted Entry) bool { return !list.Has(wanted) }

// HasName reports whether one of them has the name by which the API server speaks of an entry.
func (list Entries) HasName(name string) bool {
	return slices.ContainsFunc(list, func(entry Entry) bool { return entry.Name == name })
}

// Holders lists the objects that hold the entries, each once.
func (list Entries) Holders() (holders []objects.Ref) {
	return lists.With(holders, lists.Map(list, func(entry Entry) objects.Ref { return entry.Holder })...)
}

var holderKinds = map[string]schema.GroupVersionResource{
	"ValidatingWebhookConfiguration": objects.Validating,
	"MutatingWebhookConfiguration":   objects.Mutating,
	"CustomResourceDefinition":       objects.CRDs,
}

// HolderKind is the kind of the configuration, the CRD or the policy.
func (e Entry) HolderKind() string {
	if e.IsPolicy() {
		return e.Policy.Kind
	}
	for kind, resource := range holderKinds {
		if resource == e.Holder.Resource {
			return kind
		}
	}
	return ""
}

// IsHolder reports whether objects of a kind can hold entries.
func IsHolder(kind string) bool {
	_, isHolder := holderKinds[kind]
	return isHolder
}

// EntriesOf reads the entries of the webhook configurations and CRDs among some objects.
func EntriesOf(holders ...*unstructured.Unstructured) (all Entries, err error) {
	for _, holder := range holders {
		resource, isHolder := holderKinds[holder.GetKind()]
		if !isHolder {
			continue
		}
		read := admissionEntries
		if resource == objects.CRDs {
			read = conversionEntry
		}
		entries, err := read(objects.Ref{Resource: resource, Name: holder.GetName()}, holder)
		if err != nil {
			return nil, fmt.Errorf("read %s %s: %w", holder.GetKind(), holder.GetName(), err)
		}
		all = append(all, entries...)
	}
	return all, nil
}

func admissionEntries(ref objects.Ref, holder *unstructured.Unstructured) (entries Entries, err error) {
	configuration, err := objects.As[admissionv1.ValidatingWebhookConfiguration](holder)
	if err != nil {
		return nil, err
	}
	mutating, err := objects.As[admissionv1.MutatingWebhookConfiguration](holder)
	if err != nil {
		return nil, err
	}
	for i, webhook := range configuration.Webhooks {
		policy := mutating.Webhooks[i].ReinvocationPolicy
		entries = append(entries, Entry{ValidatingWebhook: webhook, Holder: ref, Reinvoked: policy != nil && *policy == admissionv1.IfNeededReinvocationPolicy})
	}
	return entries, nil
}

func conversionEntry(ref objects.Ref, holder *unstructured.Unstructured) (Entries, error) {
	// Before the conversion to a Go type, since a CRD's schema can run to a megabyte.
	if target, _, _ := unstructured.NestedFieldNoCopy(holder.Object, "spec", "conversion", "webhook", "clientConfig"); target == nil {
		return nil, nil
	}
	crd, err := objects.As[apiextensionsv1.CustomResourceDefinition](holder)
	if err != nil {
		return nil, err
	}
	target := crd.Spec.Conversion.Webhook.ClientConfig
	entry := Entry{Holder: ref, Unused: len(crd.Spec.Versions) < 2}
	entry.Name, entry.Kind = crd.Name, schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	entry.ClientConfig = admissionv1.WebhookClientConfig{
		URL: target.URL, CABundle: target.CABundle, Service: (*admissionv1.ServiceReference)(target.Service),
	}
	entry.ConversionReviewVersions = crd.Spec.Conversion.Webhook.ConversionReviewVersions
	entry.StorageVersion, _ = apihelpers.GetCRDStorageVersion(crd) // one with none is for the install to find
	return Entries{entry}, nil
}
