package checks

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var drainCompletes = &check.Check{
	ID: "drain-completes", Level: check.Recommended, Effect: check.Disrupts, Revision: 2, Needs: working, NeedsWebhook: true,
	Holds:      "At the shipped number of replicas a webhook pod can be evicted. On several nodes its node drains, and admission works afterwards.",
	How:        "Asks for the eviction of a pod of each workload, as a dry run. With `nodes` above 1 it then cordons that pod's node and evicts the operator's pods from it, under traffic. Requests that fail meanwhile are in the timeline, and are no failure.",
	Why:        "Every upgrade of a cluster drains each node in turn, and stops at a pod that cannot be evicted.",
	InTheField: "A PodDisruptionBudget with minAvailable 1 ships beside one replica. Two budgets select the same pod.",
	Remedy:     "Give the budget maxUnavailable 1, or ship more replicas than its minAvailable.",
	RemedyIf:   regexp.MustCompile(`disruption budget`),
	Run: func(ctx context.Context, t *check.T) (string, error) {
		// A budget counts the pods that an earlier check added until they have gone.
		calm, err := t.Await(ctx, check.Wait{For: "the shipped replicas alone", Until: []webhooks.Rule{webhooks.Calm}, State: check.RolledOut})
		if err != nil {
			return "", err
		}
		evictable := lists.Where(calm.Serving(), func(workload webhooks.Workload) bool { return workload.Scalable() && len(workload.Pods) > 0 })
		pods := lists.Map(evictable, func(workload webhooks.Workload) *corev1.Pod { return workload.Pods[0] })
		if len(pods) == 0 {
			return "", check.Skipped("no Deployment or StatefulSet serves the webhooks, and a drain leaves a DaemonSet's pods alone")
		}
		for _, pod := range pods {
			refusal, err := t.Extras().TryEviction(ctx, pod)
			if err != nil {
				return "", err
			}
			if refusal != "" {
				return "", assert.Wanted("a webhook pod to be evictable", "a refusal for %s", refusal)
			}
		}
		if t.Facts().Nodes < 2 {
			return "a webhook pod can be evicted; no node was drained, which takes `nodes: 3` and a cluster of hookproof's own", nil
		}
		return drain(ctx, t, pods[0].Spec.NodeName)
	},
}

func drain(ctx context.Context, t *check.T, node string) (string, error) {
	// With nothing to send, the node can still be drained.
	noTraffic := prepareTraffic(ctx, t)
	if noTraffic != nil && !errors.As(noTraffic, new(check.Skipped)) && !errors.As(noTraffic, new(check.NotRun)) {
		return "", noTraffic
	}
	record, err := t.Extras().Drain(ctx, node, noTraffic == nil)
	t.ShowTimeline(&record.Record)
	if record.Refusal != "" {
		return "", assert.Wanted("the node to drain", "a refusal for %s", record.Refusal)
	}
	if err != nil {
		return "", err
	}
	message := fmt.Sprintf("the node was drained of %s, and %s", check.Count(len(record.Evicted), "pod", "pods"), works(t))
	if timeline := record.Timeline(); timeline != nil {
		message += fmt.Sprintf("; meanwhile %d of %d requests failed or slipped through", timeline.Failed+timeline.SlippedThrough, timeline.Requests)
	}
	return message, nil
}
