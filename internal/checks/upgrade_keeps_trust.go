package checks

import (
	"context"
	"fmt"

	"github.com/hookproof/hookproof/internal/probe"
	"github.com/hookproof/hookproof/internal/subject"
)

var upgradeKeepsTrust = &Check{
	ID: "upgrade-keeps-trust", Level: Required, Effect: Replaces, Upgrades: true, Needs: working,
	Holds:      "An upgrade that replaces the pods succeeds, from the scenario's earlier release or from another owner, and admission works.",
	How:        "Installs `upgradeFrom` on a cleared cluster and upgrades, under OLM along the channel. With the old pods gone, it probes. After a change of owner it also asks the new one for a renewal.",
	Why:        "An upgrade is the one time when two versions, and perhaps two owners, run at once.",
	InTheField: "The new pod waits for the old one's lease. The upgrade blanks the bundle. After a switch to cert-manager, two owners write the Secret, or none does.",
	Remedy:     "Keep the certificate and the bundle across upgrades, and give each certificate mode a Secret of its own.",
	Skip: func(s *subject.Subject) string {
		if s.Scenario.UpgradeFrom == nil {
			return "the scenario names no earlier release under upgradeFrom"
		}
		return ""
	},
	Run: func(ctx context.Context, t *Trial) (string, error) {
		earlier, err := installEarlier(ctx, t)
		if err != nil {
			return "", err
		}
		if err := t.Upgrade(ctx); err != nil {
			return "", err
		}
		upgraded, err := t.Observer.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		if len(subject.Survivors(earlier.Pods(), upgraded.Pods())) == len(earlier.Pods()) {
			return "", notRun("the upgrade replaced no pod; give the earlier release another image")
		}
		if _, err := t.Await(ctx, "the earlier release's pods to end", t.Timeouts().Install, subject.Calm); err != nil {
			return "", err
		}
		t.Expect(t.Certificates) // until now, the earlier Secret could still be served
		if err := t.Settle(ctx); err != nil {
			return "", err
		}
		after, err := t.AwaitProven(ctx, "admission to work after the upgrade")
		if from, to := t.Earlier.Certificates.Owner, t.Certificates.Owner; err == nil && from != to {
			_, _, err = renew(ctx, t, after, false, nil)
			return fmt.Sprintf("upgraded from the owner %s to %s, which renews", from, to), err
		}
		return "upgraded from the earlier release, and admission works", err
	},
}

func installEarlier(ctx context.Context, t *Trial) (*probe.Snapshot, error) {
	if err := t.InstallEarlier(ctx); err != nil {
		return nil, notRun("the earlier release does not work, so no upgrade from it can be judged: " + err.Error())
	}
	return t.Observer.Snapshot(ctx)
}
