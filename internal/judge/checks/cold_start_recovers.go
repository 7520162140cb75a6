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
	ID: "cold-start-recovers", Level: check.Required, Effect: check.Disrupts, Needs: working,
	Holds:      "From zero pods the operator returns unaided, and kube-system takes pods meanwhile.",
	How:        "Scales to zero, creates a pod in kube-system as a dry run, and scales back.",
	Why:        "A webhook that fails closed and matches what it needs to start locks the whole cluster after one node reboot.",
	InTheField: "A webhook on pods, or on their bindings, has no selector for its own namespace or the system's.",
	Remedy:     "Give webhooks on built-in kinds a namespaceSelector that leaves out kube-system and the operator's own namespace.",
	RemedyIf:   regexp.MustCompile(`failed calling webhook|failed webhook call`),
	Run: func(ctx context.Context, t *check.T) (string, error) {
		var invalid []*cases.Case
		if t.Wanted("outage-fails-closed") {
			invalid, _ = deniedCanaries(ctx, t) // with none, that check says why
		}
		if _, err := t.Act(ctx, check.Stop{}); err != nil {
			return "", err
		}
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
	},
}

func plainPod() *cases.Case {
	return &cases.Case{Expect: cases.Accepted, Object: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Pod",
		"metadata":   map[string]any{"name": "hookproof-cold-start"},
		"spec":       map[string]any{"containers": []any{map[string]any{"name": "never-run", "image": "hookproof.test/never-run:v1"}}},
	}}}
}
