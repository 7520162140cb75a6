package suite

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/builder"
)

// lackOfGoImage says that a container has ended for want of a file which the real image may well have.
func (r *Run) lackOfGoImage(ctx context.Context) error {
	api := r.target.Cluster().Kube.CoreV1()
	scope := r.scope()
	pods, err := api.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil //nolint:nilerr // the check of the platform comes next
	}
	for _, pod := range slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !scope.Namespace(pod.Namespace) }) {
		// Once the install has worked, its images are known to do. A hook may run for the first time later.
		owner := metav1.GetControllerOf(&pod)
		if isJob := owner != nil && owner.Kind == "Job"; !isJob && r.operator.Facts().First != nil {
			continue
		}
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			isFromGo := func(order builder.Order) bool { return order.Go != "" && r.isDelivered(order.Name, container.Image) }
			ended, isEarlier := objects.LastFailure(&pod, container.Name)
			if ended == nil || !slices.ContainsFunc(r.plan.orders.All(), isFromGo) {
				continue
			}
			options := &corev1.PodLogOptions{Container: container.Name, Previous: isEarlier, TailLines: new(int64(30))}
			log, _ := api.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx) // one that never started has none
			if err := builder.MissingFile(container, ended.Message+"\n"+string(log)); err != nil {
				return err
			}
		}
	}
	return nil
}
