package checks

import (
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/remedy"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func withEarlierRelease(o *operator) {
	o.Known.Scenario.UpgradeFrom = &scenario.Release{Certificates: o.Known.Scenario.Certificates}
}

func keepOldPods(o *operator) { o.Pods = atStart(o).Servers }

func asDaemonSet(o *operator) {
	o.Workload = objects.DaemonSets
	o.Rebase()
}

func firstPodLeads(o *operator) {
	o.Leases = []coordinationv1.Lease{{Spec: coordinationv1.LeaseSpec{HolderIdentity: new(o.Pods[0].Pod.Name + "_1234")}}}
}

func overLeftovers(script func(*operator)) func(*operator) {
	return func(o *operator) {
		checktest.After(o, func(install check.Install) {
			if install.OverLeftovers {
				script(o)
			}
		})
	}
}

var lifecycleExamples = []example{
	{id: "restart-keeps-trust", status: report.Pass, says: "admission works with the old pods gone"},
	{id: "restart-keeps-trust", name: "no canary", script: func(o *operator) { o.Known.Canaries = nil }, status: report.Pass, says: "no case reaches them"},
	{id: "restart-keeps-trust", name: "an operation is lost", script: after[check.Restart](dropUpdate), status: report.Fail, says: "without UPDATE", advises: "same entries and rules"},
	{id: "restart-keeps-trust", name: "deregistered for a moment", status: report.Fail, says: "deleted",
		script: after[check.Restart](func(o *operator) {
			o.Record.Writes = []webhooks.Write{{Ref: o.Entries[0].Holder, Before: &webhooks.Content{Entries: o.Entries}}}
		})},
	{id: "restart-keeps-trust", name: "blank for a moment", status: report.Fail, says: "blank",
		script: after[check.Restart](func(o *operator) {
			blank := o.Snapshot().Entries
			blank[0].ClientConfig.CABundle = nil
			o.Record.Writes = []webhooks.Write{{Ref: blank[0].Holder, After: &webhooks.Content{Entries: blank}}}
		})},

	{id: "replicas-agree", status: report.Pass, says: "none held a Lease"},
	{id: "replicas-agree", name: "a leader", script: together(after[check.Scale](firstPodLeads), after[check.DeletePods](firstPodLeads)), status: report.Pass, says: "the leader was deleted"},
	{id: "replicas-agree", name: "one differs", status: report.Fail, says: "pod pod-4",
		script: after[check.Scale](func(o *operator) { o.Pods[2].Chain[0] = o.NewCA().Cert })},
	{id: "replicas-agree", name: "a DaemonSet", script: asDaemonSet, status: report.Skip, says: "DaemonSet"},

	{id: "rollout-completes/one", status: report.Pass, says: "finished"},
	{id: "rollout-completes/one", name: "it hangs", script: after[check.Restart](keepOldPods), status: report.Fail, says: "still there"},
	{id: "rollout-completes/two", status: report.Pass, says: "finished"},
	{id: "rollout-completes/two", name: "it hangs", script: after[check.Restart](keepOldPods), status: report.Fail, says: "still there"},
	{id: "rollout-no-drops", status: report.Pass, says: "none of 1 requests failed"},
	{id: "rollout-no-drops", name: "for want of a preStop program", status: report.Error, says: "but it runs drain", script: together(after[check.Restart](dropsRequest),
		func(o *operator) { o.Known.MissingPreStop = "it runs drain" })},
	{id: "rollout-no-drops", name: "one is lost", script: after[check.Restart](dropsRequest), status: report.Fail, says: "1 of 2 failed"},

	{id: "reapply-keeps-trust", status: report.Pass, says: "no entry or rule was lost"},
	{id: "reapply-keeps-trust", name: "an entry is lost", script: together(withSecondEntry, afterThe(check.Reapply, dropSecondEntry)), status: report.Fail, says: "second.example.com gone"},
	{id: "reapply-keeps-trust", name: "a conflict", script: meetsConflict, status: report.Fail, advises: "Leave the field out",
		says: "a conflict; forced as by Flux, it overwrote the field, and admission worked"},
	{id: "reapply-keeps-trust", name: "a conflict, and force does harm", status: report.Fail, advises: "Leave the field out",
		says: "forced as by Flux, it failed too: the forced re-apply made a new certificate",
		script: together(meetsConflict, afterThe(check.Force, func(o *operator) {
			o.Issue(o.NewCA())
			o.Publish(o.CA.Cert)
		}))},
	{id: "reapply-keeps-trust", name: "a new CA", status: report.Fail, says: "made a new certificate",
		script: afterThe(check.Reapply, func(o *operator) {
			o.Issue(o.NewCA())
			o.Publish(o.CA.Cert)
		})},

	{id: "uninstall-clean/entries", status: report.Pass, says: "no entry is left"},
	{id: "uninstall-clean/entries", name: "an entry stays", script: after[check.Uninstall](func(o *operator) { o.Entries = o.Record.Start.Entries }), status: report.Fail, says: "left behind"},

	{id: "upgrade-keeps-trust", script: withEarlierRelease, status: report.Pass, says: "to the entries of a fresh install"},
	{id: "upgrade-keeps-trust", name: "another owner", status: report.Pass, says: "from the owner user to operator",
		script: together(withEarlierRelease, func(o *operator) { o.Known.Scenario.UpgradeFrom.Certificates.Owner = webhooks.OwnerUser })},
	{id: "upgrade-keeps-trust", name: "a new entry never comes", status: report.Fail, says: "second.example.com gone",
		script: together(withEarlierRelease, withSecondEntry, afterThe(check.Install{Earlier: true}, dropSecondEntry))},
	{id: "upgrade-keeps-trust", name: "the same pods", script: together(withEarlierRelease, afterThe(check.Upgrade, keepOldPods)), status: report.NotRun, says: "replaced no pod"},
	{id: "upgrade-keeps-trust", name: "a broken earlier release", script: together(withEarlierRelease, afterThe(check.Install{Earlier: true}, trustAnother)), status: report.NotRun, says: "earlier release does not work"},
	{id: "upgrade-keeps-trust", name: "none", status: report.Skip, says: "upgradeFrom"},

	{id: "relocatable", status: report.Pass, says: "in the namespace elsewhere"},
	{id: "relocatable", name: "a name is spelt out", status: report.Fail, says: "a SAN for webhook.elsewhere.svc",
		script: afterThe(check.Install{Elsewhere: true, Again: true}, func(o *operator) { o.IssueFor(o.CA, "webhook.widgets.svc", o.Leaf.Cert.NotAfter) })},
	{id: "relocatable", name: "an entry is lost", script: together(withSecondEntry, afterThe(check.Install{Elsewhere: true, Again: true}, dropSecondEntry)), status: report.Fail, says: "second.example.com gone"},
	{id: "relocatable", name: "it stays put", script: afterThe(check.Install{Elsewhere: true, Again: true}, func(o *operator) { o.Known.Namespace = "asked-for" }), status: report.Skip, says: "pins its namespace"},

	{id: "reinstall-works", status: report.Pass, says: "share no key"},
	{id: "reinstall-works", name: "a shipped CA", status: report.Fail, says: "the same key twice", advises: "Generate keys",
		script: func(o *operator) {
			shipped := o.CA
			checktest.After(o, func(check.Install) {
				o.Issue(shipped)
				o.Publish(shipped.Cert)
				o.Serve(o.Leaf.Cert)
			})
		}},
	{id: "reinstall-works", name: "the clean install stalls", hidesCause: true, script: after[check.Install](unready), status: report.Fail, says: "a second clean install"},
	{id: "reinstall-works", name: "a stale bundle", script: overLeftovers(trustAnother), status: report.Fail, says: "over the leftovers"},
	{id: "reinstall-works", name: "an entry is lost", script: together(withSecondEntry, overLeftovers(dropSecondEntry)), status: report.Fail, says: "second.example.com gone"},
}

func meetsConflict(o *operator) {
	o.Known.IsChart = true
	afterThe(check.Reapply, func(o *operator) {
		o.ActErr = remedy.With(webhooks.FieldConflict{Err: assert.Wanted("the upgrade to succeed", "a conflict")}, webhooks.LeaveFieldOut)
	})(o)
}
