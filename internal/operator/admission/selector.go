package admission

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/admit"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// selector says which entries and admission policies a case reaches.
type selector struct {
	admitter admit.Admitter
	entries  webhooks.Entries
	// namespaces has the labels of each.
	namespaces map[string]map[string]string
}

func (n *Namespaces) newSelector(ctx context.Context) (*selector, error) {
	entries, err := n.Observer.Entries(ctx)
	if err != nil {
		return nil, err
	}
	policies, err := n.Observer.Policies(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := namespaceLabels(ctx, n.Client)
	return &selector{n.admitter(), slices.Concat(entries, policies.InUse()), namespaces}, err
}

func namespaceLabels(ctx context.Context, client *kube.Client) (map[string]map[string]string, error) {
	list, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := map[string]map[string]string{}
	for _, namespace := range list.Items {
		all[namespace.Name] = labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
	}
	return all, nil
}

// selectionOf is empty for a kind that is not served.
func (s *selector) selectionOf(ctx context.Context, c *cases.Case) (webhooks.Selection, error) {
	request, err := s.requestOf(ctx, c)
	if meta.IsNoMatchError(err) {
		return webhooks.Selection{}, nil
	}
	return s.entries.Select(request), err
}

func (s *selector) requestOf(ctx context.Context, c *cases.Case) (webhooks.Request, error) {
	ref, err := s.admitter.Locate(ctx, c)
	request := webhooks.Request{
		Operation: c.Operation(), Resource: ref.Resource, Labels: c.Object.GetLabels(),
		Namespace: ref.Namespace, NamespaceLabels: s.namespaces[ref.Namespace],
	}
	if c.Subresource != "" {
		request.Resource.Resource += "/" + c.Subresource
	}
	if c.Base != nil && c.Base.Object.GetKind() == c.Object.GetKind() {
		request.OldLabels = c.Base.Object.GetLabels()
	}
	return request, err
}
