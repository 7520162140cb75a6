package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/await"
	"github.com/hookproof/hookproof/internal/objects"
)

// CannotPull returns an error that names the image, if the node could not get one of the pod's.
func CannotPull(pod *corev1.Pod) error {
	for _, status := range objects.ContainerStatuses(pod) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains([]string{"ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName"}, waiting.Reason) {
			return fmt.Errorf("the node cannot get the image %s of pod %s (%s); say under `images` in the scenario where it comes from", status.Image, pod.Name, waiting.Reason)
		}
	}
	return nil
}

// AwaitFailedPull returns CannotPull's error for the first new pod of a namespace that has one, or
// nil when ctx ends. Helm would wait for such a hook until its timeout.
func (o *Observer) AwaitFailedPull(ctx context.Context, namespace string) (failed error) {
	for failed == nil && await.Pause(ctx, time.Second) == nil {
		pods, err := o.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
		for i := 0; err == nil && i < len(pods.Items); i++ { // the install reports its own trouble with the cluster
			if pod := &pods.Items[i]; !o.before[pod.UID] && pod.DeletionTimestamp == nil {
				failed = cmp.Or(failed, CannotPull(pod))
			}
		}
	}
	return failed
}
