package checks

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func TestNobodyWaitsForAStrangersLease(t *testing.T) {
	heldBy := func(holder string, renewed int64) *webhooks.Snapshot {
		spec := coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: &metav1.MicroTime{Time: time.Unix(renewed, 0)}}
		return &webhooks.Snapshot{Leases: []coordinationv1.Lease{{Spec: spec}}}
	}
	for _, example := range []struct {
		name          string
		before, after *webhooks.Snapshot
		isOver        bool
	}{
		{"a stranger renews it", heldBy("scheduler_1", 1), heldBy("scheduler_1", 3), true},
		{"it names a dead pod", heldBy("dead_1", 1), heldBy("dead_1", 1), false},
		{"the former leader renews it while it stops", heldBy("former_1", 1), heldBy("former_1", 3), false},
		{"it has been released", heldBy("former_1", 1), heldBy("", 3), false},
	} {
		watch := &election{former: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "former"}}, firstSeen: map[string]coordinationv1.LeaseSpec{}}
		if watch.isOver(example.before) == nil {
			t.Errorf("%s: the wait ended at the first look", example.name)
		}
		if err := watch.isOver(example.after); (err == nil) != example.isOver {
			t.Errorf("%s: got %v", example.name, err)
		}
	}
}
