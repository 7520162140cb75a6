package checks

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

var disabledCleanly = &check.Check{
	ID: "disabled-cleanly", Level: check.Required, Effect: check.Installs, Upgrades: true,
	Holds:      "With webhooks off, the pod is Ready, needs no certificate Secret and registers nothing. An upgrade from webhooks on leaves no entry behind.",
	How:        "Installs, or upgrades from `upgradeFrom`. Every case must then get the verdict of the schema and of the package's admission policies alone. It stores those that the webhook would have denied, and the pods must not crash.",
	Why:        "Turning webhooks off is the way out of an outage, and is seldom tested. With no webhook, the controller must validate again.",
	InTheField: "The pod still mounts the Secret, or still looks for the pair and crashes. The configuration stays. The controller trusts what the webhook used to guarantee.",
	Remedy:     "Put the volume, the server and the registration behind the same switch.",
	RemedyIf:   regexp.MustCompile(check.MissingSecret + `|left behind|no certificate Secret`),
	Run: func(ctx context.Context, t *check.T) (string, error) {
		how, webhookSecrets, err := turnOff(ctx, t)
		if err != nil {
			return "", neverSkipped(err)
		}
		off, err := t.Await(ctx, noEntries)
		if err != nil {
			return "", err
		}
		pods := slices.DeleteFunc(off.AllPods(), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		if len(pods) == 0 {
			return "", assert.Wanted("a running operator", "no pod")
		}
		if err := needNoCertificate(t, pods, webhookSecrets); err != nil {
			return "", err
		}
		stored, err := storeUnvalidated(ctx, t, off.Policies)
		if err != nil {
			return "", err
		}
		noCrash := func(snapshot *webhooks.Snapshot) error { return webhooks.Undisturbed(pods, snapshot.AllPods()) }
		_, err = t.Await(ctx, check.Wait{Until: []webhooks.Rule{noCrash}, State: check.RolledOut, Timeout: t.Facts().Timeouts.Idle, Throughout: true})
		if err != nil {
			return "", err
		}
		// Once more, for an operator that registers late.
		_, err = t.Await(ctx, noEntries)
		return fmt.Sprintf("%s: no entry, no certificate, and no crash on %s", how, check.Count(stored, "invalid object", "invalid objects")), err
	},
}

// turnOff also returns the Secrets that the webhooks would use.
func turnOff(ctx context.Context, t *check.T) (how string, secrets []string, err error) {
	scenario := t.Facts().Scenario
	secrets = []string{scenario.Certificates.Secret}
	if scenario.UpgradeFrom == nil {
		_, err = t.Act(ctx, check.Install{})
		return "installed", secrets, err
	}
	earlier, err := installEarlier(ctx, t)
	if err != nil {
		return "", nil, err
	}
	for _, backend := range earlier.Backends {
		secrets = append(secrets, backend.SecretName)
	}
	_, err = t.Act(ctx, check.Upgrade)
	return "upgraded from webhooks on", secrets, err
}

// needNoCertificate only lists other Secrets, which may be for metrics or a client. Had one been
// missing, the pod would not run.
func needNoCertificate(t *check.T, pods []*corev1.Pod, webhookSecrets []string) error {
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

func storeUnvalidated(ctx context.Context, t *check.T, policies webhooks.Entries) (stored int, err error) {
	all := t.Facts().Cases
	_, err = judgeCases(ctx, t, all, func(c *cases.Case, answer cases.Answer) error {
		if c.Expect == cases.Refused {
			return c.JudgeVerdict(answer.Outcome)
		}
		isDeniedStill := c.Expect == cases.Denied && answer.Verdict == cases.Denied && answer.IsFrom(policies)
		if answer.Verdict != cases.Accepted && !isDeniedStill {
			return assert.Wanted(c.String()+" to be accepted with webhooks off", "%s", answer.Outcome)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, c := range lists.Where(all, func(c *cases.Case) bool { return c.Expect == cases.Denied && c.Base == nil }) {
		answer, err := admitOne(ctx, t, cases.Request{Verb: cases.Store, Case: c})
		if err != nil {
			return 0, err
		}
		if answer.Verdict == cases.Accepted {
			stored++
		}
	}
	return stored, nil
}
