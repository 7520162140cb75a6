package helm

import (
	"context"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// releaseAnnotation is on each object of a release, and on none from a crds folder.
const releaseAnnotation = "meta.helm.sh/release-name"

// crdAwaiter has Helm 4 wait for the CRDs of the crds folders. Without --wait it would not, and an object
// of such a kind would fail the install now and then, through no fault of the chart.
type crdAwaiter struct {
	*helmkube.Client
	cluster *kube.Client
}

func (a crdAwaiter) GetWaiterWithOptions(strategy helmkube.WaitStrategy, options ...helmkube.WaitOption) (helmkube.Waiter, error) {
	own, err := a.Client.GetWaiterWithOptions(strategy, options...)
	return crdWaiter{own, a.cluster}, err
}

type crdWaiter struct {
	helmkube.Waiter
	cluster *kube.Client
}

func (w crdWaiter) Wait(resources helmkube.ResourceList, timeout time.Duration) error {
	if err := w.Waiter.Wait(resources, timeout); err != nil {
		return err
	}
	var names []string
	for _, resource := range resources {
		if object, is := resource.Object.(*unstructured.Unstructured); is && isAwaited(object) {
			names = append(names, resource.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return w.cluster.AwaitCRDs(context.Background(), timeout, names...) // Helm passes no context
}

// isAwaited leaves out a CRD whose caBundle is no certificate: it is served only once the release has filled that.
func isAwaited(object *unstructured.Unstructured) bool {
	if object.GetKind() != "CustomResourceDefinition" || object.GetAnnotations()[releaseAnnotation] != "" {
		return false
	}
	entries, _ := webhooks.EntriesOf(object) // the API server has accepted it
	return len(entries) == 0 || len(entries[0].Bundle()) == 0 || len(pki.Parse(entries[0].Bundle())) > 0
}
