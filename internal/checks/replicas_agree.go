package checks

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
)

var replicasAgree = &Check{
	ID: "replicas-agree", Level: Required, Effect: Disrupts, Needs: working,
	Holds:      "Three replicas that start together all verify, also after the leader is deleted.",
	How:        "Scales from zero to three and handshakes with each. Then it deletes the pod that holds a Lease, or else the oldest, and does so again.",
	Why:        "The Service spreads calls, so one odd replica makes a share of them fail, at random.",
	InTheField: "Each replica makes its own CA, and the last writer wins the bundle. Only the leader starts the webhook server.",
	Remedy:     "Keep one pair in a Secret that all replicas serve, write it with optimistic concurrency, and serve webhooks without waiting for the lease.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := t.Stop(ctx); err != nil {
			return "", err
		}
		three, err := scaleTo(ctx, t, 3)
		if err != nil {
			return "", err
		}
		leader, err := findLeader(ctx, t, three.Pods())
		if err != nil {
			return "", err
		}
		if err := t.Kube.Delete(ctx, probe.Server{Pod: leader}.Ref()); err != nil {
			return "", err
		}
		// Until the old leader has ended, no other has taken over.
		_, err = t.AwaitProven(ctx, "the replicas to agree without their leader", subject.Replaced([]*corev1.Pod{leader}, true))
		return "3 replicas verified, before and after one was deleted", err
	},
}

func findLeader(ctx context.Context, t *Trial, pods []*corev1.Pod) (*corev1.Pod, error) {
	leases, err := t.Kube.CoordinationV1().Leases(pods[0].Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, lease := range leases.Items {
		for _, pod := range pods {
			if holder := lease.Spec.HolderIdentity; holder != nil && strings.HasPrefix(*holder, pod.Name) {
				t.Notef("deleting pod %s, which holds the Lease %s", pod.Name, lease.Name)
				return pod, nil
			}
		}
	}
	t.Notef("no pod holds a Lease; deleting the oldest, %s", pods[0].Name)
	return pods[0], nil
}
