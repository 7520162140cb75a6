package checks

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var sparesControlPlane = &check.Check{
	ID: "spares-control-plane", Level: check.Recommended, Effect: check.Disrupts, Revision: 2, Needs: working, NeedsWebhook: true,
	Holds:      "With zero webhook pods, nothing that keeps a cluster alive is refused or held up.",
	How:        "Makes dry runs as a kubelet and as the control plane: a node's Lease, status, registration and taints; Leases, a pod's binding and status, and an EndpointSlice in kube-system; a TokenReview and a SubjectAccessReview. An entry that fails open holds a heartbeat up if its timeoutSeconds are as long as the sender waits: 10 s for a kubelet, and 5 s for a leader. New pods in kube-system are judged by cold-start-recovers.",
	Why:        "When heartbeats fail, every node turns NotReady and no controller leads, so nothing can start the webhook again.",
	InTheField: "A rule on all resources leaves out kube-system, and forgets kube-node-lease and the kinds that have no namespace.",
	Remedy:     "Name your resources in place of `*`, or leave out kube-system and kube-node-lease with a namespaceSelector, and nodes and reviews with matchConditions.",
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if _, err := t.Act(ctx, check.Stop{}); err != nil {
			return "", err
		}
		return sparesVitalWrites(ctx, t)
	},
}

func sparesVitalWrites(ctx context.Context, t *check.T) (string, error) {
	writes, err := t.Extras().TryVitalWrites(ctx)
	if err != nil {
		return "", err
	}
	spared, first := judgeVitals(t, writes)
	if first == nil && spared == 0 {
		return "", check.NotRun("the cluster let hookproof make no write under the names of its own parts")
	}
	return fmt.Sprintf("%d of %d writes of the kubelet and the control plane were tried with no pod running, and went through", spared, len(writes)), first
}

// judgeVitals counts the writes that went through, and returns the first fault.
func judgeVitals(t *check.T, writes []check.VitalWrite) (spared int, first error) {
	for _, write := range writes {
		fault := judgeVital(write, t.Start.Entries)
		first = cmp.Or(first, fault)
		switch {
		case fault != nil:
			t.Notef("%v", fault)
		case write.Verdict != cases.Accepted:
			t.Notef("%s could not be tried: %s", write.What, write.Outcome)
		default:
			spared++
			for _, entry := range write.FailedOpen {
				t.Notef("%s went through, but %s is called for it", write.What, entry)
			}
		}
	}
	return spared, first
}

func judgeVital(write check.VitalWrite, entries webhooks.Entries) error {
	if write.Verdict != cases.Accepted && entries.HasName(write.Webhook) {
		return assert.Wanted(write.What+" to go through while the operator is down", "%s", write.Outcome)
	}
	for _, entry := range write.FailedOpen {
		if err := webhooks.FailsOpenInTime(entry, write.What, write.Timeout); err != nil {
			return err
		}
	}
	return nil
}
