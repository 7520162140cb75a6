package checks

import (
	"cmp"
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
)

var replicasAgree = &Check{
	ID: "replicas-agree", Level: Required, Effect: Disrupts, Scales: true, Needs: working,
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
		leader := awaitLeader(ctx, t, nil)
		victim := cmp.Or(leader, three.Pods()[0])
		if err := t.Kube.Delete(ctx, objects.PodRef(victim)); err != nil {
			return "", err
		}
		message := "3 replicas verified, before and after one was deleted; none held a Lease"
		if leader != nil {
			if awaitLeader(ctx, t, leader) == nil {
				// The Lease may have gone to a pod that serves no webhook.
				t.Notef("no other replica took the Lease over")
			}
			message = "3 replicas verified, before and after the leader was deleted"
		}
		_, err = t.AwaitProven(ctx, "the replicas to agree again", subject.Replaced([]*corev1.Pod{victim}, true))
		return message, err
	},
}

// awaitLeader returns the pod, other than former, that holds a Lease; or nil if there is no election.
// It waits, since a Lease that is not released names a dead pod until it runs out.
func awaitLeader(ctx context.Context, t *Trial, former *corev1.Pod) (leader *corev1.Pod) {
	_, _ = t.Await(ctx, "a leader", t.Timeouts().Converge, func(ctx context.Context, snapshot *probe.Snapshot) error { // nil says it all
		leases, err := t.Kube.CoordinationV1().Leases(t.Start.Backends[0].Namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(leases.Items) == 0 {
			return err
		}
		for _, lease := range leases.Items {
			for _, pod := range snapshot.Pods() {
				if holder := lease.Spec.HolderIdentity; holder != nil && strings.HasPrefix(*holder, pod.Name) && (former == nil || pod.UID != former.UID) {
					t.Notef("pod %s holds the Lease %s", pod.Name, lease.Name)
					leader = pod
					return nil
				}
			}
		}
		return errors.New("no pod holds a Lease")
	})
	return leader
}
