package install

import (
	"cmp"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
)

// Shares say, for each resource that is short, what part of its requests a container keeps.
type Shares map[corev1.ResourceName]float64

var fitted = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

// mostReplicas is what checks scale a workload to.
const mostReplicas = 3

// SharesToFit leaves room for every pod twice over, as in a rollout whose old pods are slow to end.
func SharesToFit(manifests []*unstructured.Unstructured, room corev1.ResourceList) Shares {
	shares := Shares{}
	for _, name := range fitted {
		wanted := 0.0
		for _, object := range manifests {
			replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
			for _, container := range objects.Containers(object) {
				request := requestOf(container, name)
				wanted += float64(request.MilliValue()) * 2 * float64(max(replicas, mostReplicas))
			}
		}
		quantity, isKnown := room[name]
		if free := float64(max(quantity.MilliValue(), 0)); isKnown && wanted > free {
			shares[name] = free / wanted
		}
	}
	return shares
}

// requestOf goes by the limit where there is no request, as the API server does.
func requestOf(container objects.Container, name corev1.ResourceName) resource.Quantity {
	written := cmp.Or(objects.At(container, "resources", "requests", string(name)), objects.At(container, "resources", "limits", string(name)))
	quantity, _ := resource.ParseQuantity(fmt.Sprint(written)) // none is 0, and a bad one is for the install to find
	return quantity
}

// lower leaves the limits alone, so that the container can use as much as before.
func (s Shares) lower(container objects.Container) (changes []string) {
	for _, name := range fitted {
		request := requestOf(container, name)
		share, isShort := s[name]
		if !isShort || request.IsZero() {
			continue
		}
		thousandths := int64(math.Round(float64(request.MilliValue()) * share))
		lowered := fmt.Sprintf("%dMi", thousandths/1000>>20)
		if name == corev1.ResourceCPU {
			lowered = fmt.Sprintf("%dm", thousandths)
		}
		resources := container["resources"].(map[string]any) // which has the request
		requests, _ := resources["requests"].(map[string]any)
		if requests == nil {
			requests = map[string]any{}
		}
		requests[string(name)] = lowered
		resources["requests"] = requests
		changes = append(changes, fmt.Sprintf("a %s request of %s in place of %s, to fit the node", name, lowered, &request))
	}
	return changes
}
