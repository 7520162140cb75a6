package checks

import (
	"context"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var coldStartRecovers = &check.Check{
	ID: "cold-start-recovers", Level: check.Required, Effect: check.Disrupts, StepsSince: 3, Needs: working, NeedsWebhook: true,
	Holds:      "From zero pods the operator returns unaided, and kube-system takes pods meanwhile. It is recommended that the installer can still write its own records and the operator's workloads.",
	How:        "Scales to zero, creates a pod in kube-system as a dry run, and scales back. Meanwhile it makes dry runs of an update of each workload, and of Helm's release Secret or the ClusterServiceVersion. Shipped objects of the operator's own kinds are not tried.",
	Why:        "A webhook that fails closed and matches what it needs to start locks the whole cluster after one node reboot. One that matches what its installer writes cannot be mended by an upgrade or a rollback.",
	InTheField: "A webhook on pods, on their bindings or on Secrets has no selector for its own namespace or the system's.",
	Remedy:     "Give webhooks on built-in kinds a namespaceSelector that leaves out kube-system and the operator's own namespace.",
	RemedyIf:   regexp.MustCompile(`failed calling webhook|failed webhook call`),
	Steps: []check.Step{
		{Name: "returns", Run: returnsUnaided},
		{Name: "installer", Revision: 3, Recommended: true, Run: func(ctx context.Context, t *check.T) (string, error) {
			if _, err := t.Act(ctx, check.Stop{}); err != nil {
				return "", err
			}
			return letsInstallerWrite(ctx, t)
		}},
	},
}

func returnsUnaided(ctx context.Context, t *check.T) (string, error) {
	var invalid []*cases.Case
	if t.Wanted("outage-fails-closed") {
		invalid, _ = deniedCanaries(ctx, t) // with none, that check says why
	}
	if _, err := t.Act(ctx, check.Stop{}); err != nil {
		return "", err
	}
	t.FeedAnyway(ctx, "cold-start-recovers/installer", letsInstallerWrite)
	answer, err := admitOne(ctx, t, cases.Request{Case: plainPod(), Namespace: "kube-system"})
	switch {
	case err != nil:
		return "", err
	case answer.Verdict == cases.CallFailed:
		return "", assert.Wanted("kube-system to take pods while the operator is down", "%s", answer.Outcome)
	case answer.Verdict != cases.Accepted:
		return "", fmt.Errorf("kube-system takes no plain pod: %s", answer.Outcome)
	}
	if len(invalid) > 0 {
		t.Feed(ctx, "outage-fails-closed", keepsOut(invalid))
	}
	t.Feed(ctx, "spares-control-plane", sparesVitalWrites)
	_, err = t.Act(ctx, check.Start{For: "the operator to return unaided", Until: []webhooks.Rule{webhooks.RolledOut}})
	return "the operator returned from zero pods, and kube-system took pods meanwhile", err
}

func letsInstallerWrite(ctx context.Context, t *check.T) (string, error) {
	writes, err := t.Extras().TryInstallerWrites(ctx, t.Start.Workloads)
	if err != nil {
		return "", err
	}
	if len(writes) == 0 {
		return "", check.Skipped("another controller makes every workload, so no installer writes one")
	}
	accepted, err := judgeVitals(t, writes)
	if err == nil && accepted == 0 {
		return "", check.NotRun("the cluster refused each of the installer's writes for a reason of its own")
	}
	return fmt.Sprintf("%d of %d writes of the installer went through with no pod running", accepted, len(writes)), err
}

func plainPod() *cases.Case {
	return &cases.Case{Expect: cases.Accepted, Object: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Pod",
		"metadata":   map[string]any{"name": "hookproof-cold-start"},
		"spec":       map[string]any{"containers": []any{map[string]any{"name": "never-run", "image": "hookproof.test/never-run:v1"}}},
	}}}
}
