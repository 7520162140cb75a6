package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/cases"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

var disabledCleanly = &Check{
	ID: "disabled-cleanly", Level: Required, Effect: Installs, Upgrades: true,
	Holds:      "With webhooks off, the pod is Ready, needs no certificate Secret and registers nothing. An upgrade from webhooks on leaves no entry behind.",
	How:        "Installs, or upgrades from `upgradeFrom`. Every case must then get the schema's verdict alone. It stores those that the webhook would have denied, and the pods must not crash.",
	Why:        "Turning webhooks off is the way out of an outage, and is seldom tested.",
	InTheField: "The pod still mounts the Secret, or still looks for the pair and crashes. The configuration stays. The controller trusts what the webhook used to guarantee.",
	Remedy:     "Put the volume, the server and the registration behind the same switch, and validate again in the controller.",
	Run: func(ctx context.Context, t *Trial) (string, error) {
		how := "installed"
		reach := t.Install
		webhookSecrets := []string{t.Certificates.Secret}
		if t.Scenario.UpgradeFrom != nil {
			earlier, err := installEarlier(ctx, t)
			if err != nil {
				return "", err
			}
			for _, backend := range earlier.Backends {
				webhookSecrets = append(webhookSecrets, backend.SecretName)
			}
			how, reach = "upgraded from webhooks on", t.Upgrade
		}
		if err := reach(ctx); err != nil {
			return "", err
		}
		if err := awaitNoEntries(ctx, t); err != nil {
			return "", err
		}
		pods, err := operatorPods(ctx, t)
		if err != nil {
			return "", err
		}
		if err := needNoCertificate(t, pods, webhookSecrets); err != nil {
			return "", err
		}
		stored, err := storeUnvalidated(ctx, t)
		if err != nil {
			return "", err
		}
		err = t.Kube.Hold(ctx, t.Timeouts().Idle, func(ctx context.Context) error {
			now, err := operatorPods(ctx, t)
			if err != nil {
				return err
			}
			return cmp.Or(undisturbed(pods, now), t.RolledOut(ctx, nil))
		})
		// Once more, for an operator that registers late.
		return fmt.Sprintf("%s: no entry, no certificate, and no crash on %s", how, count(stored, "invalid object", "invalid objects")), cmp.Or(err, awaitNoEntries(ctx, t))
	},
}

func operatorPods(ctx context.Context, t *Trial) ([]*corev1.Pod, error) {
	workloads, err := t.Observer.Workloads(ctx)
	if err != nil {
		return nil, err
	}
	pods, err := t.Observer.PodsOf(ctx, workloads...)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if err == nil && len(pods) == 0 {
		err = assert.Wanted("a running operator", "no pod")
	}
	return pods, err
}

// needNoCertificate only lists other Secrets, which may be for metrics or a client. Had one been
// missing, the pod would not run.
func needNoCertificate(t *Trial, pods []*corev1.Pod, webhookSecrets []string) error {
	for _, pod := range pods {
		for _, name := range objects.MountedSecrets(pod) {
			if slices.Contains(webhookSecrets, name) {
				return assert.Wanted("no certificate Secret with webhooks off", "pod %s mounting %s", pod.Name, name)
			}
			t.Notef("pod %s mounts Secret %s", pod.Name, name)
		}
	}
	return nil
}

func storeUnvalidated(ctx context.Context, t *Trial) (stored int, err error) {
	if err := t.PrepareCases(ctx); err != nil {
		return 0, err
	}
	_, err = judgeCases(ctx, t, t.Cases, func(c *cases.Case, outcome cases.Outcome) error {
		if c.Expect == cases.Refused {
			return c.JudgeVerdict(outcome)
		} else if outcome.Verdict != cases.Accepted {
			return assert.Wanted(c.String()+" to be accepted with webhooks off", "%s", outcome)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, c := range casesWhere(t, func(c *cases.Case) bool { return c.Expect == cases.Denied && c.Base == nil }) {
		outcome, err := t.Store(ctx, c.Object)
		if err != nil {
			return 0, err
		} else if outcome.Verdict == cases.Accepted {
			stored++
		}
	}
	return stored, nil
}
