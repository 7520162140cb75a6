package checks

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// The premises of every check that needs admission to work.
var working = []string{"installs", "webhooks-registered", "secret-valid", "cabundle-matches", "served-chain-trusted"}

// Working lists those premises.
func Working() []string { return slices.Clone(working) }

// CannotRenew says why no owner can be asked for a renewal, or nothing.
func CannotRenew(facts check.Facts) string { return unless(webhooks.RenewsOnRequest)(facts) }

func needsWorking(further ...string) []string { return slices.Concat(working, further) }

// unless skips where no Service's owner makes a promise.
func unless(promise webhooks.Promise) func(check.Facts) string {
	return func(facts check.Facts) string {
		var reason string
		for _, owner := range facts.Owners {
			reason = owner.Lacks[promise]
			if reason == "" {
				return ""
			}
		}
		if first := facts.FirstCertificates(); promise == webhooks.RenewsLeaf && len(first) > 0 {
			reason += "; the certificate runs out on " + first[0].NotAfter.Format(time.DateOnly)
		}
		return reason
	}
}

// promised lists one backend for each Secret whose owner makes a promise.
func promised(snapshot *webhooks.Snapshot, promise webhooks.Promise) []*webhooks.Backend {
	return slices.DeleteFunc(snapshot.BySecret(), func(backend *webhooks.Backend) bool { return backend.Owner.Lacks[promise] != "" })
}

// noteLeftOut names the Services that a check does not cover, where others have another owner.
func noteLeftOut(t *check.T, promise webhooks.Promise) {
	for _, backend := range t.Start.Backends {
		if reason := backend.Owner.Lacks[promise]; reason != "" {
			t.Notef("%s is left out: %s", backend, reason)
		}
	}
}

func unlessInstalls(facts check.Facts) string { return facts.CannotInstall }

func unlessChart(facts check.Facts) string {
	if facts.IsChart {
		return ""
	}
	return cmp.Or(facts.CannotInstall, "it is for a chart, and the install path is "+facts.Path)
}

func unlessUpgrades(facts check.Facts) string {
	if facts.Scenario.UpgradeFrom != nil {
		return ""
	}
	return cmp.Or(facts.CannotInstall, "the scenario names no earlier release; add `upgradeFrom: {tag: v1.2.3}` for a git tag, or `upgradeFrom: {published: {chart: oci://…, version: 1.2.3}}`")
}

func unlessScalable(facts check.Facts) string {
	if facts.First == nil {
		return ""
	}
	serving := facts.First.Serving()
	if len(serving) > 0 && !slices.ContainsFunc(serving, webhooks.Workload.Scalable) {
		return "a DaemonSet serves the webhooks, so the number of pods is that of the nodes"
	}
	return ""
}
