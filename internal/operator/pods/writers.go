package pods

import (
	"context"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func (p *Pods) keepsCertificates(ctx context.Context, workload webhooks.Workload, snapshot *webhooks.Snapshot) (bool, error) {
	// Beside an existing operator, a workload with wide rights may be anybody's.
	if workload.Managed || p.IsExisting {
		return false, nil
	}
	for _, backend := range snapshot.BySecret() {
		if backend.WithStoredPair().Secret == nil || backend.Owner.Name != webhooks.OwnerOperator {
			continue
		}
		if may, err := p.mayWrite(ctx, workload, backend.SecretRef()); may || err != nil {
			return may, err
		}
	}
	return false, nil
}

// OwnBundles finds the backends whose caBundles only their own pods can write: no other workload has the right, and the package has no Job for it.
func (p *Pods) OwnBundles(ctx context.Context, snapshot *webhooks.Snapshot) (map[webhooks.Endpoint]bool, error) {
	own := map[webhooks.Endpoint]bool{}
	for _, backend := range snapshot.Backends {
		holders := backend.Entries.OfType(webhooks.Validating, webhooks.Mutating).Holders()
		if backend.Owner.Name != webhooks.OwnerOperator || slices.Contains(backend.Sign.Owners, webhooks.OwnerInstaller) || len(holders) == 0 {
			continue
		}
		writers := map[bool]int{}
		for _, workload := range snapshot.Workloads {
			may, err := p.mayWrite(ctx, workload, holders[0])
			if err != nil {
				return nil, err
			}
			if may {
				writers[webhooks.Serves([]*webhooks.Backend{backend}, workload)]++
			}
		}
		own[backend.Endpoint] = writers[true] > 0 && writers[false] == 0
	}
	return own, nil
}

func (p *Pods) mayWrite(ctx context.Context, workload webhooks.Workload, ref objects.Ref) (bool, error) {
	for _, verb := range []string{"update", "patch"} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + workload.Namespace + ":" + workload.ServiceAccount,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: ref.Resource.Group, Resource: ref.Resource.Resource, Namespace: ref.Namespace, Name: ref.Name,
			},
		}}
		review, err := p.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil || review.Status.Allowed {
			return err == nil, err
		}
	}
	return false, nil
}
