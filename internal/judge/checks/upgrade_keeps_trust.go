package checks

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

var upgradeKeepsTrust = &check.Check{
	ID: "upgrade-keeps-trust", Level: check.Required, Effect: check.Replaces, Upgrades: true, GuardsEntries: true, Needs: working,
	Holds:      "An upgrade that replaces the pods succeeds, from the scenario's earlier release or from another owner. It leaves every entry and rule of a fresh install, and admission works.",
	How:        "Installs `upgradeFrom` on a cleared cluster and upgrades, under OLM along the channel. With the old pods gone, it probes. After a change of owner it also asks the new one for a renewal.",
	Why:        "An upgrade is the one time when two versions, and perhaps two owners, run at once.",
	InTheField: "The new pod waits for the old one's lease. The upgrade blanks the bundle. After a switch to cert-manager, two owners write the Secret, or none does.",
	Remedy:     "Keep the certificate and the bundle across upgrades, and give each certificate mode a Secret of its own.",
	Skip:       unlessUpgrades,
	Run: func(ctx context.Context, t *check.T) (string, error) {
		if err := upgrading.feeding(ctx, t); err != nil {
			return "", err
		}
		explorePresent(ctx, t)
		facts := t.Facts()
		from, to := facts.Scenario.UpgradeFrom.Certificates.Owner, facts.Scenario.Certificates.Owner
		if from == to || facts.HasOnlyPolicies() {
			return "upgraded from the earlier release to the entries of a fresh install, and " + works(t), nil
		}
		_, err := t.Act(ctx, check.Renew{})
		return fmt.Sprintf("upgraded from the owner %s to %s, which renews", from, to), err
	},
}

var upgrading = changeover{
	step: "upgrade", what: "the upgrade", reach: installEarlier,
	apply: func(ctx context.Context, t *check.T, earlier *webhooks.Snapshot) error {
		if err := upgrade(ctx, t, earlier); err != nil {
			return err
		}
		_, err := t.Act(ctx, check.Settle{Proven: true})
		return err
	},
}

func installEarlier(ctx context.Context, t *check.T) (*webhooks.Snapshot, error) {
	record, err := t.Act(ctx, check.Install{Earlier: true})
	if err != nil {
		return nil, check.NotRun("the earlier release does not work, so no upgrade from it can be judged: " + err.Error())
	}
	return record.End, nil
}

// upgrade returns once the earlier release's pods have ended.
func upgrade(ctx context.Context, t *check.T, earlier *webhooks.Snapshot) error {
	record, err := t.Act(ctx, check.Upgrade)
	if err != nil {
		return err
	}
	if earlier.HasOnlyPolicies() {
		return nil
	}
	if !slices.ContainsFunc(earlier.Pods(), func(pod *corev1.Pod) bool { return !webhooks.ContainsPod(record.End.Pods(), pod) }) {
		return check.NotRun("the upgrade replaced no pod; give the earlier release another image")
	}
	if s := t.Facts().Scenario; s.UpgradeFrom.Published != nil && len(s.Images) > 0 && slices.Equal(imagesOf(earlier), imagesOf(record.End)) {
		return check.NotRun("with the present values the published chart runs the present images; give the earlier release an `install` of its own")
	}
	_, err = t.Await(ctx, check.Wait{For: "the earlier release's pods to end", Until: []webhooks.Rule{webhooks.Calm}, Timeout: t.Facts().Timeouts.Install})
	return err
}

func imagesOf(snapshot *webhooks.Snapshot) (images []string) {
	for _, pod := range snapshot.Pods() {
		for _, container := range pod.Spec.Containers {
			images = append(images, container.Image)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}
