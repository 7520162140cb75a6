package checks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var replicasAgree = &check.Check{
	ID: "replicas-agree", Level: check.Required, Effect: check.Disrupts, Needs: working, NeedsWebhook: true,
	Holds:      "Three replicas that start together all verify, also after the leader is deleted.",
	How:        "Scales from zero to three and handshakes with each. Then it deletes the pod that holds a Lease, or else the oldest, and does so again.",
	Why:        "The Service spreads calls, so one odd replica makes a share of them fail, at random.",
	InTheField: "Each replica makes its own CA, and the last writer wins the bundle. Only the leader starts the webhook server.",
	Remedy:     "Keep one pair in a Secret that all replicas serve, write it with optimistic concurrency, and serve webhooks without waiting for the lease.",
	Skip:       unlessScalable,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Stop{}); err != nil {
			return "", err
		}
		three, err := t.Act(ctx, check.Scale{Replicas: 3})
		if err != nil {
			return "", err
		}
		for _, pod := range three.End.Pods() {
			if t.Facts().Nodes > 1 {
				t.Notef("pod %s runs on %s", pod.Name, pod.Spec.NodeName)
			}
		}
		leader := awaitLeader(ctx, t, nil)
		victim := []*corev1.Pod{cmp.Or(leader, three.End.Pods()[0])}
		if _, err := t.Act(ctx, check.DeletePods{Pods: victim}); err != nil {
			return "", err
		}
		message := "3 replicas verified, before and after one was deleted; none held a Lease"
		if leader != nil {
			if awaitLeader(ctx, t, leader) == nil {
				t.Notef("no other replica took the Lease over")
			}
			message = "3 replicas verified, before and after the leader was deleted"
		}
		_, err = t.Await(ctx, check.Wait{For: "the replicas to agree again", Until: []webhooks.Rule{webhooks.Ended(victim)}, State: check.Proven})
		return message, err
	},
}

// awaitLeader returns the webhook pod, other than former, that holds a Lease; or nil if there is none.
// It waits, since a Lease that is not released names a dead pod until it runs out.
func awaitLeader(ctx context.Context, t *check.T, former *corev1.Pod) *corev1.Pod {
	watch := &election{former: former, firstSeen: map[string]coordinationv1.LeaseSpec{}}
	_, _ = t.Await(ctx, check.Wait{For: "a leader", Until: []webhooks.Rule{watch.isOver}}) // a nil leader says it all
	if watch.leader != nil {
		t.Notef("pod %s holds the Lease %s", watch.leader.Name, watch.leaseName)
	}
	return watch.leader
}

// election follows the Leases of the operator's namespace.
type election struct {
	former    *corev1.Pod
	firstSeen map[string]coordinationv1.LeaseSpec

	leader    *corev1.Pod
	leaseName string
}

// isOver holds once a webhook pod has a Lease, or no Lease is left for one to take.
func (e *election) isOver(snapshot *webhooks.Snapshot) (vacant error) {
	without := func(pods []*corev1.Pod) []*corev1.Pod {
		return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return e.former != nil && pod.UID == e.former.UID })
	}
	for _, lease := range snapshot.Leases {
		e.leader, e.leaseName = objects.HolderOf(lease, without(snapshot.Pods())), lease.Name
		if e.leader != nil {
			return nil
		}
		// A Lease may be with a pod that serves no webhook.
		if objects.HolderOf(lease, without(snapshot.AllPods())) == nil && !e.isAStrangers(lease) {
			vacant = errors.New("no pod holds the Lease " + lease.Name)
		}
	}
	return vacant
}

// isAStrangers holds for a Lease that somebody else keeps renewing, as the scheduler does in kube-system.
func (e *election) isAStrangers(lease coordinationv1.Lease) bool {
	first, wasSeen := e.firstSeen[lease.Name]
	if !wasSeen {
		e.firstSeen[lease.Name] = lease.Spec
		return false
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	isRenewed := holder != "" && holder == ptr.Deref(first.HolderIdentity, "") && !lease.Spec.RenewTime.Equal(first.RenewTime)
	isFormers := e.former != nil && objects.HolderOf(lease, []*corev1.Pod{e.former}) != nil
	return isRenewed && !isFormers
}
