package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/races"
)

// Reviews makes one for each entry whose rules name a valid canary. Its object is the API server's answer, and so has all defaults.
func (k *Canaries) Reviews(ctx context.Context, entries webhooks.Entries) (reviews []races.Review, err error) {
	left := entries.OfType(webhooks.Validating, webhooks.Mutating)
	for _, canary := range k.expecting(cases.Accepted) {
		request, err := k.requestFor(ctx, canary)
		if err != nil {
			return nil, err
		}
		if request == nil {
			continue
		}
		creation := webhooks.Request{Operation: registrationv1.Create, Resource: schema.GroupVersionResource(request.Resource), Namespace: request.Namespace}
		left = left.Where(func(entry webhooks.Entry) bool {
			byRules := entry
			byRules.MatchPolicy, byRules.NamespaceSelector, byRules.ObjectSelector = new(registrationv1.Exact), nil, nil
			if byRules.Match(creation) != webhooks.Selected {
				return true
			}
			reviews = append(reviews, races.Review{Entry: entry, Request: request})
			return false
		})
	}
	return reviews, nil
}

// requestFor returns nil if the API server gives no object back.
func (k *Canaries) requestFor(ctx context.Context, canary *cases.Case) (*admissionv1.AdmissionRequest, error) {
	admitter := k.Namespaces.admitter()
	outcome, err := admitter.Try(ctx, canary)
	if err != nil || outcome.Object == nil {
		return nil, err
	}
	ref, err := admitter.Locate(ctx, canary)
	if err != nil {
		return nil, err
	}
	kind, resource := metav1.GroupVersionKind(canary.Object.GroupVersionKind()), metav1.GroupVersionResource(ref.Resource)
	request := &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: ref.Namespace, Name: ref.Name,
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
	}
	request.UserInfo.Username = "hookproof"
	request.Object.Raw, err = json.Marshal(outcome.Object)
	return request, err
}
