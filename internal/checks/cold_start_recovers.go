package checks

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/pkg/assert"
)

var coldStartRecovers = &Check{
	ID: "cold-start-recovers", Level: Required, Effect: Disrupts, Scales: true, Needs: working,
	Holds:      "From zero pods the operator returns unaided, and kube-system takes pods meanwhile.",
	How:        "Scales to zero, creates a pod in kube-system as a dry run, and scales back.",
	Why:        "A webhook that fails closed and matches what it needs to start locks the whole cluster after one node reboot.",
	InTheField: "A webhook on pods, or on their bindings, has no selector for its own namespace or the system's.",
	Remedy:     "Give webhooks on built-in kinds a namespaceSelector that leaves out kube-system and the operator's own namespace.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		if err := t.Stop(ctx); err != nil {
			return "", err
		}
		_, err := t.Kube.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "hookproof-cold-start"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "never-run", Image: "hookproof.test/never-run:v1"}}},
		}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && cases.Classify(err.Error()).Verdict == cases.CallFailed {
			return "", assert.Wanted("kube-system to take pods while the operator is down", "%v", err)
		} else if err != nil {
			return "", err
		}
		if err := t.ScaleBack(ctx); err != nil {
			return "", err
		}
		_, err = t.Await(ctx, "the operator to return unaided", t.Timeouts().Converge, t.RolledOut, t.Healthy)
		return "the operator returned from zero pods, and kube-system took pods meanwhile", err
	},
}
